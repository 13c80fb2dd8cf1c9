"""The right to write, by the server's word and this process's policy. Asked at preview, and at each write."""

from collections.abc import Sequence

from guards import permission
from guards.directory import Directory
from guards.language import say
from guards.plan import Intent, Step
from guards.results import Blocked, Stop
from guards.showing import outcome
from server.settings import Settings


def permit(
    settings: Settings, directory: Directory, intents: Sequence[Intent], steps: Sequence[Step]
) -> None:
    """Raises unless every step may be written, whichever process planned them under whatever policy."""
    if any(f"preview_{intent.kind}" not in settings.tools for intent in intents):
        raise Blocked("tool_unavailable", say("That kind of change is not available on this server."))
    if directory.writes_stopped:
        raise directory.writes_stopped
    if place := permission.unwritable(steps, directory):
        if directory.outages and directory.at(place.url) is None:
            raise next(iter(directory.outages.values()))
        raise Stop(outcome.unwritable(steps, place, settings.zone))
    for step in steps:
        permission.check_guests(permission.newcomers(step), settings.access)
    if "confirm" not in settings.tools:
        raise Stop(outcome.unwritable(steps, None, settings.zone))
