"""Another look at a plan whose request went unanswered: the network may have delivered it since.

This only reads the calendar. No step is sent from here.
"""

from contextlib import suppress
from datetime import tzinfo
from zoneinfo import ZoneInfo

import anyio

from guards.checks import verify
from guards.model.results import Failed
from guards.plans import lifecycle
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import Step, addresses
from guards.render import tool_results
from server.flows import audit, read_back
from server.flows.call import Call
from server.runtime.context import now
from server.runtime.discovery import list_calendars


class SecondLook:
    """One call's reads, which take `seconds` at most together. A plan that cannot be read stays as it is."""

    def __init__(self, call: Call, seconds: float) -> None:
        self._call, self._service = call, call.service
        self._seconds = seconds

    async def at_its_end(self, record: PlanRecord) -> PlanRecord:
        """The plan's record, once the step that stopped it has been looked for."""
        outcomes, claim = record.progress.outcomes, record.progress.claim
        if claim and claim.until <= now():
            return await self._settle(record, claim)
        if outcomes and not outcomes[-1].took_effect and outcomes[-1].may_arrive:
            return await self._look_for(record, len(outcomes) - 1)
        return record

    async def since_its_undo(self, record: PlanRecord, undo: PlanRecord) -> PlanRecord:
        """The record of an undone plan, once second copies of its requests have been looked for."""
        for position, ended in enumerate(record.progress.outcomes):
            if ended.took_effect and ended.may_arrive:
                record = await self._look_for(record, position, undo)
        return record

    async def _settle(self, record: PlanRecord, claim: lifecycle.Claim) -> PlanRecord:
        """Where the plan could go on, or be made afresh, that is left to `confirm`."""
        if record.plan is None:
            return record
        step, zone = record.plan.steps[len(record.progress.outcomes)], ZoneInfo(record.plan.zone)
        if finding := await self._find(step, zone):
            settled = lifecycle.settle(record, verify.judge_claim(step, claim, finding, zone), now())
            if settled.state not in ("unknown", "changed"):
                return await self._store(record, settled)
        return record

    async def _look_for(
        self, record: PlanRecord, position: int, undo: PlanRecord | None = None
    ) -> PlanRecord:
        """Where a later plan has written the object, what that plan found there counts instead of a read."""
        if record.plan is None:
            return record
        step, zone = record.plan.steps[position], ZoneInfo(record.plan.zone)
        finding = await self._find(step, zone)
        # Asked after the read, so that no plan's work can have got into it unnoticed.
        other, state = await self._next_write(record, step, undo) or (None, None)
        if other:
            finding = verify.as_found_by(other, step, zone)
        if finding and finding.shows_the_step:
            found = verify.judge(step, "lost", finding, None, zone)
            # The call's own time, so that an undo which this very call draws up is no earlier.
            return await self._store(record, lifecycle.arrive(record, position, found, self._call.now))
        if other and state != "unknown":
            return await self._store(record, lifecycle.overtake(record, position, now()))
        return record

    async def _next_write(
        self, record: PlanRecord, step: Step, undo: PlanRecord | None
    ) -> tuple[Step, str] | None:
        """The first later step that could pass for this one, with its state. After an undo, no redo is."""
        since, users = undo or record, {record.user, *await self._service.users()}
        begun = await self._service.ledger.begun_at(addresses([step]), users, since.started_at or now())
        for later in begun:
            if later.plan and later.id != record.id and not (undo and later.undoes):
                for other, state in zip(later.plan.steps, later.step_states, strict=True):
                    if state in ("done", "mismatch", "unknown") and verify.covers_up(other, step):
                        return other, state
        return None

    async def _find(self, step: Step, zone: tzinfo) -> verify.Finding | None:
        began, finding = anyio.current_time(), None
        if self._seconds > 0:
            with suppress(Failed), anyio.move_on_after(self._seconds):
                if self._service.session_of(step.calendar.me.user) is None:
                    await list_calendars(self._service)
                finding = await read_back.find(self._service, step, zone)
        self._seconds -= anyio.current_time() - began
        return finding if isinstance(finding, verify.Finding) else None

    async def _store(self, earlier: PlanRecord, record: PlanRecord) -> PlanRecord:
        ledger = self._service.ledger
        stored = await ledger.swap(record)
        if stored and stored.state != earlier.state:
            await audit.note(Call(self._service), "settle", tool_results.settled(stored))
        return stored or await ledger.plan(record.id, [record.user]) or earlier
