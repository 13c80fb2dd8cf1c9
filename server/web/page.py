"""The approval page: what it shows, and what its buttons do. The caller checks who may reach it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import cast, get_args

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response

from guards.model.i18n import say
from server.flows.review import Action, PlanReview
from server.runtime import memory
from server.web.plan_view import phase, sheet
from server.web.render import content_policy, render

_MAX_FIELDS = 3  # of a plan's form, beside its checkboxes
_UNIT_NUMBER = re.compile("[0-9]{1,6}")


@dataclass(frozen=True)
class Menu:
    """The navigation bar of a user who has signed in."""

    links: Mapping[str, str]  # labels by path
    username: str
    sign_out: str  # the path that Sign out posts to
    owner: str  # names the user in that form


def document(template: str, status_code: int = 200, **values: object) -> Response:
    """Render a template as a response with the security headers."""
    headers = {
        "Content-Security-Policy": (
            f"{content_policy('page.js')}; connect-src 'self'; form-action 'self'; frame-ancestors 'none'"
        ),
        "X-Frame-Options": "DENY",
        "X-Content-Type-Options": "nosniff",
        "Cross-Origin-Opener-Policy": "same-origin",
        "Referrer-Policy": "same-origin",  # under no-referrer, a form is posted with "Origin: null"
        "Cache-Control": "no-store",
    }
    return HTMLResponse(render(template, **values), status_code, headers)


def refusal(message: str, status_code: int) -> Response:
    """Return a page with one message."""
    return document("refusal.html", status_code, message=message, home=None, menu=None)


class Page:
    """Renders plans and handles their buttons.

    `plan_path` gives a plan's URL path. `home` is the path of the list of plans, if there is one.
    """

    def __init__(
        self, review: PlanReview, plan_path: Callable[[str], str], home: str | None, menu: Menu | None = None
    ) -> None:
        self._review, self._plan_path, self._home, self._menu = review, plan_path, home, menu

    async def plan(self, plan_id: str, notice: str = "") -> Response:
        with memory.job(goes_on=True):
            shown = await self._review.show(plan_id)
            return await self._review.service.run_in_thread(
                lambda: document(
                    "plan.html",
                    sheet=sheet(shown),
                    notice=notice,
                    address=self._plan_path,
                    home=self._home,
                    menu=self._menu,
                )
            )

    async def state(self, plan_id: str) -> Response:
        """Return the plan's phase, which the open page polls to learn when to reload."""
        return PlainTextResponse(phase(await self._review.recorded(plan_id)))

    async def act(self, plan_id: str, request: Request) -> Response:
        """Carry out a posted button, if the form has the plan's digest."""
        record = await self._review.record(plan_id)
        rest = await self._review.rest_of(record)  # which this address shows, once a part is unticked
        changes = record.plan.change_count if record.plan else 0
        form = await request.form(max_files=0, max_fields=_MAX_FIELDS + (changes if changes > 1 else 0))
        action = form.get("action")
        record = rest if form.get("digest") == rest.digest else record
        ticked = [str(value) for value in form.getlist("keep")]
        is_valid = action in get_args(Action) and all(map(_UNIT_NUMBER.fullmatch, ticked))
        if not is_valid or form.get("digest") != record.digest:
            return refusal(say("This is not the plan that you were shown, so nothing was done."), 409)
        keep = set(map(int, ticked)) if "ticks" in form else None
        acted = await self._review.act(record, cast(Action, action), keep)
        # No redirect if it can be helped: some clients end this server as soon as confirm is done.
        if acted.plan_id in (plan_id, (await self._review.rest_of(await self._review.record(plan_id))).id):
            return await self.plan(plan_id, acted.notice)
        return RedirectResponse(self._plan_path(acted.plan_id), 303)
