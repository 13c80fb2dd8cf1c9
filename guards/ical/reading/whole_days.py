"""Recognizes all-day events that are written with times, and timed events that are marked as dates."""

from contextlib import suppress
from datetime import datetime, time, timedelta

from guards.ical.limits import DAY, InvalidObject
from guards.ical.reading.moments import EventTime, Moment, timing_of
from guards.ical.syntax.lines import Component, Line
from guards.ical.syntax.rules import DAY_PARTS, MONTHS, read_rule
from guards.ical.syntax.values import Length, read_length, read_stamp

ALL_DAY_FLAGS = ("X-MICROSOFT-CDO-ALLDAYEVENT", "X-MICROSOFT-MSNCALENDAR-ALLDAYEVENT")

_HOUR = timedelta(hours=1)
_MINUTE = timedelta(minutes=1)


def drop_false_date_marks(event: Component) -> None:
    """Remove VALUE=DATE from the DTSTART and DTEND of an event that has times.

    The lines themselves are corrected, because Radicale cuts the times off an edited event that has the mark.
    """
    start, end = (_marked_time(event, name) for name in ("DTSTART", "DTEND"))
    if not (start or end):
        return
    with suppress(InvalidObject):
        length = _length(event)
        if start and _is_midnight(start) and _is_whole_days(length):
            return
        for line in filter(None, (start, None if end and _is_midnight(end) else end)):
            kept = (each for kind, each in line.parameters.items() if kind != "VALUE")
            mended = Line.of(line.name, line.value, kept)
            event.swap({each: mended for each in event.lines(line.name) if each.raw == line.raw})


def _marked_time(event: Component, name: str) -> Line | None:
    line = event.line(name)
    return line if line and line.parameter("VALUE").upper() == "DATE" and "T" in line.value.upper() else None


def _is_midnight(line: Line) -> bool:
    return read_stamp(line.value).wall.time() == time()


def as_flagged(event: Component, event_time: EventTime, *, by_default: bool = False) -> EventTime:
    """Return `event_time` as whole days if Outlook's all-day flag applies (MS-OXCICAL, 2.1.3.1.1.20.28).

    Other programs leave the flag behind when they give an event a time, so it counts only from midnight to
    midnight. `by_default` is the flag's value for an event that has none of its own.
    """
    flag = _flag(event)
    if event_time.all_day or not (flag == "TRUE" if flag else by_default):
        return event_time
    length = event_time.length.roughly
    if event_time.start.time() == time():
        first, lengths = event_time.start, [_on_the_wall(event) or length, length]
    elif (
        (day := _evident_day(Moment(event_time.start, event_time.zone)))
        and length > _HOUR
        and all(
            _holds_from(day, rule, event_time.start) for rule in event.lines("RRULE") + event.lines("EXRULE")
        )
    ):
        first, lengths = day, [length, length - _HOUR, length + _HOUR]  # the clocks may change in between
    else:
        return event_time
    days = next(filter(_is_whole_days, lengths), None)
    if days is None:
        return event_time
    return timing_of(Moment(first, is_date=True), Length(nominal=int(abs(days).total_seconds())))


def _flag(event: Component) -> str:
    return next(filter(None, map(event.word, ALL_DAY_FLAGS)), "")


def _holds_from(day: datetime, line: Line, start: datetime) -> bool:
    """Return whether a rule that begins at `start` in UTC means the same days if it begins on `day`.

    Where `day` is the next date, the days that the rule names could be UTC's or the organizer's.
    """
    rule = read_rule(line.value)
    if not rule.once_a_day:
        return False
    if day.date() == start.date():
        return True
    at_a_months_end = start.day >= 28 and (rule.frequency == "MONTHLY" or start.month == 2)
    return not (rule.has(*DAY_PARTS) or rule.rescaled or (rule.frequency in MONTHS and at_a_months_end))


def zones_of_whole_days(events: list[Component]) -> set[str]:
    """Return the TZIDs that only flagged all-day events use. Their dates do not depend on the zone."""
    of_days: set[str] = set()
    of_times: set[str] = set()
    for event in events if any(_flag(event) == "TRUE" for event in events) else ():
        lines = filter(None, map(event.line, ("DTSTART", "DTEND")))
        (of_days if _is_flagged_days(event) else of_times).update(line.parameter("TZID") for line in lines)
    return of_days - of_times


def _is_flagged_days(event: Component) -> bool:
    """Return whether `event` is flagged as all-day and is written from midnight to midnight, in any zone."""
    with suppress(InvalidObject):
        start = event.line("DTSTART")
        return bool(
            _flag(event) == "TRUE" and start and _is_midnight(start) and _is_whole_days(_length(event))
        )
    return False


def days_meant(moment: Moment) -> list[datetime]:
    """Return the days that a time may mean where a date is expected, the likelier first.

    Outlook writes the organizer's midnight in UTC, which east of Greenwich is on the day before.
    """
    day = datetime.combine(moment.wall, time())
    if not _is_midnight_somewhere(moment) or moment.wall.hour < 10:
        return [day]
    return [day + DAY, day] if moment.wall.hour > 12 else [day, day + DAY]


def _evident_day(start: Moment) -> datetime | None:
    """Return the day whose midnight, in some zone, is the UTC time `start`. None unless there is just one.

    Midnight in Hawaii and in Samoa is also midnight across the date line, where it is another day.
    """
    if not _is_midnight_somewhere(start) or start.wall.hour in (10, 11):
        return None
    return max(days_meant(start))


def _is_midnight_somewhere(moment: Moment) -> bool:
    return moment.zone == "UTC" and not moment.wall.second and not moment.wall.minute % 15


def _on_the_wall(event: Component) -> timedelta | None:
    start, end = event.line("DTSTART"), event.line("DTEND")
    return read_stamp(end.value).wall - read_stamp(start.value).wall if start and end else None


def _length(event: Component) -> timedelta:
    """Return the event's length on the wall clock as it is written, ignoring zones."""
    length = _on_the_wall(event)
    if length is None and (duration := event.line("DURATION")):
        return read_length(duration.value).roughly
    return length or timedelta()


def _is_whole_days(length: timedelta) -> bool:
    """Return whether `length` is whole days, or a minute short: some programs end a day at 23:59."""
    return -length % DAY <= _MINUTE
