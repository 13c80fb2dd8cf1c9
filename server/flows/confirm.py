"""`confirm`: permission, recheck, authorization and the write, in that order.

Authorization comes after the recheck, so that nobody is asked about a plan that could not be written.
Once a person has answered, the call goes through every stage again.

No lock is held. Each stage stores the plan's next record only if nobody else has changed it, and a call
that loses such a race gets `Retry` and starts from the top.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import TypeVar

import anyio

from adapters.ledger.database import Unavailable
from adapters.ledger.store import Ledger
from guards.checks import plan_warnings
from guards.checks.recheck import vanished
from guards.model.results import Difference, Failed, Result, ToolStop
from guards.plans import lifecycle
from guards.plans.aftermath import Aftermath
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import Plan, PlanWarning
from guards.plans.progress import Claim
from guards.plans.visibility import Visibility
from guards.query.calendar_list import CalendarList
from guards.render import as_text, tool_results
from guards.render.unfinished import unfinished
from server.config.settings import Settings
from server.flows import approve, audit, fresh_plan, history, long_plans, recheck, turn, untick
from server.flows.call import Call
from server.flows.carry_over import Carrier
from server.flows.commit import Commit
from server.flows.outcomes import Retry
from server.flows.permit import permit
from server.flows.read_ahead import ReadAhead, list_and_read_ahead
from server.flows.threads import on_plan
from server.flows.turn import Claimed, Turn
from server.runtime.context import now
from server.runtime.discovery import list_calendars

T = TypeVar("T")


@dataclass(frozen=True)
class Waiting:
    """The plan has passed every check, and lacks only a person's approval."""

    record: PlanRecord
    plan: Plan  # as this reader may see it

    @property
    def preview(self) -> str:
        return as_text.text(self.plan)


@dataclass(frozen=True)
class Outdated:
    """The calendar has changed since the preview, and the plan is stored as `changed`."""

    record: PlanRecord


async def confirm(call: Call, plan_id: str) -> Result | Waiting:
    """Write the plan if it may be written, or report how it stands.

    A plan of which a person has unticked a part stands for its rest.

    Run this inside `report_unknown_on_error`, together with whatever else the call does about the plan.
    """
    service = call.service
    deadline = turn.deadline(service.sync_timeout - (now() - call.now).total_seconds())
    carrier, users = Carrier(call), await service.users()
    while True:
        own_turn = await Turn.take(service.ledger, users, service.lease, deadline)
        calendars, ahead = await list_and_read_ahead(service, plan_id)
        users = await service.users()  # listing may have signed an account in for the first time
        attempt = _Attempt(
            call, service.ledger, service.settings, service.lease, calendars, users, own_turn, ahead, carrier
        )
        if not isinstance(answer := await attempt.run(plan_id), Retry):
            return answer


async def report_unknown_on_error(call: Call, plan_id: str, work: Callable[[], Awaitable[T]]) -> T | Result:
    """Run `work`, and answer `unknown` if it fails while the plan may have been written.

    Any other failure is raised, and so reported as "nothing was changed".
    """
    service = call.service
    try:
        return await work()
    except Exception as error:
        failure = error if isinstance(error, Failed) else None
        if isinstance(error, ToolStop) and not failure:  # a refusal or a question, and no fault
            raise
        try:
            users = await service.users()
            record = await service.ledger.plan(plan_id, users)
            record = record and await untick.follow(service.ledger, record, users)
        except Unavailable as outage:
            return tool_results.unrecorded(plan_id, outage)
        if record is None or not record.may_have_written:
            raise
        call.real_ids.add(plan_id)
        return tool_results.untold(record, failure)


@dataclass(frozen=True)
class _Attempt:
    """One pass through the stages, on one listing of the calendars."""

    call: Call
    ledger: Ledger
    settings: Settings
    lease: timedelta
    calendars: CalendarList
    users: Sequence[str]
    turn: Turn
    ahead: ReadAhead
    carrier: Carrier

    @property
    def _visibility(self) -> Visibility:
        return Visibility.from_listing(self.settings.access, self.calendars, self.users)

    async def run(self, plan_id: str) -> Result | Waiting | Retry:
        asked = await history.load(self.call, self.calendars, plan_id, self._visibility)
        record = await untick.follow(self.ledger, asked, self.users)
        answer = await self._run(record)
        if isinstance(answer, Result) and record.plan and record.plan.left_out:
            return tool_results.with_left_out(answer, record, self._visibility.redact(record.plan))
        return answer

    async def _run(self, record: PlanRecord) -> Result | Waiting | Retry:
        lifecycle.check_not_abandoned(record, now())
        if record.is_finished:
            return await self._report_finished(record)
        if record.state == "unknown":
            return await self._commit(record, holding=False)
        try:
            outcome = await self._check_and_claim(record)
        except ToolStop:
            if await self._has_moved_on(record):
                return Retry()
            raise
        if isinstance(outcome, Claimed):
            return await self._commit(outcome.record, holding=True)
        if isinstance(outcome, Outdated):
            return await self._offer_afresh(self.calendars, outcome.record)
        return outcome

    async def _check_and_claim(self, record: PlanRecord) -> Claimed | Outdated | Waiting | Retry:
        """Take a plan that has not begun through permission, recheck and authorization."""
        call, calendars, plan = self.call, self.calendars, record.plan
        if plan is None:
            raise lifecycle.expired()
        if not calendars.outages and (gone := vanished(plan, calendars)):
            return await self._outdate(record, gone, ())
        await on_plan(
            call.service, record, partial(permit, self.settings, calendars, plan.intents, plan.steps)
        )

        remaining = await recheck.remaining_steps(call, calendars, record, plan)
        warnings = await remaining.warnings()
        edited = await recheck.edited_objects(call.service, plan, self.ahead)  # last, close to the write
        if appeared := plan_warnings.appeared(warnings, plan.cautions):
            return await self._outdate(record, edited.differences, appeared)
        if edited.differences:
            if not (rebuilt := await self.carrier.rebuilt(calendars, record, edited.found)):
                return await self._outdate(record, edited.differences, ())
            if not ((carried := await self.carrier.store(record, rebuilt)) and carried.plan):
                return Retry()
            record, plan = carried, carried.plan

        users = self.users
        # The plan may come from a process with other working hours, which saw nothing to warn of.
        warned = plan.model_copy(update={"cautions": (*plan.cautions, *warnings)})
        authorizer = approve.Authorizer(self.ledger, self.settings, users, calendars, call.now)
        authority = await authorizer.authority(record, warned)
        if isinstance(authority, approve.NeedsApproval):
            if await self._has_moved_on(record):  # another call may have used a grant's last step on it
                return Retry()
            return Waiting(record, self._visibility.redact(plan))

        lifecycle.check_not_abandoned(record, now())  # the recheck may have taken a while
        begun = lifecycle.begin(record, authority.basis, Claim(until=now() + self.lease), now())
        return await self.turn.claim(begun, users, authority.quota, remaining.is_outdated_by)

    async def _outdate(
        self, record: PlanRecord, differences: Sequence[Difference], appeared: Sequence[PlanWarning]
    ) -> Outdated | Retry:
        stored = await self.ledger.swap(lifecycle.outdate(record, differences, appeared, now()))
        return Outdated(stored) if stored else Retry()

    async def _has_moved_on(self, record: PlanRecord) -> bool:
        """Whether another call has changed the plan's record since it was loaded."""
        latest = await self.ledger.plan(record.id, [record.user])
        return latest is not None and latest.revision != record.revision

    async def _commit(self, record: PlanRecord, *, holding: bool) -> Result | Retry:
        """Carry a begun plan as far as it can go. `holding` says that this call claimed its first step."""
        call = self.call
        has_lapsed = not holding and record.writing_until(self.lease) <= now()
        is_checked = False

        def check_rights(plan: Plan) -> None:
            permit(self.settings, self.calendars, plan.intents, plan.steps)
            approve.check_standing(self.settings, self.calendars, record, plan)

        async def check_still_allowed(so_far: PlanRecord, plan: Plan) -> None:
            nonlocal is_checked
            await approve.check_saved_standing(call, self.calendars, record, plan)
            if not is_checked:  # the settings and the listing are the call's, so once serves for all steps
                await on_plan(call.service, record, lambda: check_rights(plan))
                if has_lapsed:  # other plans have stopped waiting for this one
                    await recheck.check_the_rest(call, self.calendars, so_far, plan)
                is_checked = True

        commit = Commit(
            call.service, record, check_still_allowed, partial(self.carrier.at_the_write, self.calendars)
        )
        try:
            if record.is_long:
                record, goes_on = await long_plans.write(call, commit, holding=holding)
            else:
                record, goes_on = await commit.run(holding=holding), False
            if record.state == "unknown":
                return unfinished(record, is_throttled=commit.throttled is not None, goes_on=goes_on)
            if record.state == "changed" and record.progress.successor is None:
                return await self._offer_afresh(await list_calendars(call.service), record)
            if record.state == "changed" or not record.is_finished:
                return Retry()
            # Since another call's request left, other plans may have written over what it did.
            if not holding or record.was_interfered_with:
                return await self._report_finished(record)
            return await _ended(call, Aftermath(record, record.state))
        except anyio.get_cancelled_exc_class():  # the call will have no result to be audited by
            await audit.note(call, "confirm", tool_results.unheard(commit.record))
            raise

    async def _offer_afresh(self, calendars: CalendarList, outdated: PlanRecord) -> Result:
        """Report a `changed` plan, with a fresh one for the same intents if any of them still makes sense."""
        await fresh_plan.offer(self.call, calendars, outdated)
        return await self._report_finished(await history.load(self.call, calendars, outdated.id))

    async def _report_finished(self, record: PlanRecord) -> Result:
        """Return a finished plan's result, with the fresh plan for what someone else's change has stopped."""
        call, visibility, offer = self.call, self._visibility, None
        after = await history.aftermath(call, record)
        is_due = record.was_interfered_with and record.may_go_on(now(), self.lease)
        if is_due and not (after.rest or after.reversal):
            await fresh_plan.offer(call, self.calendars, after.record)
            after = await history.aftermath(call, await self.ledger.plan(record.id, self.users) or record)
        if after.state != "changed":
            return await _ended(call, after)
        if after.successor and after.successor.state in ("needs_approval", "approved"):
            fresh = after.successor.record
            if fresh.plan and visibility.allows(fresh):
                offer = tool_results.waiting(fresh, visibility.redact(fresh.plan), self.settings.zone)
        return tool_results.changed(after, visibility.redact_warnings(record.progress.appeared), offer)


async def _ended(call: Call, after: Aftermath) -> Result:
    return await on_plan(call.service, after.record, lambda: tool_results.ended(after, call.settings.zone))
