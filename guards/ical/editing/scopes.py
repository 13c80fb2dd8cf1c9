"""Which occurrences an edit is about."""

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
    count: int | None  # None where there is no end, or none within tens of thousands
    first: list[When]


def reach(item: CalendarObject, key: str, scope: Scope, zone: tzinfo) -> Reach:
    """The live occurrences that `scope` touches from `key`."""
    slot = slot_of(key)
    if not item.recurring or scope == "this" or (scope == "following" and not slot):
        only = item.occurrence(key, zone)
        return Reach(1, [only.when]) if only else Reach(0, [])
    touched = item.by_slot(slot if slot and scope == "following" else DAWN, None, zone)
    whens, whole = [], not item.endless
    try:
        for _, each in touched if whole else islice(touched, 10 * _SHOWN):
            whens.append(each.when)
    except InvalidObject:
        whole = False
    return Reach(len(whens) if whole else None, sorted(whens, key=lambda w: w.span(zone).start)[:_SHOWN])


def chosen_occurrence(item: CalendarObject, key: str, zone: tzinfo) -> Occurrence:
    occurrence = item.occurrence(key, zone)
    if not occurrence:
        raise OccurrenceNotFound
    return occurrence


def real_scope(item: CalendarObject, slot: datetime, scope: Scope | None, zone: tzinfo) -> Scope:
    """`following` with nothing live before it is `all`."""
    if scope is None:
        raise MissingScope
    if scope == "following" and not any(item.by_slot(DAWN, slot - SECOND, zone)):
        return "all"
    return scope


def is_only_one(item: CalendarObject, slot: datetime, zone: tzinfo) -> bool:
    return not any(each != slot for each, _ in item.by_slot(DAWN, None, zone))


def one_by_one(item: CalendarObject, slot: datetime, zone: tzinfo) -> list[datetime]:
    """The live slots from `slot` on, for a guest, who may not split a series (RFC 6638, 3.2.2.1)."""
    slots = [each for each, _ in islice(item.by_slot(slot, None, zone), _MAX_ONE_BY_ONE + 1)]
    if len(slots) > _MAX_ONE_BY_ONE or item.endless:
        raise InvalidScope("too_many_for_guest", ("this", "all"))
    return slots
