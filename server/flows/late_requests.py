"""Checks whether a request that went unanswered has reached the calendar since.

This only reads the calendar. No step is sent from here.
"""

from datetime import datetime, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

import anyio

from adapters.ledger.store import Ledger
from guards.checks import verify
from guards.model.results import Failed
from guards.plans import lifecycle
from guards.plans.lifecycle import PlanRecord
from guards.plans.placement import placed
from guards.plans.plan import Step, addresses
from guards.plans.progress import Claim
from guards.render import tool_results
from server.flows import audit, read_back
from server.flows.call import Call
from server.flows.outcomes import Unreachable
from server.runtime.context import Service, now
from server.runtime.discovery import list_calendars


class _LaterWrite(NamedTuple):
    """A later plan's step on the same object."""

    step: Step
    state: str


class SecondLook:
    """Looks for late requests on behalf of one call, which began at `at`.

    Its reads take `seconds` at most together. A plan whose object cannot be read stays as it is.
    """

    def __init__(self, service: Service, ledger: Ledger, at: datetime, seconds: float) -> None:
        self._service, self._ledger, self._at, self._seconds = service, ledger, at, seconds

    async def at_its_end(self, record: PlanRecord) -> PlanRecord:
        """Return the plan's record, once the step that stopped it has been looked for."""
        outcomes, claim = record.progress.outcomes, record.progress.claim
        if claim and claim.until <= now():
            return await self._settle(record, claim)
        if outcomes and not outcomes[-1].took_effect and outcomes[-1].may_arrive:
            return await self._look_for(record, len(outcomes) - 1)
        return record

    async def since_its_undo(self, record: PlanRecord, undo: PlanRecord) -> PlanRecord:
        """Return an undone plan's record, once second copies of its requests have been looked for."""
        for position, ended in enumerate(record.progress.outcomes):
            if ended.took_effect and ended.may_arrive:
                record = await self._look_for(record, position, undo)
        return record

    async def _settle(self, record: PlanRecord, claim: Claim) -> PlanRecord:
        """Settle a step whose claim has run out, if that finishes the plan.

        A plan that could go on, or needs a fresh one, is left to `confirm`.
        """
        if record.plan is None:
            return record
        step, zone = (
            placed(record.steps[len(record.progress.outcomes)], claim.placement),
            ZoneInfo(record.plan.zone),
        )
        if isinstance(finding := await self._find(step, zone), verify.Finding):
            if verify.may_resume(record, step, finding) and record.may_go_on(now(), self._service.lease):
                return record
            settled = lifecycle.settle(record, verify.judge_claim(step, claim, finding, zone), now())
            if settled.state not in ("unknown", "changed"):
                return await self._store(record, settled)
        return record

    async def _look_for(
        self, record: PlanRecord, position: int, undo: PlanRecord | None = None
    ) -> PlanRecord:
        """Return the record, updated if the request of the step at `position` has arrived or no longer can.

        If a later plan has written the object, what that plan found there counts in place of a read.
        """
        if record.plan is None:
            return record
        step, zone = record.steps[position], ZoneInfo(record.plan.zone)
        finding = await self._find(step, zone)
        # The ledger is asked after the read, so that it names every plan whose write the read saw.
        later = await self._next_write(record, step, undo)
        if later:
            finding = verify.as_found_by(later.step, step, zone)
        if isinstance(finding, verify.Finding) and finding.shows_the_step:
            found = verify.judge(
                step, "lost", finding, None, zone, placement=record.progress.outcomes[position].placement
            )
            # The call's own time, so that an undo which this very call previews is no earlier.
            return await self._store(record, lifecycle.arrive(record, position, found, self._at))
        if later and later.state != "unknown":
            return await self._store(record, lifecycle.overtake(record, position, now()))
        return record

    async def _next_write(
        self, record: PlanRecord, step: Step, undo: PlanRecord | None
    ) -> _LaterWrite | None:
        """Return the first later step whose write could be mistaken for this one's, if there is one.

        With an `undo`, only plans that began after it count, and not those that undo this plan or its undos.
        """
        since, users = undo or record, {record.user, *await self._service.users()}
        begun = await self._ledger.begun_at(addresses([step]), users, since.started_at or now())
        chain = {record.id, undo.id} if undo else set()
        for later in begun:
            if chain.intersection(later.undoes):
                chain.add(later.id)
            elif later.plan and later.id != record.id:
                for other, state in zip(later.steps, later.step_states, strict=True):
                    if state in ("done", "mismatch", "unknown") and verify.covers_up(other, step):
                        return _LaterWrite(other, state)
        return None

    async def _find(self, step: Step, zone: tzinfo) -> verify.Finding | Unreachable:
        """Read the step's object from the server, in the time that is left."""
        if self._seconds <= 0:
            return Unreachable()
        began = anyio.current_time()
        try:
            with anyio.fail_after(self._seconds):
                if self._service.session_of(step.calendar.me.user) is None:
                    await list_calendars(self._service)
                return await read_back.find(self._service, step, zone)
        except (Failed, TimeoutError):
            return Unreachable()
        finally:
            self._seconds -= anyio.current_time() - began

    async def _store(self, earlier: PlanRecord, record: PlanRecord) -> PlanRecord:
        """Store `record` and audit a new state. If another call got there first, return its record."""
        stored = await self._ledger.swap(record)
        if stored and stored.state != earlier.state:
            await audit.note(Call(self._service), "settle", tool_results.settled(stored))
        return stored or await self._ledger.plan(record.id, [record.user]) or earlier
