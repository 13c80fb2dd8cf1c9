"""`confirm`, up to the first write: permission, recheck and authorization."""

from contextlib import suppress
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from adapters.ledger.store import Quota
from guards import cautions, grants, lifecycle, outcome, permission, verify, wording
from guards.directory import Directory
from guards.language import say
from guards.lifecycle import Claim, Record
from guards.plan import Plan
from guards.results import Difference, Result, Stop
from server.flows import approve, history, propose
from server.flows.commit import Commit
from server.flows.service import Call, now
from server.flows.view import View, fetch, look, survey


@dataclass(frozen=True)
class Waiting:
    """A plan that is sound, and lacks only a person's approval."""

    record: Record
    plan: Plan  # as this reader may see it

    @property
    def preview(self) -> str:
        return wording.text(self.plan, self.plan.cautions)


async def confirm(call: Call, plan_id: str) -> Result | Waiting:
    directory = await survey(call.service)
    while True:  # again whenever another call moved the plan on first
        record = await history.load(call, directory, plan_id)
        lifecycle.check_not_abandoned(record, now())
        if record.is_finished:
            return await _recorded(call, directory, record)
        if record.state == "unknown":
            result: Result | Waiting | None = await _commit(call, directory, record, holding=False)
        else:
            result = await _start(call, directory, record)
        if result:
            return result


async def _start(call: Call, directory: Directory, record: Record) -> Result | Waiting | None:
    plan, ledger = record.plan, call.service.ledger
    assert plan, "only a plan that has ended or expired is erased"
    check_permission(call, directory, plan)
    view = await look(call.service, directory)
    if differences := await _recheck(call, view, record, plan):
        outdated = await ledger.swap(lifecycle.outdate(record, differences, now()))
        return await _start_afresh(call, view, outdated) if outdated else None
    quota = None
    if record.is_approved and record.authorized_by:
        basis = record.authorized_by
    elif grant := await approve.grant_for(call, plan, directory):
        basis = grants.basis(grant)
        if grant.max_per_day is not None:
            quota = Quota(await call.service.users(), approve.midnight(call), grant.max_per_day)
    else:
        # Another call may just have used the grant's last step on this very plan.
        latest = await ledger.plan(record.id, [record.user])
        moved_on = latest and latest.revision != record.revision
        return None if moved_on else Waiting(record, history.as_seen(call, directory, plan))
    lifecycle.check_not_abandoned(record, now())  # the recheck may have taken a while
    begun = await ledger.swap(
        lifecycle.begin(record, basis, Claim(until=now() + call.service.lease), now()), quota
    )
    return await _commit(call, directory, begun, holding=True) if begun else None


def check_permission(call: Call, directory: Directory, plan: Plan) -> None:
    if place := permission.unwritable(plan.steps, directory):
        if directory.outages and directory.at(place.url) is None:
            raise next(iter(directory.outages.values()))
        raise Stop(outcome.unwritable(plan.steps, place, call.settings.zone))
    for step in plan.steps:
        permission.check_guests(permission.newcomers(step), call.settings.access)


async def _recheck(call: Call, view: View, record: Record, plan: Plan) -> tuple[Difference, ...]:
    """Every step's object, from the server itself, and the time around it."""
    zone = ZoneInfo(plan.zone)
    existing = [step for step in plan.steps if step.etag]
    stored = await fetch(call.service, [(step.calendar, step.url) for step in existing])
    differences = [found for step in existing for found in verify.staleness(step, stored[step.url], zone)]
    present = await propose.cautions_for(call, view, plan.steps, zone, record.created_at)
    differences += [
        Difference(c.code, say("none"), c.message) for c in cautions.appeared(present, plan.cautions)
    ]
    return tuple(differences)


async def _commit(call: Call, directory: Directory, record: Record, *, holding: bool) -> Result | None:
    commit = Commit(call.service, record, lambda plan: check_permission(call, directory, plan))
    record = await commit.run(holding=holding)
    if record.state == "unknown":
        return outcome.unknown(record.id)
    if record.state == "changed" and record.progress.successor is None:
        with suppress(Stop):
            return await _start_afresh(call, await look(call.service, await survey(call.service)), record)
    return await _recorded(call, directory, record) if record.is_finished else None


async def _start_afresh(call: Call, view: View, outdated: Record) -> Result:
    """Make the same requests of the calendar as it is now, where they still make sense."""
    assert outdated.plan
    try:
        plan = await propose.draw_up(
            call, view, outdated.plan.intents, confidence=outdated.plan.confidence, follows_change=True
        )
    except Stop:
        return outcome.changed(outdated, None)
    fresh = propose.new_record(call, plan)
    if not await call.service.ledger.add(fresh, lifecycle.follow(outdated, fresh.id, now())):
        return await _recorded(call, view.directory, await history.load(call, view.directory, outdated.id))
    return outcome.changed(outdated, outcome.waiting(fresh, plan, call.settings.zone))


async def _recorded(call: Call, directory: Directory, record: Record) -> Result:
    if record.state != "changed":
        return outcome.ended(record, call.settings.zone)
    if record.progress.successor:
        with suppress(Stop):
            fresh = await history.load(call, directory, record.progress.successor)
            if fresh.plan:
                plan = history.as_seen(call, directory, fresh.plan)
                return outcome.changed(record, outcome.waiting(fresh, plan, call.settings.zone))
    return outcome.changed(record, None)
