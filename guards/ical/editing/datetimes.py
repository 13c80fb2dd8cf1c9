"""Writes an event's time properties, keeping the form and zone that the event already uses."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta, tzinfo

from guards.ical.limits import DAY, SECOND, moved
from guards.ical.reading.moments import Moment, read_moment, timing_of
from guards.ical.reading.series import Added, Series
from guards.ical.reading.whole_days import ALL_DAY_FLAGS
from guards.ical.reading.zones import Zones
from guards.ical.syntax.lines import Component, Line
from guards.ical.syntax.rules import Rule
from guards.ical.syntax.values import Length, read_length, write_length, write_stamp
from guards.model.events import When

RECURRENCE = ("RRULE", "RDATE", "EXDATE", "EXRULE")


def moment_of(event: Component, name: str, zones: Zones) -> Moment | None:
    line = event.line(name)
    return read_moment(line, zones) if line else None


def put_moment(event: Component, name: str, moment: Moment, zones: Zones) -> None:
    """Set the time property `name`, keeping its other parameters. An unchanged line is left as it is."""
    old, line = moment_of(event, name, zones), event.line(name)
    if old != moment or moment.wall.fold:
        written = line.parameters.items() if line else ()
        event.put(moment.line(name, *(each for kind, each in written if kind not in ("TZID", "VALUE"))))


def unflag(event: Component, zones: Zones) -> None:
    """Make DTSTART a DATE where Outlook's all-day flag applies, and otherwise remove the stale flag.

    Left as it is, the flag could turn the event's next time into whole days.
    """
    if any(event.word(name) == "TRUE" for name in ALL_DAY_FLAGS):
        start = moment_of(event, "DTSTART", zones)
        if start and start.wall.time() == time():
            put_moment(event, "DTSTART", Moment(start.wall, is_date=True), zones)
        else:
            event.remove(*ALL_DAY_FLAGS)


def write_times(event: Component, start: Moment, length: Length, zones: Zones) -> None:
    """Write DTSTART, and DTEND or DURATION: whichever the event has, if that can express `length`."""
    old_start, old_end = moment_of(event, "DTSTART", zones), moment_of(event, "DTEND", zones)
    if old_start and old_start.is_date != start.is_date:
        event.remove(*ALL_DAY_FLAGS)
    put_moment(event, "DTSTART", start, zones)
    duration = None if old_end else event.line("DURATION")
    unsaid = not (old_end or duration)
    if unsaid and length == timing_of(start, Length()).length and not event.line("RECURRENCE-ID"):
        return
    # A flight ends in a zone of its own.
    own_zone = old_start and old_end and old_end.zone and old_end.zone != old_start.zone
    end = _end(start, length, old_end if own_zone and old_end else start)
    # DTEND cannot say "so many hours" after a floating start, nor name the second of a repeated hour but
    # in UTC, which Cyrus may take for a time before the start.
    inexpressible = length.exact and (not start.zone or (end.wall.fold and not start.wall.fold))
    if inexpressible or (duration and not length.nominal % 86400) or (unsaid and not length.roughly):
        event.remove("DTEND")
        if not duration or read_length(duration.value) != length:
            event.put(Line.of("DURATION", write_length(length)))
    else:
        event.remove("DURATION")
        put_moment(event, "DTEND", end, zones)


def _end(start: Moment, length: Length, like: Moment) -> Moment:
    if not start.zone:
        return start.at(moved(start.wall, timedelta(seconds=length.nominal)))
    return like.showing(timing_of(start, length).when(UTC).end, UTC)


def length_of(event: Component, start: Moment, when: When, viewer: tzinfo) -> Length:
    """Return the length from `start` to the end of `when`, nominal or exact as `event` would write it."""
    seconds = int(when.length.total_seconds())
    if when.all_day:
        return Length(nominal=seconds)
    if not event.line("DTEND") and (duration := event.line("DURATION")):
        preferred = read_length(duration.value)
    elif not start.zone:
        preferred = Length(
            nominal=max(0, int((start.showing(when.end, viewer).wall - start.wall).total_seconds()))
        )
    else:
        return Length(exact=seconds)
    return preferred if timing_of(start, preferred).when(viewer) == when else Length(exact=seconds)


def add_dates(event: Component, name: str, start: Moment, series: Series, dates: Iterable[Added]) -> None:
    """Add `dates` as RDATE or EXDATE in the form of `start`, one to a line, which all programs read alike."""
    lines = []
    if not start.zone:
        start = replace(start, tzid="")  # Radicale refuses these dates in a zone that it does not know
    for each in dates:
        moment = start.at(series.wall(each.slot))
        if each.length:
            lines.append(moment.line(name, "VALUE=PERIOD", then=f"/{write_length(each.length)}"))
        else:
            lines.append(moment.line(name))
    event.add(*lines)


def put_dates(event: Component, start: Moment, series: Series) -> None:
    """Rewrite all of the series' RDATEs and EXDATEs in the form of `start`."""
    event.remove("EXDATE", "RDATE")
    add_dates(event, "RDATE", start, series, series.added)
    add_dates(event, "EXDATE", start, series, map(Added, sorted(series.skipped)))


def ending_with(rule: Rule, start: Moment, last: datetime) -> Rule:
    """Return `rule` with an UNTIL that makes the instance at `last` its last.

    With one instance a day, UNTIL is the end of that day, in case a server's zone data is out of date.
    """
    if rule.times_a_day == 1:
        last = datetime(last.year, last.month, last.day) + DAY - SECOND
    until = start.at(last)
    return rule.replace(COUNT=None, UNTIL=write_stamp(until.utc) + "Z" if start.zone else until.value)
