"""Compares the guests' answers in two versions of an object. An answer holds only for its time."""

from collections.abc import Iterator
from datetime import datetime, tzinfo

from guards.ical.limits import DAWN
from guards.ical.reading.item import CalendarObject
from guards.ical.reading.series import Series, key_of, slot_of
from guards.ical.syntax.rules import read_rule
from guards.model.events import Details, Occurrence, Person


def schedule(series: Series | None) -> object:
    """Return a value that is equal for two series with the same times, for as long as both last."""
    return series and (
        series.timing,
        [read_rule(each.rule).pattern(series.timing.start) for each in series.repeats],
    )


def answers_apart(
    one: CalendarObject, other: CalendarObject, zone: tzinfo, from_key: str = ""
) -> list[Person]:
    """Return the guests of `one` whose answer for some time is not the one that `other` has for it.

    Occurrences before that of `from_key` are left out.
    """
    apart: list[Person] = []
    for details, counterpart in _at_the_same_times(one, other, zone, slot_of(from_key) or DAWN):
        same = {guest.email: guest.response for guest in counterpart.attendees}
        apart += (guest for guest in details.attendees if same.get(guest.email) != guest.response)
    return apart


def _at_the_same_times(
    one: CalendarObject, other: CalendarObject, zone: tzinfo, low: datetime
) -> Iterator[tuple[Details, Details]]:
    """Yield pairs of details for the same time: for the series, and for each date that either overrides.

    The second of a pair is empty where `other` has nothing at that time.
    """
    if one.series:
        is_same = schedule(one.series) == schedule(other.series)
        yield one.series.details, other.series.details if other.series and is_same else Details()
    slots = sorted({each.slot for each in (*one.overrides, *other.overrides)})

    def exceptions(item: CalendarObject, low: datetime) -> Iterator[Occurrence]:
        return filter(None, (item.occurrence(key_of(slot), zone) for slot in slots if slot >= low))

    by_time = {each.when: each.details for each in exceptions(other, DAWN)}
    for each in exceptions(one, low):
        yield each.details, by_time.get(each.when, Details())
