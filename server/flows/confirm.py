"""`confirm`, up to the first write: permission, recheck and authorization."""

from contextlib import suppress
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import anyio

from adapters.ledger.database import Unavailable
from adapters.ledger.store import Quota
from guards import lifecycle, permission, verify
from guards.authorization import grants
from guards.directory import Directory
from guards.language import say
from guards.lifecycle import Claim, Record
from guards.plan import Caution, Plan
from guards.planning import cautions
from guards.results import Blocked, Difference, Failed, Result, Stop
from guards.showing import outcome, wording
from server.flows import approve, audited, history, propose
from server.flows.commit import Commit
from server.flows.service import Call, now
from server.flows.view import fetch, look, look_if_needed, survey


@dataclass(frozen=True)
class Waiting:
    """A plan that is sound, and lacks only a person's approval."""

    record: Record
    plan: Plan  # as this reader may see it

    @property
    def preview(self) -> str:
        return wording.text(self.plan, self.plan.cautions)


async def confirm(call: Call, plan_id: str) -> Result | Waiting:
    try:
        return await _confirm(call, plan_id)
    except Exception as error:
        # A fault is reported as "nothing was changed", so the ledger is asked whether that is true.
        if isinstance(error, Failed) or not isinstance(error, Stop):
            record = await _as_recorded(call, plan_id)
            if record and record.may_have_written:
                call.real_ids.add(plan_id)
                return outcome.untold(record, error if isinstance(error, Failed) else None)
        raise


async def _as_recorded(call: Call, plan_id: str) -> Record | None:
    try:
        return await call.service.ledger.plan(plan_id, await call.service.users())
    except Unavailable as outage:
        raise unrecorded(outage) from None


def unrecorded(outage: Unavailable) -> Unavailable:
    message = say(
        "{cause} This call wrote nothing. Confirm the same plan again later, rather than making a new one: "
        "that also shows whether an earlier call wrote it.",
        cause=outage.result.message,
    )
    return Unavailable(outage.reason, message)


async def _confirm(call: Call, plan_id: str) -> Result | Waiting:
    directory = await survey(call.service)
    while True:  # again whenever another call moved the plan on first
        record = await history.load(call, directory, plan_id)
        lifecycle.check_not_abandoned(record, now())
        if record.is_finished:
            return await _recorded(call, directory, record)
        holding = record.state != "unknown"
        if holding:
            try:
                cleared = await _clear(call, directory, record)
            except Stop:
                if await _moved_on(call, record):
                    continue
                raise
            if cleared is None:
                continue
            if not isinstance(cleared, Record):
                return cleared
            record = cleared
        if result := await _commit(call, directory, record, holding=holding):
            return result


async def _moved_on(call: Call, record: Record) -> bool:
    latest = await call.service.ledger.plan(record.id, [record.user])
    return latest is not None and latest.revision != record.revision


async def _clear(call: Call, directory: Directory, record: Record) -> Record | Result | Waiting | None:
    """The record with its first step claimed, or what stands in the way. None if another call was first."""
    plan, ledger = record.plan, call.service.ledger
    assert plan, "only a plan that has ended or expired is erased"
    if not directory.outages and (gone := verify.vanished(plan, directory)):
        outdated = await ledger.swap(lifecycle.outdate(record, gone, (), now()))
        return await _recorded(call, directory, outdated) if outdated else None
    check_permission(call, directory, plan)
    differences, present = await _recheck(call, directory, record, plan)
    if (appeared := cautions.appeared(present, plan.cautions)) or differences:
        outdated = await ledger.swap(lifecycle.outdate(record, differences, appeared, now()))
        return await _start_afresh(call, directory, outdated) if outdated else None
    # The plan may come from a process with other working hours, which saw nothing to warn of.
    judged = plan.model_copy(update={"cautions": (*plan.cautions, *present)})
    quota = None
    if record.is_approved and record.authorized_by:
        basis = record.authorized_by
    elif grant := await approve.grant_for(call, judged, directory):
        basis = grants.basis(grant)
        if grant.max_per_day is not None:
            quota = Quota(await call.service.users(), approve.midnight(call), grant.max_per_day)
    elif await _moved_on(call, record):  # another call may have used the grant's last step on this very plan
        return None
    else:
        return Waiting(record, history.as_seen(call, directory, plan))
    lifecycle.check_not_abandoned(record, now())  # the recheck may have taken a while
    claim = Claim(until=now() + call.service.lease)
    return await ledger.swap(lifecycle.begin(record, basis, claim, now()), quota)


def check_permission(call: Call, directory: Directory, plan: Plan) -> None:
    """By this process's policy, whichever process made the plan."""
    if any(f"preview_{intent.kind}" not in call.settings.tools for intent in plan.intents):
        raise Blocked("tool_unavailable", say("That kind of change is not available on this server."))
    if place := permission.unwritable(plan.steps, directory):
        if directory.outages and directory.at(place.url) is None:
            raise next(iter(directory.outages.values()))
        raise Stop(outcome.unwritable(plan.steps, place, call.settings.zone))
    for step in plan.steps:
        permission.check_guests(permission.newcomers(step), call.settings.access)


async def _recheck(
    call: Call, directory: Directory, record: Record, plan: Plan
) -> tuple[list[Difference], tuple[Caution, ...]]:
    """The warnings as they are now, and last of all every step's object, from the server itself."""
    zone = ZoneInfo(plan.zone)
    present = await look_if_needed(
        call.service,
        directory,
        lambda view: propose.cautions_for(call, view, plan.steps, zone, record.created_at),
    )
    existing = [step for step in plan.steps if step.etag]
    stored = await fetch(call.service, [(step.calendar, step.url) for step in existing])
    differences = [found for step in existing for found in verify.staleness(step, stored[step.url], zone)]
    return differences, present


async def _commit(call: Call, directory: Directory, record: Record, *, holding: bool) -> Result | None:
    commit = Commit(call.service, record, lambda plan: check_permission(call, directory, plan))
    try:
        record = await commit.run(holding=holding)
        if record.state == "unknown":
            return outcome.unknown(record)
        if record.state == "changed" and record.progress.successor is None:
            return await _start_afresh(call, await survey(call.service), record)
        return await _recorded(call, directory, record) if record.is_finished else None
    except anyio.get_cancelled_exc_class():  # the call will have no result to be audited by
        await audited.note(call, "confirm", None, outcome.unheard(commit.record))
        raise


async def _start_afresh(call: Call, directory: Directory, outdated: Record) -> Result:
    """Make the same requests of the calendar as it is now, where they still make sense."""
    assert outdated.plan
    with suppress(Stop):
        view = await look(call.service, directory)
        plan = await propose.draw_up(
            call, view, outdated.plan.intents, confidence=outdated.plan.confidence, follows_change=True
        )
        fresh = propose.new_record(call, plan)
        await call.service.ledger.add(fresh, lifecycle.follow(outdated, fresh.id, now()))
    return await _recorded(call, directory, await history.load(call, directory, outdated.id))


async def _recorded(call: Call, directory: Directory, record: Record) -> Result:
    zone = call.settings.zone
    if record.state != "changed":
        return outcome.ended(record, zone)
    offer = None
    if record.progress.successor:
        with suppress(Stop):
            fresh = await history.load(call, directory, record.progress.successor)
            if fresh.plan:
                offer = outcome.waiting(fresh, history.as_seen(call, directory, fresh.plan), zone)
    return outcome.changed(record, history.readable(call, directory, record.progress.appeared), offer)
