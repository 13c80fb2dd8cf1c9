"""Finds what has changed on the server since a plan's preview, just before its first write."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from guards.checks import plan_warnings, recheck
from guards.model.calendars import Resource
from guards.model.i18n import say
from guards.model.results import Difference, Failed
from guards.plans.lifecycle import PlanRecord
from guards.plans.naming import title_of
from guards.plans.placement import urls_at_risk
from guards.plans.plan import Plan, PlanWarning, Step, addresses
from guards.query.calendar_list import CalendarList
from server.flows import preview
from server.flows.call import Call
from server.flows.objects import SINGLY, read_objects
from server.flows.read_ahead import ReadAhead, depends_on_others
from server.flows.threads import on_steps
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
    steps = plan.steps[len(record.progress.outcomes) :]
    depends = await depends_on_others(call.service, record, plan, steps)
    return RemainingSteps(call, record, plan, steps, await sync(call.service, calendars) if depends else None)


async def check_the_rest(call: Call, calendars: CalendarList, record: PlanRecord, plan: Plan) -> None:
    """Raise if an interrupted plan's remaining steps have a warning that nobody was shown."""
    rest = await remaining_steps(call, calendars, record, plan)
    if plan_warnings.appeared(await rest.warnings(), plan.cautions):
        message = say("The plan was interrupted, and its time may no longer be free. Preview the rest again.")
        raise Failed("refused", message)


@dataclass(frozen=True)
class Obstacles:
    """What is in the way of a plan's steps."""

    differences: list[Difference]
    found: dict[int, Resource | None]  # what each outdated step's URL holds, by the step's index


async def edited_objects(service: Service, plan: Plan, ahead: ReadAhead) -> Obstacles:
    """Read each step's object again, and each URL that has to be free, and return what is in the way.

    This reads the server, not the mirror. A URL that an earlier step writes is left to the step's own turn.
    """
    zone, written, wanted = ZoneInfo(plan.zone), set[str](), list[list[str]]()
    for step in plan.steps:
        wanted.append([url for url in recheck.urls_to_read(step) if url not in written])
        written |= addresses([step])
    reads = list(zip(plan.steps, wanted, strict=True))
    objects = [
        (step.calendar if url == step.url else step.final_place, url) for step, urls in reads for url in urls
    ]
    at_risk = {url for step in plan.steps for url in urls_at_risk(step)}
    stored = ahead.take([url for _, url in objects]) or await read_objects(service, objects, at_risk)
    if len(objects) > SINGLY:  # that took a while, and the first step is sent with no read of its own
        stored |= await service.fetch(objects[: len(wanted[0])])

    def compare() -> Obstacles:
        obstacles = Obstacles([], {})
        for position, (step, urls) in enumerate(reads):
            if differences := recheck.obstacles(step, {url: stored[url] for url in urls}, zone):
                title = title_of(step) if len(reads) > 1 else ""
                obstacles.differences.extend(replace(each, event=title) for each in differences)
                # Where it is the destination that is taken, no rebuilding of the step would help.
                is_taken = any(stored[url] for url in urls if url != step.url)
                obstacles.found[position] = None if is_taken else stored.get(step.url)
        return obstacles

    return await on_steps(service, plan.steps, compare, stored.values())
