"""The right to write, by the server's word and this process's policy. Asked at preview, and at each write."""

from collections.abc import Sequence

from guards.checks import permission
from guards.model.i18n import say
from guards.model.results import Blocked, ToolStop
from guards.plans.effects import newcomers
from guards.plans.plan import Intent, Step
from guards.query.calendar_list import CalendarList
from guards.render import tool_results
from server.config.settings import Settings


def permit(
    settings: Settings, directory: CalendarList, intents: Sequence[Intent], steps: Sequence[Step]
) -> None:
    """Raises unless every step may be written, whichever process planned them under whatever policy."""
    if any(not settings.may_propose(intent.kind) for intent in intents):
        raise Blocked("tool_unavailable", say("That kind of change is not available on this server."))
    if directory.writes_stopped:
        raise directory.writes_stopped
    if place := permission.unwritable(steps, directory):
        if directory.outages and directory.at(place.url) is None:
            raise next(iter(directory.outages.values()))
        raise ToolStop(tool_results.unwritable(steps, place, settings.zone))
    for step in steps:
        permission.check_guests(newcomers(step), settings.access)
    if "confirm" not in settings.tools:
        raise ToolStop(tool_results.unwritable(steps, None, settings.zone))
