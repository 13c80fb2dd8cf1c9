"""Just before a plan's first write: what has changed on the server since its preview."""

from zoneinfo import ZoneInfo

from guards import recheck
from guards.directory import Directory
from guards.lifecycle import Record
from guards.plan import Caution, Plan
from guards.planning import cautions
from guards.results import Difference
from server.flows import propose
from server.flows.service import Call
from server.flows.view import look


async def warnings_now(call: Call, directory: Directory, record: Record, plan: Plan) -> tuple[Caution, ...]:
    zone = ZoneInfo(plan.zone)
    if not await call.service.aside(lambda: cautions.depend_on_others(plan.steps, zone, record.created_at)):
        return ()  # so a retitle or a cancellation needs no sync
    view = await look(call.service, directory)
    around = await propose.surroundings(call, view, plan.steps, zone, record.created_at)
    return await call.service.aside(lambda: cautions.cautions(plan.steps, around))


async def edited_objects(call: Call, plan: Plan) -> list[Difference]:
    """From the server itself, never from the mirror. An undo creates at an address that others know."""
    zone = ZoneInfo(plan.zone)
    exposed = [step for step in plan.steps if step.etag or (step.before is None and "undo" in step.actions)]
    stored = await call.service.fetch([(step.calendar, step.url) for step in exposed])
    return [found for step in exposed for found in recheck.staleness(step, stored[step.url], zone)]
