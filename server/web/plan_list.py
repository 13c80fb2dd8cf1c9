"""The review page's list of plans. The caller checks who may reach it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, tzinfo
from functools import partial
from itertools import groupby
from urllib.parse import urlencode

from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from guards.model.i18n import say, sentences
from guards.plans.lifecycle import PlanRecord
from guards.times.formatting import name_day
from server.flows.plan_list import ListedPlan, PlanList
from server.runtime import memory
from server.runtime.context import now
from server.web.grant_view import grant_lines
from server.web.list_lines import FirstLines, first_lines
from server.web.overview_view import Status
from server.web.page import Menu, document
from server.web.plan_view import standing

_LONGEST_QUERY = 200


@dataclass(frozen=True)
class Entry:
    """One plan, as the list shows it."""

    path: str
    day: date
    time: str
    changes: FirstLines
    status: Status
    is_void: bool  # it changed nothing, or was undone
    origin: str


@dataclass(frozen=True)
class ListPage:
    """Renders the list. `plan_path` gives a plan's URL path, and `mcp_url` is set on a hosted server."""

    plans: PlanList
    plan_path: Callable[[str], str]
    menu: Menu | None = None
    mcp_url: str | None = None

    async def answer(self, request: Request) -> Response:
        """Show the list, or revoke the saved grant that a form names."""
        if request.method != "POST":
            with memory.job(goes_on=False):
                return await self._show(request)
        if name := (await request.form(max_files=0, max_fields=2)).get("revoke"):
            await self.plans.revoke(str(name))
        return RedirectResponse(str(URL(path=request.url.path, query=request.url.query)), 303)

    async def _show(self, request: Request) -> Response:
        """Return the page that the parameters `q` and `page` ask for."""
        service = self.plans.review.service
        query = request.query_params.get("q", "")[:_LONGEST_QUERY].strip()
        asked = request.query_params.get("page", "")[:6]
        number, zone = int(asked) if asked.isdecimal() else 0, service.settings.zone
        version = await self.plans.version()  # first, so that a plan which arrives meanwhile is not missed
        listing = await self.plans.page(partial(self._entry, zone=zone), query, number)
        grants = grant_lines(await self.plans.grants(), zone)
        today = now().astimezone(zone).date()

        def rendered() -> Response:
            days = groupby(listing.earlier, lambda entry: entry.day)
            return document(
                "plans.html",
                waiting=listing.waiting,
                days=[(_heading(day, today), list(each)) for day, each in days],
                grants=grants,
                query=query,
                longest_query=_LONGEST_QUERY,
                newer=number and "?" + urlencode({"q": query, "page": number - 1}),
                older=listing.has_older and "?" + urlencode({"q": query, "page": number + 1}),
                version=version,
                mcp_url=self.mcp_url,
                home=None,
                menu=self.menu,
            )

        return await service.run_in_thread(rendered)

    async def state(self) -> Response:
        """Return the list's version, which the open page polls to learn when to fetch it again."""
        return PlainTextResponse(await self.plans.version())

    def _entry(self, listed: ListedPlan, zone: tzinfo) -> Entry:
        after, record = listed.after, listed.after.record
        assert record.plan
        proposed = record.created_at.astimezone(zone)
        is_open = after.state in ("needs_approval", "approved")
        return Entry(
            path=self.plan_path(record.id),
            day=proposed.date(),
            time=f"{proposed:%H:%M}",
            changes=first_lines(after, record.plan, listed.matches, zone),
            status=standing(after),
            is_void=bool(after.undone_by) or not (is_open or record.may_have_written),
            origin=_origin(record),
        )


def _origin(record: PlanRecord) -> str:
    """Return a remark on a plan that undoes another, or that nobody was asked about."""
    kind, _, name = (record.authorized_by or "").partition(":")
    return sentences(
        say("This takes an earlier change back.") if record.undoes else "",
        say("Allowed by your standing grant “{name}”.", name=name) if kind == "grant" else "",
    )


def _heading(day: date, today: date) -> str:
    return {0: say("Today"), 1: say("Yesterday")}.get((today - day).days) or name_day(day)
