"""What the server holds of a step, read from the server itself."""

from datetime import tzinfo

from adapters.dav import reads
from guards.checks import verify
from guards.model.calendars import Resource
from guards.model.results import Failed
from guards.plans.plan import Step
from server.runtime.context import Service


async def fetch(service: Service, step: Step, url: str) -> Resource | None:
    return await reads.fetch(service.connection_to(step.calendar), url)


async def find(service: Service, step: Step, zone: tzinfo) -> verify.Finding | None:
    """None if the server cannot be read."""
    try:
        source = await fetch(service, step, step.url)
        destination = await fetch(service, step, step.destination) if step.destination else None
    except Failed:
        return None
    return verify.find(step, source, destination, zone)
