"""Estimates the busy time of an object that cannot be parsed.

The estimate errs towards busy: every uncertainty widens it, and exceptions such as EXDATE are ignored.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta, tzinfo

from guards.ical.limits import DAY, FOREVER, MAX_RULES, Budget, InvalidObject, Reason, moved
from guards.ical.reading.details import read_details
from guards.ical.reading.masters import listed, read_repeat
from guards.ical.reading.moments import EventTime, Moment, length_between, read_moment, timing_of
from guards.ical.reading.series import Repeat, Series
from guards.ical.reading.whole_days import as_flagged
from guards.ical.reading.zones import Zones
from guards.ical.syntax.lines import OUTLOOKS_RULE, Component, Line
from guards.ical.syntax.rules import read_rule
from guards.ical.syntax.values import Length, read_length, read_stamp
from guards.model.events import Details, Span

_ANY_ZONE = timedelta(hours=15)  # the furthest from UTC, and an hour for a change of the clocks
# How long an event is taken to last whose end cannot be read: one with a time of day, and one of whole days.
_A_DAY, _A_WEEK = Length(nominal=86400), Length(nominal=7 * 86400)
_MOST_TIMES_A_DAY = 4
_MAX_PARTS = 400
_STEPS = 20_000
_WITHIN_A_DAY = re.compile("HOUR|MINUT|SECOND")
_UNTIL = re.compile(r"UNTIL=([^;]*)")


@dataclass(frozen=True, slots=True)
class Part:
    """One piece of an estimate: the times of an event's start, of one rule or of one extra date."""

    series: Series  # whose details say only who comes, and whether it takes time
    in_any_zone: bool  # its clock times are known, and its zone is not
    sooner: timedelta = timedelta()  # how much earlier than its start it may begin

    @property
    def bounds(self) -> Span:
        series = self.series
        last = max([series.first, *(each.last or FOREVER for each in series.repeats)])
        return Span(moved(series.first, -self.sooner - DAY), moved(last, series.timing.length.roughly + DAY))

    def saying(self, details: Details) -> "Part":
        """Return a copy with these details."""
        return replace(self, series=replace(self.series, details=details))

    def spans(self, window: Span, zone: tzinfo | None, budget: Budget) -> Iterator[Span]:
        """Yield the times that it may take in and around `window`, widened where its zone is unknown."""
        event_time = self.series.timing
        margin = _ANY_ZONE if self.in_any_zone or not (event_time.zone or zone) else timedelta()
        low, high = (
            moved(window.start, -event_time.length.roughly - 2 * DAY),
            moved(window.end, self.sooner + 2 * DAY),
        )
        for _, wall in self.series.slots(low, high, budget):
            span = event_time.when(zone or UTC, wall).span(zone or UTC)
            yield Span(moved(span.start, -self.sooner - margin), moved(span.end, margin))


@dataclass(frozen=True, slots=True)
class BusyEstimate:
    """The times at which an unreadable object may be busy."""

    parts: tuple[Part, ...]

    @property
    def bounds(self) -> Span:
        spans = [part.bounds for part in self.parts]
        return Span(min(span.start for span in spans), max(span.end for span in spans))

    def redacted(self, keep: Callable[[Details], Details]) -> "BusyEstimate":
        """Return a copy with `keep` applied to the details of every part."""
        return BusyEstimate(tuple(part.saying(keep(part.series.details)) for part in self.parts))

    def spans(self, window: Span, zone: tzinfo | None) -> Iterator[tuple[Span, Details]]:
        """Yield the times that overlap `window`, for a viewer in `zone` or, without one, in any zone.

        A part that costs too much to expand counts as busy throughout its bounds.
        """
        budget = Budget(_STEPS)
        for part in self.parts:
            if part.bounds.overlaps(window):
                try:
                    spans = part.spans(window, zone, budget)
                    yield from ((span, part.series.details) for span in spans if span.overlaps(window))
                except InvalidObject:
                    yield part.bounds, part.series.details


class InvalidButDated(InvalidObject):
    """An object cannot be parsed, but enough of it can to estimate when it is busy."""

    def __init__(self, reason: Reason, estimate: BusyEstimate) -> None:
        super().__init__(reason)
        self.estimate = estimate


def estimate_of(problem: InvalidObject) -> BusyEstimate | None:
    """Return the estimate that came with `problem`. Without one, the object could be at any time."""
    return problem.estimate if isinstance(problem, InvalidButDated) else None


def estimate_busy_time(
    calendars: list[Component], events: list[Component], zones: Zones
) -> BusyEstimate | None:
    """Estimate when `events` are busy. None if a start cannot be read, so that it could be any time."""
    lunar = any(calendar.word("X-MICROSOFT-CALSCALE") == "CHINESELUNAR" for calendar in calendars)
    estimator = _Estimator(zones, lunar, Budget(_STEPS))
    try:
        masters = [event for event in events if not event.line("RECURRENCE-ID")]
        parts = [part for event in masters for part in estimator.master(event)]
        usual = max((part.series.timing.length for part in parts), key=lambda n: n.roughly, default=Length())
        parts += [part for e in events if e.line("RECURRENCE-ID") for part in estimator.override(e, usual)]
    except InvalidObject:
        return None
    if len(parts) > _MAX_PARTS:
        return BusyEstimate((_throughout(BusyEstimate(tuple(parts)).bounds, Details()),))
    return BusyEstimate(tuple(parts))


def _throughout(span: Span, details: Details) -> Part:
    """Return a part that is busy for all of `span`."""
    length = Length(exact=int((span.end - span.start).total_seconds()))
    return Part(Series(EventTime(span.start.replace(tzinfo=None), "UTC", False, length), details), False)


@dataclass(frozen=True)
class _Estimator:
    """Turns one object's events into the parts of an estimate."""

    zones: Zones
    lunar: bool  # the calendar of Outlook's own rule is the Chinese one
    budget: Budget

    def master(self, event: Component) -> Iterator[Part]:
        first = self._first(event, _sole(event, "DTSTART"), Length())
        yield first
        rules = [*event.lines("RRULE"), *event.lines(OUTLOOKS_RULE)]
        if len(rules) > MAX_RULES:
            yield _throughout(Span(first.bounds.start, FOREVER), first.series.details)
        else:
            yield from (self._repeated(first, line) for line in rules)
        dates = [(line, text) for line in event.lines("RDATE") for text in listed(line)]
        self.budget.spend(len(dates))
        yield from (self._added(first, line, text) for line, text in dates)

    def override(self, event: Component, usual: Length) -> Iterator[Part]:
        named = _sole(event, "RECURRENCE-ID")
        part = self._first(event, _sole(event, "DTSTART" if event.line("DTSTART") else named.name), usual)
        if named.parameter("RANGE"):  # it moves all later occurrences along, and may make them busy
            yield _throughout(Span(part.bounds.start, FOREVER), Details())
        elif event.line("DTSTART"):
            yield part
        else:  # it begins when the series does, on that day
            yield _throughout(Span(part.bounds.start, moved(part.bounds.end, DAY)), part.series.details)

    def _first(self, event: Component, start: Line, usual: Length) -> Part:
        ends = event.lines("DTEND") or event.lines("DURATION")
        end = _sole(event, ends[0].name) if ends else None
        part = self._part(start, start.value, end, end.value if end else "", usual)
        with suppress(InvalidObject):
            if (days := as_flagged(event, part.series.timing)) != part.series.timing and not part.sooner:
                part = Part(Series(days, Details()), False)
        said = read_details(event, part.series.timing)
        free = said.transparent or event.word("STATUS") == "CANCELLED"
        return part.saying(Details(attendees=said.attendees, transparent=free))

    def _part(self, start: Line, text: str, end: Line | None, end_text: str, usual: Length) -> Part:
        begins, known = self._moment(start, text)
        length = usual
        try:
            if "P" in end_text.upper():
                length = read_length(end_text)
            elif end:
                ends, end_known = self._moment(end, end_text)
                if not (known and end_known and (begins.zone or begins.is_date or not ends.zone)):
                    begins, ends, known = Moment(begins.wall, "UTC"), Moment(ends.wall, "UTC"), False
                length = length_between(begins, ends)
        except InvalidObject:
            length = max(usual, _A_WEEK if begins.is_date else _A_DAY, key=lambda each: each.roughly)
        if length.roughly.days < 0:  # the two are swapped, or the end belongs to the next day
            return Part(Series(timing_of(begins, _A_DAY), Details()), not known, -length.roughly)
        return Part(Series(timing_of(begins, length), Details()), not known)

    def _moment(self, line: Line, text: str) -> tuple[Moment, bool]:
        """Return the time in `text`, and whether its zone is known. An unknown zone is read as UTC."""
        with suppress(InvalidObject):
            return read_moment(line, self.zones, text), True
        return Moment(read_stamp(text).wall, "UTC"), False

    def _added(self, first: Part, line: Line, text: str) -> Part:
        event_time = first.series.timing
        start, _, end = text.partition("/")
        part = self._part(line, start, line if end else None, end, event_time.length)
        own = part.series.timing
        if (own.all_day, bool(own.zone)) != (event_time.all_day, bool(event_time.zone)) or first.in_any_zone:
            # It takes its time of day or its zone from the series.
            day = datetime.combine(own.start, time(), UTC)
            longest = max(own.length.roughly, event_time.length.roughly)
            return _throughout(Span(moved(day, -DAY), moved(day, 3 * DAY + longest)), first.series.details)
        return part.saying(first.series.details)

    def _repeated(self, first: Part, line: Line) -> Part:
        """Return the part for one rule. One that cannot be used counts as daily, or as always busy."""
        text = line.value.upper()
        last = _written_end(text)
        with suppress(InvalidObject):
            rule = read_rule(self._outlooks(text) if line.name == OUTLOOKS_RULE else text)
            counted = read_repeat(first.series, rule.replace(UNTIL=None), self.budget).last
            last = min(filter(None, (last, counted and moved(counted, DAY))), default=None)
            if not rule.sub_daily and rule.times_a_day <= _MOST_TIMES_A_DAY:
                return _under(first, Repeat(str(rule.replace(BYSETPOS=None)), last))
        daily = _under(first, Repeat("FREQ=DAILY", last))
        return _throughout(daily.bounds, first.series.details) if _WITHIN_A_DAY.search(text) else daily

    def _outlooks(self, text: str) -> str:
        """Translate Outlook's lunar yearly rule. Raises InvalidObject for any other X-MICROSOFT-RRULE.

        The day is taken from the start, so it does not matter how Outlook numbers the months of a leap year.
        """
        if not self.lunar or "FREQ=YEARLY" not in text or "BYDAY" in text:
            raise InvalidObject("bad_rule")
        return "FREQ=LUNAR_YEARLY"


def _under(first: Part, repeat: Repeat) -> Part:
    return replace(first, series=replace(first.series, repeats=(repeat,)))


def _written_end(rule: str) -> datetime | None:
    """Return the rule's latest UNTIL, plus a margin for any zone and for a date that means the whole day."""
    with suppress(InvalidObject):
        ends = [read_stamp(text).wall for text in _UNTIL.findall(rule)]
        return moved(max(ends).replace(tzinfo=UTC), 2 * DAY) if ends else None
    return None


def _sole(event: Component, name: str) -> Line:
    if line := event.sole(name):
        return line
    raise InvalidObject("bad_time")
