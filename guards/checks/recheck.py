"""Compares the calendar as it is now with what a plan's preview found."""

from datetime import tzinfo

from guards import ical
from guards.model.calendars import Resource
from guards.model.i18n import say
from guards.model.results import Difference
from guards.plans.plan import Plan, Step, item_in
from guards.query.calendar_list import CalendarList


def vanished(plan: Plan, calendars: CalendarList) -> list[Difference]:
    """Return a difference for each of the plan's calendars that the server no longer lists."""
    names = dict.fromkeys(each.name for each in plan.places() if calendars.at(each.url) is None)
    return [Difference("calendar", name, say("absent")) for name in names]


def staleness(step: Step, found: Resource | None, zone: tzinfo) -> list[Difference]:
    """Return how the step's object differs from the one that was previewed. Empty if it does not."""
    data = found.data if found else None
    if step.etag is None:
        return discreet(step, data, compare(step.before, data, zone, answers=False, strict=False))
    if found and found.etag == step.etag:
        return []
    return since_preview(step, data, zone)


def since_preview(step: Step, found: bytes | None, zone: tzinfo) -> list[Difference]:
    """Return the differences of an object that is known to have been saved again. Never empty."""
    differences = discreet(step, found, compare(step.before, found, zone, answers=True, strict=True))
    return differences or [Difference("version", say("as previewed"), say("saved again"))]


def compare(
    expected: bytes | None, found: bytes | None, zone: tzinfo, *, answers: bool, strict: bool
) -> list[Difference]:
    """Return how `found` differs from `expected`, where None is no object.

    `answers` counts guests' replies too, and `strict` a property that only `found` has.
    """
    if expected is None:
        return [Difference("event", say("absent"), say("present"))] if found else []
    if found is None:
        return [Difference("event", say("present"), say("absent"))]
    return ical.differences(expected, found, zone, answers=answers, strict=strict)


def discreet(step: Step, found: bytes | None, differences: list[Difference]) -> list[Difference]:
    """Return the differences, or only the change of privacy if the event has been made private.

    In a shared calendar, the new text of such an event is not this user's to see.
    """
    if differences and _is_private(found) and not _is_private(step.before or step.after):
        return [Difference("privacy", say("public"), say("private"))]
    return differences


def _is_private(data: bytes | None) -> bool:
    try:
        item = item_in(data)
    except ical.InvalidObject:
        return False
    return item is not None and any(details.private for details in item.versions)
