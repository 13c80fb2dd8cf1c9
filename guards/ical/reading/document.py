"""Parses stored bytes into a CalendarObject."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from guards.ical.limits import DAY, FOREVER, MAX_EVENTS, MAX_RANGES, SECOND, Budget, InvalidObject, moved
from guards.ical.reading.busy_estimate import InvalidButDated, estimate_busy_time
from guards.ical.reading.details import read_details
from guards.ical.reading.item import FIRST_DATE_ONLY, CalendarObject, Override
from guards.ical.reading.masters import overridden_recurrence_id, read_series
from guards.ical.reading.moments import EventTime, Moment, read_moment, read_timing
from guards.ical.reading.series import Series
from guards.ical.reading.whole_days import as_flagged, drop_false_date_marks, zones_of_whole_days
from guards.ical.reading.zones import Zones
from guards.ical.syntax.lines import OUTLOOKS_RULE, Component, Line, parse
from guards.model.events import Details, Span
from guards.model.memo import Memo


@dataclass(frozen=True, slots=True)
class Document:
    """A parsed object together with the components that it was read from."""

    root: Component
    zones: Zones
    item: CalendarObject
    master: Component | None
    overrides: dict[datetime, Component]

    def copy(self) -> "Document":
        """Return a document with the same meaning, and components of its own."""
        root = self.root.copy()
        twins = dict(zip(_events_in(self.root), _events_in(root), strict=True))
        overrides = {slot: twins[event] for slot, event in self.overrides.items()}
        zones = self.zones.in_copies(root.components("VCALENDAR"))
        return Document(root, zones, self.item, self.master and twins[self.master], overrides)

    def range_over(self, recurrence_id: datetime) -> Override | None:
        """Return the THISANDFUTURE override that is in force at `recurrence_id`, if any."""
        ranges = (each for each in reversed(self.item.overrides) if each.shift is not None)
        return next((each for each in ranges if each.slot <= recurrence_id), None)

    def event_at(self, recurrence_id: datetime | None) -> Component | None:
        """Return the VEVENT that describes the occurrence at `recurrence_id`, or the master for None."""
        if recurrence_id is None:
            return self.master
        if recurrence_id in self.overrides:
            return self.overrides[recurrence_id]
        onward = self.range_over(recurrence_id)
        return self.overrides[onward.slot] if onward else self.master


def read(data: bytes, *, once: bool = False) -> CalendarObject | None:
    """Parse `data`. Returns None if it holds no event (a task, say), and raises only InvalidObject.

    `once` says that nobody is about to edit or compare it, so that it is not kept.
    """
    document = _parsed(data) if once else shared_document(data)
    return document.item if document else None


def open_document(data: bytes, *, once: bool = False) -> Document | None:
    """Parse `data` as `read` does, and keep its components for editing."""
    if once:
        return _parsed(data)
    document = shared_document(data)
    return document.copy() if document else None


def shared_document(data: bytes) -> Document | None:
    """Parse `data` as `open_document` does, for a caller that changes nothing in it."""
    return _remembered(data)


def _parsed(data: bytes) -> Document | None:
    root = parse(data)
    calendars = root.components("VCALENDAR")
    if not calendars or root.components("VEVENT"):
        raise InvalidObject("not_icalendar")
    events = _events_in(root)
    if not calendars[-1].end and not _is_whole(events):
        raise InvalidObject("truncated")
    if not events:
        return None
    if len(events) > MAX_EVENTS:
        raise InvalidObject("too_large")
    for event in events:
        drop_false_date_marks(event)
    zones = Zones(calendars, zones_of_whole_days(events))
    try:
        return _document(root, events, zones)
    except InvalidObject as error:
        if estimate := estimate_busy_time(calendars, events, zones):
            raise InvalidButDated(error.reason, estimate) from None
        raise


# A plan reads, edits and compares the same two versions.
_remembered = Memo(_parsed, 400_000, at_least=2)


def _events_in(root: Component) -> list[Component]:
    return [event for calendar in root.components("VCALENDAR") for event in calendar.components("VEVENT")]


def _is_whole(events: list[Component]) -> bool:
    """Return whether the events of an object that lacks END:VCALENDAR can be taken as complete.

    A series cannot: it may have lost its overrides, or the overrides their master.
    """
    of_a_series = ("RRULE", "RDATE", "RECURRENCE-ID", OUTLOOKS_RULE)
    return bool(events) and not any(event.line(name) for event in events for name in of_a_series)


def sequence(event: Component) -> int:
    """Return the event's SEQUENCE, or 0 if that is missing or malformed."""
    number = event.word("SEQUENCE")
    return int(number) if number.isdecimal() and len(number) <= 10 else 0


def age(event: Component) -> tuple[int, str]:
    """Return a sort key for versions of one event. The greatest is in force (RFC 5546, 2.1.5)."""
    return sequence(event), event.word("DTSTAMP")


def _document(root: Component, events: list[Component], zones: Zones) -> Document:
    uids = {event.text("UID").strip() for event in events} - {""}
    if len(uids) > 1:
        raise InvalidObject("several_events")
    budget = Budget()
    events = sorted(events, key=age) if len(events) > 1 else events
    master = _master([event for event in events if not event.line("RECURRENCE-ID")])
    series = read_series(master, zones, budget) if master else None
    components, overrides = {}, {}
    for event in events:
        if line := event.sole("RECURRENCE-ID"):
            override = _override(event, line, series, zones, budget)
            components[override.slot], overrides[override.slot] = event, override
    if sum(each.shift is not None for each in overrides.values()) > MAX_RANGES:
        raise InvalidObject("too_large")
    recurring = bool(overrides or (series and (series.repeats or series.added)))
    if series and not recurring:
        series = Series(series.timing.settled(), series.details, series.cancelled)
    rule = series.repeats[0].rule if series and series.repeats else ""
    if rule == FIRST_DATE_ONLY and series and series.added:
        rule = ""
    ordered = tuple(overrides[recurrence_id] for recurrence_id in sorted(overrides))
    lowest = min(map(sequence, filter(None, (master, *components.values()))))
    calendar_object = CalendarObject(
        min(uids, default=""), recurring, rule, _bounds(series, ordered), series, ordered, lowest
    )
    return Document(root, zones, calendar_object, master, components)


def _master(by_age: list[Component]) -> Component | None:
    if len(by_age) > 1 and age(by_age[-1]) == age(by_age[-2]) and bytes(by_age[-1]) != bytes(by_age[-2]):
        raise InvalidObject("several_events")
    return by_age[-1] if by_age else None


def _override(event: Component, line: Line, series: Series | None, zones: Zones, budget: Budget) -> Override:
    """Read an override. Any RRULE, RDATE or EXDATE in it was copied from its master, and is ignored."""
    named = read_moment(line, zones)
    recurrence_id = overridden_recurrence_id(series, named, budget) if series else named.utc
    if given := event.sole("DTSTART"):
        start = read_moment(given, zones)
    else:
        start = (
            Moment(series.wall(recurrence_id), series.timing.zone, series.timing.all_day) if series else named
        )
    usual = series.timing.length if series and series.timing.all_day == start.is_date else None
    event_time = read_timing(event, start, zones, usual)
    event_time = as_flagged(event, event_time, by_default=bool(series and series.midnights))
    private = bool(series and series.details.private)
    details, settled = _remembered_parts(bytes(event), event_time, event_time.end_zone, private, event=event)
    status = event.word("STATUS")
    cancelled = status == "CANCELLED" or bool(series and series.cancelled and not status)
    if not series or line.parameter("RANGE").upper() != "THISANDFUTURE":
        return Override(recurrence_id, settled, details, cancelled)
    if event_time.zone and series.timing.zone:  # later occurrences keep to the series' clock
        event_time = replace(event_time, start=series.wall(start.utc), zone=series.timing.zone)
    return Override(
        recurrence_id,
        event_time,
        details,
        cancelled,
        int((event_time.start - series.wall(recurrence_id)).total_seconds()),
    )


def _parts(
    _raw: bytes, timing: EventTime, _end_zone: str, private: bool, *, event: Component
) -> tuple[Details, EventTime]:
    return read_details(event, timing, private=private), timing.settled()


# The versions of a series share most of their overrides. `end_zone` is no part of a time's equality.
_remembered_parts = Memo(_parts, 700_000)


def _bounds(series: Series | None, overrides: tuple[Override, ...]) -> Span:
    """Return a span that covers every occurrence, for a viewer in any zone."""
    event_times = [each.timing for each in overrides] + ([series.timing] if series else [])
    spans = [event_time.when(UTC).span(UTC) for event_time in event_times]
    low, high = min(span.start for span in spans), max(span.end for span in spans)
    recurs = bool(series and (series.repeats or series.added))
    if series and recurs:
        recurrence_ids = [each.last or FOREVER for each in series.repeats] + [
            each.slot for each in series.added
        ]
        shifts = [timedelta(seconds=each.shift or 0) for each in overrides] + [timedelta()]
        lengths = [each.length.roughly for each in event_times]
        lengths += [each.length.roughly for each in series.added if each.length]
        low = min([low, *(each.slot for each in series.added[:1])])
        high = max(high, moved(max(recurrence_ids), max(shifts) + max(lengths)))
    if recurs or not all(event_time.zone for event_time in event_times):
        return Span(moved(low, -DAY), moved(high, DAY))
    # An instant at the very end must still lie inside.
    return Span(low, high + SECOND if any(span.start == high for span in spans) else high)
