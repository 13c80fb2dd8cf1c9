"""What a person does with a plan on the page or the card. Whoever calls here has checked who they are."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal
from zoneinfo import ZoneInfo

import anyio

from guards.model.events import Span
from guards.model.results import Failed, Result, ToolStop
from guards.plans import lifecycle
from guards.plans.aftermath import Aftermath
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import Plan, PlanWarning
from guards.query.access_limits import Limits
from guards.query.agenda import Agenda
from guards.query.calendar_list import CalendarList
from guards.request import arguments
from server.flows import approve, audit, history, preview
from server.flows.call import Call
from server.flows.confirm import confirm
from server.flows.hindsight import Hindsight
from server.runtime.access_limits import recall_limits
from server.runtime.context import Service, now
from server.runtime.discovery import list_calendars
from server.runtime.snapshot import sync

Action = Literal["approve", "reject", "retry", "undo"]

_GLANCE_SECONDS = 4  # a plan is shown without its day, rather than late
_RECENT = 30
_LOOKED_AT = 300  # a plan of many steps leaves a superseded one behind for each


@dataclass(frozen=True)
class PlanView:
    """A plan as this reader may see it now."""

    after: Aftermath
    plan: Plan | None
    appeared: Sequence[PlanWarning]  # the warnings that made it `changed`
    agenda: Callable[[Span], Agenda] | None  # with the plan applied; None where it is not at hand
    can_write: bool
    can_undo: bool


@dataclass(frozen=True)
class ActionResult:
    plan_id: str  # the plan to show next
    notice: str = ""  # what went wrong, where that plan's state does not tell


def _is_visible(record: PlanRecord, limits: Limits) -> bool:
    return not any(map(limits.conceals, record.plan.places() if record.plan else ()))


@dataclass(frozen=True)
class PlanReview:
    """An `operator` owns the state folder, as at the terminal, and needs no password for local plans."""

    service: Service
    channel: approve.Channel
    operator: bool = False

    async def show(self, plan_id: str) -> PlanView:
        call, directory = Call(self.service), await self._directory()
        hindsight = Hindsight(call, await self._users(), _GLANCE_SECONDS)
        after = await hindsight.of(await self._load(call, directory, plan_id))
        record, plan, agenda = after.record, after.record.plan, None
        stands = after.state == "done" and not (after.reversal or after.thwarted)
        if plan and directory.calendars and (stands or after.state in ("needs_approval", "approved")):
            with suppress(Failed):
                snapshot = await sync(self.service, directory, sync_timeout=_GLANCE_SECONDS)
                agenda = partial(snapshot.after(plan.steps).agenda, zone=ZoneInfo(plan.zone))
        can_write = self._can_write(record)
        return PlanView(
            after=after,
            plan=plan and history.as_seen(call, directory, plan),
            appeared=history.readable(call, directory, record.progress.appeared),
            agenda=agenda,
            can_write=can_write,
            can_undo=can_write and plan is not None and "preview_undo" in call.settings.tools,
        )

    async def recent(self) -> list[Aftermath]:
        """Every waiting plan, and the latest others."""
        call, users = Call(self.service), await self._users()
        waiting = await self.service.ledger.waiting(users, call.now)
        newest = await self.service.ledger.newest(users, _LOOKED_AT)
        latest = [record for record in newest if record.state != "superseded"][:_RECENT]
        records = {record.id: record for record in (*waiting, *latest)}
        hindsight, limits = Hindsight(call, users, _GLANCE_SECONDS), await self._limits()
        hindsight.know(newest)
        return [
            await hindsight.of(each) for each in records.values() if each.plan and _is_visible(each, limits)
        ]

    async def record(self, plan_id: str) -> PlanRecord:
        """From the ledger alone, so that a decision does not wait for the calendar's server."""
        record = await self.service.ledger.plan(plan_id, await self._users())
        if record is None or not _is_visible(record, await self._limits()):
            raise lifecycle.unknown_plan()
        return record

    async def recorded(self, plan_id: str) -> Aftermath:
        """How the plan stands by the ledger alone."""
        hindsight = Hindsight(Call(self.service), await self._users(), seconds=0)
        return await hindsight.of(await self.record(plan_id))

    async def act(self, shown: PlanRecord, action: Action) -> ActionResult:
        """`shown` is the plan that the person had before them. A click that comes too late does nothing."""
        if action == "undo":
            return await self._propose_undo(shown)
        if action != "retry":
            version = self.service.settings.version
            await approve.decide(
                self.service.ledger, shown, self.channel, approve=action == "approve", policy_version=version
            )
        record = await self.record(shown.id)
        if action == "reject" or record.state not in ("approved", "unknown") or not self._can_write(record):
            return ActionResult(record.id)
        call = Call(self.service, request=arguments.Confirm(plan_id=record.id))
        result = await audit.run(call, "confirm", partial(confirm, call, record.id))
        still_waits = (await self.record(shown.id)).state_at(now()) == "approved"
        return ActionResult(record.id, result.message if still_waits and isinstance(result, Result) else "")

    async def _propose_undo(self, shown: PlanRecord) -> ActionResult:
        if "preview_undo" not in self.service.settings.tools:
            return ActionResult(shown.id)
        request = arguments.PreviewUndo(plan_id=shown.id)
        call = Call(self.service, request=request)
        result: Result = await audit.run(call, "preview_undo", partial(preview.preview, call, request))
        if result.status in ("needs_approval", "ready"):
            return ActionResult(result.data["plan_id"])
        return ActionResult(shown.id, result.message)

    async def _directory(self) -> CalendarList:
        with suppress(Failed), anyio.move_on_after(_GLANCE_SECONDS):
            return await list_calendars(self.service)
        return CalendarList([], (await self._limits()).concealed, {})

    async def _load(self, call: Call, directory: CalendarList, plan_id: str) -> PlanRecord:
        try:
            return await history.load(call, directory, plan_id)
        except ToolStop:
            if self.operator:
                return await self.record(plan_id)
            raise

    async def _users(self) -> list[str]:
        own = await self.service.users()
        return [*own, *await self.service.ledger.local_users()] if self.operator else own

    async def _limits(self) -> Limits:
        return await recall_limits(self.service.ledger, self.service.settings.access, await self._users())

    def _can_write(self, record: PlanRecord) -> bool:
        """An operator may have no password. What they approve is then written by the next `confirm`."""
        places = record.plan.places() if record.plan else ()
        signed_in = not self.operator or all(self.service.session_of(place.me.user) for place in places)
        return signed_in and "confirm" in self.service.settings.tools
