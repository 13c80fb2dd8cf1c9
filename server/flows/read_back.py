"""Reads what the server holds of a step. It asks the server itself, never the mirror."""

from datetime import tzinfo
from functools import partial

import anyio

from guards import ical
from guards.checks import verify
from guards.model.calendars import Resource
from guards.model.results import Failed
from guards.plans import placement
from guards.plans.plan import Step
from server.flows.outcomes import Unreachable
from server.flows.threads import on_steps
from server.runtime.context import Service

_PAUSES = (0.2, 0.4, 0.8, 1.6, 2.0)  # seconds between the reads that wait for an accepted write to show


async def find(
    service: Service, step: Step, zone: tzinfo, location: str = ""
) -> verify.Finding | Unreachable:
    """Fetch the step's object, and its destination if it moves, and compare them with the plan.

    `location` is where the server said that it had put the object.
    """
    try:
        if step.method == "create":
            source = await _arrived(service, step, location)
        else:
            source = await service.fetch_one(step.calendar, step.url)
        destination = await _arrived(service, step, location) if step.destination else None
    except Failed:
        return Unreachable()
    compare = partial(verify.find, step, source, destination, zone)
    return await on_steps(service, [step], compare, [source, destination])


async def find_written(
    service: Service, step: Step, zone: tzinfo, location: str
) -> verify.Finding | Unreachable:
    """Find a step that the server has accepted. Some go on serving the old state for a few seconds."""
    for pause in _PAUSES:
        finding = await find(service, step, zone, location)
        if isinstance(finding, Unreachable) or not finding.may_lag:
            return finding
        await anyio.sleep(pause)
    return await find(service, step, zone, location)


async def _arrived(service: Service, step: Step, location: str) -> Resource | None:
    """Return a created or moved object. At any URL but the planned one, it is known by its UID."""

    async def under(url: str) -> Resource | None:
        found = await service.fetch_one(step.calendar, url)
        is_ours = found and (
            url == step.final_url or ical.uid_of(found.data) == ical.uid_of(step.after or b"")
        )
        return found if is_ours else None

    if found := (location not in ("", step.final_url) and await under(location)) or await under(
        step.final_url
    ):
        return found
    for url in placement.other_urls(step):
        if found := await under(url):
            return found
    return None
