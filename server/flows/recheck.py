"""Finds what has changed on the server since a plan's preview, just before its first write."""

from collections.abc import Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from guards.checks import plan_warnings, recheck
from guards.model.i18n import say
from guards.model.results import Difference, Failed
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import Plan, PlanWarning, Step, addresses
from guards.query.calendar_list import CalendarList
from server.flows import preview
from server.flows.call import Call
from server.runtime.context import Service
from server.runtime.snapshot import Snapshot, sync


@dataclass(frozen=True)
class RemainingSteps:
    """A plan's unwritten steps, in the calendar as it is now."""

    call: Call
    record: PlanRecord
    plan: Plan
    steps: Sequence[Step]
    snapshot: Snapshot | None  # None where no other event matters: a retitle or a cancellation needs no sync

    async def warnings(self, ahead: Sequence[Step] = ()) -> tuple[PlanWarning, ...]:
        """Return the steps' warnings, as they would be once another plan's steps `ahead` are written."""
        if self.snapshot is None:
            return ()
        zone, previewed_at = ZoneInfo(self.plan.zone), self.record.created_at
        around = await preview.surroundings(self.call, self.snapshot, self.steps, zone, previewed_at, ahead)
        return await self.call.service.run_in_thread(lambda: plan_warnings.warnings_for(self.steps, around))

    async def is_outdated_by(self, other: Plan) -> bool:
        """Whether writing `other` first could make this plan `changed`."""
        if addresses(self.steps) & addresses(other.steps):
            return True
        return bool(plan_warnings.appeared(await self.warnings(other.steps), self.plan.cautions))


async def remaining_steps(
    call: Call, calendars: CalendarList, record: PlanRecord, plan: Plan
) -> RemainingSteps:
    """Return the plan's unwritten steps, after a sync if their warnings depend on other events."""
    zone, steps = ZoneInfo(plan.zone), plan.steps[len(record.progress.outcomes) :]
    depends = await call.service.run_in_thread(
        lambda: plan_warnings.depend_on_others(steps, zone, record.created_at)
    )
    return RemainingSteps(call, record, plan, steps, await sync(call.service, calendars) if depends else None)


async def check_the_rest(call: Call, calendars: CalendarList, record: PlanRecord, plan: Plan) -> None:
    """Raise if an interrupted plan's remaining steps have a warning that nobody was shown."""
    rest = await remaining_steps(call, calendars, record, plan)
    if plan_warnings.appeared(await rest.warnings(), plan.cautions):
        message = say("The plan was interrupted, and its time may no longer be free. Preview the rest again.")
        raise Failed("refused", message)


async def edited_objects(service: Service, plan: Plan) -> list[Difference]:
    """Fetch each step's object again and return how it differs. Reads the server, not the mirror.

    A new object's URL is known only to its plan, so it is skipped, unless an undo restores it at its old URL.
    """
    zone = ZoneInfo(plan.zone)
    exposed = [step for step in plan.steps if step.etag or (step.before is None and "undo" in step.actions)]
    stored = await service.fetch([(step.calendar, step.url) for step in exposed])
    return [found for step in exposed for found in recheck.staleness(step, stored[step.url], zone)]
