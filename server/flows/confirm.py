"""`confirm`: permission, recheck, authorization and the write, in that order.

Authorization comes last of the three, so that nobody is asked about a plan that could not be written.
Once a person has answered, the call goes through all of them again.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import anyio

from adapters.ledger.database import Unavailable
from guards.checks import plan_warnings
from guards.checks.recheck import vanished
from guards.model.results import Failed, Result, ToolStop
from guards.plans import lifecycle
from guards.plans.aftermath import Aftermath
from guards.plans.lifecycle import Claim, PlanRecord
from guards.plans.plan import Plan
from guards.query.calendar_list import CalendarList
from guards.render import as_text, tool_results
from server.flows import approve, audit, history, preview, recheck, turn
from server.flows.call import Call
from server.flows.commit import Commit
from server.flows.permit import permit
from server.runtime.context import now
from server.runtime.discovery import list_calendars
from server.runtime.snapshot import sync

T = TypeVar("T")


@dataclass(frozen=True)
class Waiting:
    """A plan that is sound, and lacks only a person's approval."""

    record: PlanRecord
    plan: Plan  # as this reader may see it

    @property
    def preview(self) -> str:
        return as_text.text(self.plan)


async def confirm(call: Call, plan_id: str) -> Result | Waiting:
    async def attempts() -> Result | Waiting:
        until = turn.deadline(call)
        while (answer := await _attempt(call, plan_id, until)) is None:
            pass
        return answer

    return await report_unknown_on_error(call, plan_id, attempts)


async def report_unknown_on_error(call: Call, plan_id: str, work: Callable[[], Awaitable[T]]) -> T | Result:
    """A fault is reported as "nothing was changed", so the ledger is asked whether that is true."""
    try:
        return await work()
    except Exception as error:
        is_fault = isinstance(error, Failed) or not isinstance(error, ToolStop)
        if is_fault and (doubt := await _doubt(call, plan_id, error)):
            return doubt
        raise


async def _doubt(call: Call, plan_id: str, fault: Exception) -> Result | None:
    try:
        record = await call.service.ledger.plan(plan_id, await call.service.users())
    except Unavailable as outage:
        return tool_results.unrecorded(plan_id, outage)
    if record is None or not record.may_have_written:
        return None
    call.real_ids.add(plan_id)
    return tool_results.untold(record, fault if isinstance(fault, Failed) else None)


async def _attempt(call: Call, plan_id: str, until: float) -> Result | Waiting | None:
    """None, here and below, means that another call moved this plan on, or wrote one in its way."""
    own_turn = await turn.Turn.take(call, until)
    directory = await list_calendars(call.service)
    record = await history.load(call, directory, plan_id)
    lifecycle.check_not_abandoned(record, now())
    if record.is_finished:
        return await _looking_back(call, directory, record)
    if record.state == "unknown":
        return await _commit(call, directory, record, holding=False)
    try:
        cleared = await _clear(call, directory, record, own_turn)
    except ToolStop:
        if await _moved_on(call, record):
            return None
        raise
    if not isinstance(cleared, PlanRecord):
        return cleared
    if cleared.state == "changed":
        return await _rebase(call, directory, cleared)
    return await _commit(call, directory, cleared, holding=True)


async def _clear(
    call: Call, directory: CalendarList, record: PlanRecord, own_turn: turn.Turn
) -> PlanRecord | Waiting | None:
    """The plan's next record: `changed`, or with its first step claimed."""
    plan, ledger = record.plan, call.service.ledger
    if plan is None:
        raise lifecycle.expired()
    if not directory.outages and (gone := vanished(plan, directory)):
        return await ledger.swap(lifecycle.outdate(record, gone, (), now()))
    permit(call.settings, directory, plan.intents, plan.steps)

    prospect = await recheck.prospect(call, directory, record, plan)
    warnings = await prospect.warnings()
    differences = await recheck.edited_objects(call, plan)  # last, to be as close to the write as can be
    if (appeared := plan_warnings.appeared(warnings, plan.cautions)) or differences:
        return await ledger.swap(lifecycle.outdate(record, differences, appeared, now()))

    # The plan may come from a process with other working hours, which saw nothing to warn of.
    warned = plan.model_copy(update={"cautions": (*plan.cautions, *warnings)})
    authority = await approve.authority(call, directory, record, warned)
    if authority is None:
        # Another call may have used a grant's last step on this very plan.
        moved_on = await _moved_on(call, record)
        return None if moved_on else Waiting(record, history.as_seen(call, directory, plan))

    lifecycle.check_not_abandoned(record, now())  # the recheck may have taken a while
    claim = Claim(until=now() + call.service.lease)
    begun = lifecycle.begin(record, authority.basis, claim, now())
    return await own_turn.begin(begun, authority.quota, prospect.is_outdated_by)


async def _moved_on(call: Call, record: PlanRecord) -> bool:
    latest = await call.service.ledger.plan(record.id, [record.user])
    return latest is not None and latest.revision != record.revision


async def _commit(call: Call, directory: CalendarList, record: PlanRecord, *, holding: bool) -> Result | None:
    has_lapsed = not holding and record.writing_until(call.service.lease) <= now()

    async def still_allowed(so_far: PlanRecord, plan: Plan) -> None:
        nonlocal has_lapsed
        permit(call.settings, directory, plan.intents, plan.steps)
        approve.check_standing(call, directory, record, plan)
        if has_lapsed:  # other plans have stopped waiting for this one
            has_lapsed = False
            await recheck.check_the_rest(call, directory, so_far, plan)

    commit = Commit(call.service, record, still_allowed)
    try:
        record = await commit.run(holding=holding)
        if record.state == "unknown":
            return tool_results.unknown(record)
        if record.state == "changed" and record.progress.successor is None:
            return await _rebase(call, await list_calendars(call.service), record)
        if record.state == "changed" or not record.is_finished:
            return None
        return tool_results.ended(Aftermath(record, record.state), call.settings.zone)
    except anyio.get_cancelled_exc_class():  # the call will have no result to be audited by
        await audit.note(call, "confirm", tool_results.unheard(commit.record))
        raise


async def _rebase(call: Call, directory: CalendarList, outdated: PlanRecord) -> Result:
    """Make the same requests of the calendar as it is now, where they still make sense."""
    assert outdated.plan
    with suppress(ToolStop):
        snapshot = await sync(call.service, directory)
        plan = await preview.build_plan(
            call, snapshot, outdated.plan.intents, confidence=outdated.plan.confidence, follows_change=True
        )
        fresh = preview.new_record(call, plan)
        await call.service.ledger.add(fresh, lifecycle.follow(outdated, fresh.id, now()))
    return await _looking_back(call, directory, await history.load(call, directory, outdated.id))


async def _looking_back(call: Call, directory: CalendarList, record: PlanRecord) -> Result:
    """The result of a finished plan, with the fresh plan for a changed one while that is still open."""
    after, zone = await history.aftermath(call, record), call.settings.zone
    if after.state != "changed":
        return tool_results.ended(after, zone)
    offer = None
    if after.successor and after.successor.state in ("needs_approval", "approved"):
        fresh = after.successor.record
        if fresh.plan and await history.is_readable(call, directory, fresh):
            offer = tool_results.waiting(fresh, history.as_seen(call, directory, fresh.plan), zone)
    return tool_results.changed(after, history.readable(call, directory, record.progress.appeared), offer)
