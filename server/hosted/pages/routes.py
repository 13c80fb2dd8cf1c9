"""A person's own pages. They open for a browser's cookie alone, and never for a token."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from guards.model.i18n import say
from guards.model.results import Failed
from server.flows import audit
from server.flows.review import PlanReview
from server.hosted.auth import cookie
from server.hosted.auth.login import LoginPages
from server.hosted.core import paths
from server.hosted.core.deployment import AuthenticatedUser, Deployment
from server.hosted.core.layout import menu, notice, outdated_form, owner_mark, speak_as_the_browser
from server.hosted.pages.connections_page import connections_page
from server.hosted.pages.settings_page import settings_page
from server.web.page import Page

Handler = Callable[[Request, AuthenticatedUser], Awaitable[Response]]

_VOUCH_SECONDS = 4  # a plan can be decided while the calendar server is away
_MOST_FIELDS = 5000


class Pages:
    def __init__(self, site: Deployment) -> None:
        self._site, self._entrance = site, LoginPages(site)

    def routes(self) -> list[Route]:
        handlers: dict[str, Handler] = {
            paths.PLANS: _plans,
            paths.plan("{plan_id}"): _plan,
            paths.SETTINGS: partial(_if_own, partial(settings_page, self._site)),
            paths.CLIENTS: partial(_if_own, partial(connections_page, self._site)),
        }
        both = ["GET", "POST"]
        return [
            *(Route(path, _home) for path in ("/", paths.PAGES, f"{paths.PAGES}/")),
            *(Route(path, partial(self._open, each), methods=both) for path, each in handlers.items()),
            Route(paths.plan("{plan_id}/state"), self._state, methods=["POST"]),
            Route(paths.CONNECT, self._entrance.connect, methods=both),
            Route(paths.SIGN_OUT, self._entrance.sign_out, methods=["POST"]),
        ]

    async def _open(self, handler: Handler, request: Request) -> Response:
        speak_as_the_browser(self._site, request)
        if request.method == "POST":
            form = await request.form(max_files=0, max_fields=_MOST_FIELDS)
            if "password" in form:
                return await self._entrance.sign_in(request, form)
            if "origin" not in request.headers:  # the gate has judged one that is there
                return notice(say("This form did not come from Calwarden's own page."), 403)
        async with self._site.visit("cookie", cookie.of(request)) as visitor:
            if visitor and await self._still_holds(visitor):
                return await _answer(handler, request, visitor)
        return self._entrance.form(request)

    async def _still_holds(self, visitor: AuthenticatedUser) -> bool:
        service = visitor.service
        with suppress(Failed), anyio.move_on_after(_VOUCH_SECONDS):
            await service.calendars(service.settings.accounts[0])
        if service.refused:
            await self._site.turn_away(visitor.sign_in)
        return not service.refused

    async def _state(self, request: Request) -> Response:
        async with self._site.visit("cookie", cookie.of(request)) as visitor:
            return await _answer(_state, request, visitor) if visitor else Response(status_code=403)


async def _answer(handler: Handler, request: Request, visitor: AuthenticatedUser) -> Response:
    try:
        return await handler(request, visitor)
    except HTTPException:
        raise
    except Exception as error:
        result = audit.result_of(error, visitor.service)
        return notice(result.message, 503 if result.status == "failed" else 404, visitor)


async def _if_own(handler: Handler, request: Request, visitor: AuthenticatedUser) -> Response:
    """Refuses a form that was shown to someone else. A plan needs no such check: only its owner finds it."""
    if request.method == "POST" and (await request.form()).get("owner") != owner_mark(visitor.sign_in):
        return outdated_form(visitor)
    return await handler(request, visitor)


def _page(visitor: AuthenticatedUser) -> Page:
    return Page(PlanReview(visitor.service, "page"), paths.plan, None, menu(visitor))


async def _home(request: Request) -> Response:
    return RedirectResponse(paths.PLANS, 303)


async def _plans(request: Request, visitor: AuthenticatedUser) -> Response:
    return await _page(visitor).plans()


async def _plan(request: Request, visitor: AuthenticatedUser) -> Response:
    page, plan_id = _page(visitor), request.path_params["plan_id"]
    return await (page.act(plan_id, request) if request.method == "POST" else page.plan(plan_id))


async def _state(request: Request, visitor: AuthenticatedUser) -> Response:
    return await _page(visitor).state(request.path_params["plan_id"])
