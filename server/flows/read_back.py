"""Reads what the server holds of a step. It asks the server itself, never the mirror."""

from datetime import tzinfo

from guards.checks import verify
from guards.model.results import Failed
from guards.plans.plan import Step
from server.flows.outcomes import Unreachable
from server.runtime.context import Service


async def find(service: Service, step: Step, zone: tzinfo) -> verify.Finding | Unreachable:
    """Fetch the step's object, and its destination if it moves, and compare them with the plan."""
    try:
        source = await service.fetch_one(step.calendar, step.url)
        destination = await service.fetch_one(step.calendar, step.destination) if step.destination else None
    except Failed:
        return Unreachable()
    return verify.find(step, source, destination, zone)
