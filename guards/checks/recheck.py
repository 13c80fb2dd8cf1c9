"""Whether the calendar is still as the preview found it."""

from datetime import tzinfo

from guards import ical
from guards.model.calendars import Resource
from guards.model.i18n import say
from guards.model.results import Difference
from guards.plans.plan import Plan, Step, item_in
from guards.query.calendar_list import CalendarList


def vanished(plan: Plan, directory: CalendarList) -> list[Difference]:
    """The plan's calendars that the server no longer lists."""
    names = dict.fromkeys(place.name for place in plan.places() if directory.at(place.url) is None)
    return [Difference("calendar", name, say("absent")) for name in names]


def staleness(step: Step, found: Resource | None, zone: tzinfo) -> list[Difference]:
    """How the step's object differs from the one that was previewed."""
    data = found.data if found else None
    if step.etag is None:
        return discreet(step, data, compare(step.before, data, zone, answers=False, strict=False))
    if found and found.etag == step.etag:
        return []
    return since_preview(step, data, zone)


def since_preview(step: Step, found: bytes | None, zone: tzinfo) -> list[Difference]:
    """For an object that is known to have been saved again, so never empty."""
    differences = discreet(step, found, compare(step.before, found, zone, answers=True, strict=True))
    return differences or [Difference("version", say("as previewed"), say("saved again"))]


def compare(
    expected: bytes | None, found: bytes | None, zone: tzinfo, *, answers: bool, strict: bool
) -> list[Difference]:
    """None is no object. `answers` counts guests' replies, and `strict` a property that only `found` has."""
    if expected is None:
        return [Difference("event", say("absent"), say("present"))] if found else []
    if found is None:
        return [Difference("event", say("present"), say("absent"))]
    return ical.differences(expected, found, zone, answers=answers, strict=strict)


def discreet(step: Step, found: bytes | None, differences: list[Difference]) -> list[Difference]:
    """In a shared calendar, the new text of an event that was made private is not this user's to see."""
    if differences and _is_private(found) and not _is_private(step.before or step.after):
        return [Difference("privacy", say("public"), say("private"))]
    return differences


def _is_private(data: bytes | None) -> bool:
    try:
        item = item_in(data)
    except ical.InvalidObject:
        return False
    return item is not None and any(details.private for details in item.versions)
