"""Works out which occurrences an edit applies to."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import islice

from guards.ical.editing.errors import InvalidScope, MissingScope, OccurrenceNotFound
from guards.ical.limits import DAWN, SECOND, InvalidObject
from guards.ical.reading.item import CalendarObject
from guards.ical.reading.series import slot_of
from guards.model.events import Occurrence, Scope, When

_SHOWN = 3
_MAX_ONE_BY_ONE = 60


@dataclass(frozen=True)
class Reach:
    """How many occurrences an edit touches, and the times of the first few."""

    count: int | None  # None where there is no end, or none within tens of thousands
    first: list[When]


def reach(calendar_object: CalendarObject, key: str, scope: Scope, zone: tzinfo) -> Reach:
    """Count the occurrences that `key` and `scope` select, leaving out cancelled ones."""
    recurrence_id = slot_of(key)
    if not calendar_object.recurring or scope == "this" or (scope == "following" and not recurrence_id):
        only = calendar_object.occurrence(key, zone)
        return Reach(1, [only.when]) if only else Reach(0, [])
    touched = calendar_object.by_slot(
        recurrence_id if recurrence_id and scope == "following" else DAWN, None, zone
    )
    whens, whole = [], not calendar_object.endless
    try:
        for _, each in touched if whole else islice(touched, 10 * _SHOWN):
            whens.append(each.when)
    except InvalidObject:
        whole = False
    return Reach(len(whens) if whole else None, sorted(whens, key=lambda w: w.span(zone).start)[:_SHOWN])


def chosen_occurrence(calendar_object: CalendarObject, key: str, zone: tzinfo) -> Occurrence:
    """Return the occurrence with that key, or raise OccurrenceNotFound."""
    occurrence = calendar_object.occurrence(key, zone)
    if not occurrence:
        raise OccurrenceNotFound
    return occurrence


def real_scope(
    calendar_object: CalendarObject, recurrence_id: datetime, scope: Scope | None, zone: tzinfo
) -> Scope:
    """Return the scope in effect: `following` is `all` if no occurrence comes earlier.

    Raises MissingScope for None.
    """
    if scope is None:
        raise MissingScope
    if scope == "following" and not any(calendar_object.by_slot(DAWN, recurrence_id - SECOND, zone)):
        return "all"
    return scope


def is_only_one(calendar_object: CalendarObject, recurrence_id: datetime, zone: tzinfo) -> bool:
    """Return whether the series has no other occurrence than the one at `recurrence_id`."""
    return not any(each != recurrence_id for each, _ in calendar_object.by_slot(DAWN, None, zone))


def one_by_one(calendar_object: CalendarObject, recurrence_id: datetime, zone: tzinfo) -> list[datetime]:
    """Return the recurrence ids from `recurrence_id` on, for a guest to edit one at a time.

    A guest may not split a series (RFC 6638, 3.2.2.1). Raises InvalidScope if there are too many.
    """
    recurrence_ids = [
        each for each, _ in islice(calendar_object.by_slot(recurrence_id, None, zone), _MAX_ONE_BY_ONE + 1)
    ]
    if len(recurrence_ids) > _MAX_ONE_BY_ONE or calendar_object.endless:
        raise InvalidScope("too_many_for_guest", ("this", "all"))
    return recurrence_ids
