"""Checks the right to write, by the server's privileges and this process's policy."""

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
    settings: Settings, calendars: CalendarList, intents: Sequence[Intent], steps: Sequence[Step]
) -> None:
    """Raise unless every step may be written. Runs at the preview, at `confirm` and before each later step.

    The plan may come from another process with a wider policy, so nothing is taken as checked.
    """
    if any(not settings.may_propose(intent.kind) for intent in intents):
        raise Blocked("tool_unavailable", say("That kind of change is not available on this server."))
    if calendars.writes_stopped:
        raise calendars.writes_stopped
    if calendar := permission.unwritable(steps, calendars):
        if calendars.outages and calendars.at(calendar.url) is None:
            raise next(iter(calendars.outages.values()))
        raise ToolStop(tool_results.unwritable(steps, calendar, settings.zone))
    for step in steps:
        permission.check_guests(newcomers(step), settings.access)
    if "confirm" not in settings.tools:
        raise ToolStop(tool_results.unwritable(steps, None, settings.zone))
