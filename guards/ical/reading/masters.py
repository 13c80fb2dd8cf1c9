"""Reads a master event into a Series.

UNTIL, EXDATE, RDATE and RECURRENCE-ID often differ from DTSTART in type or zone, and are reconciled here.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time

from guards.ical.limits import DAY, FOREVER, MAX_DATES, MAX_RULES, SECOND, Budget, InvalidObject, moved
from guards.ical.reading.details import read_details
from guards.ical.reading.moments import Moment, length_between, read_moment, read_timing, timing_of
from guards.ical.reading.recurrence import counted_end, gives
from guards.ical.reading.series import Added, Repeat, Series
from guards.ical.reading.whole_days import as_flagged, days_meant
from guards.ical.reading.zones import Zones, clock
from guards.ical.syntax.lines import OUTLOOKS_RULE, Component, Line
from guards.ical.syntax.rules import Rule, read_rule
from guards.ical.syntax.values import read_length, write_offset

_MAX_TIMES_A_DAY = 96
_COST_OF_A_TRY = 40_000  # enough for every hour of a year, and a fifth of what one query may spend
_SAMPLE_DAYS = 28  # a rule that fires more than hourly is tried for this long, and scaled to a year


def read_series(event: Component, zones: Zones, budget: Budget) -> Series:
    """Read a master's time, details, rules and dates. Raises InvalidObject."""
    start = event.sole("DTSTART")
    if not start:
        raise InvalidObject("bad_time")
    if event.line(OUTLOOKS_RULE):
        raise InvalidObject("bad_rule")
    written = read_timing(event, read_moment(start, zones), zones)
    event_time = as_flagged(event, written)
    series = Series(event_time, read_details(event, event_time), event.word("STATUS") == "CANCELLED")
    if not any(child.name in ("RRULE", "RDATE", "EXDATE") for child in event.children):
        return series
    if event_time.all_day:
        ahead = event_time.start - written.start  # of UTC, where the organizer's midnight is written in that
        series = replace(series, midnights=write_offset(ahead) if ahead else written.zone)
    repeats, exclusions = (_repeats(series, event.lines(name), budget) for name in ("RRULE", "EXRULE"))
    series = replace(series, repeats=repeats, exclusions=exclusions)
    series = replace(series, yearly_cost=_try_out(series))
    added = {each.slot: each for each in (read_added(series, *at, zones) for at in _dates(event, "RDATE"))}
    series = replace(series, added=tuple(added[recurrence_id] for recurrence_id in sorted(added)))
    named = (read_moment(line, zones, text) for line, text in _dates(event, "EXDATE"))
    return replace(
        series, skipped=frozenset(s for each in named for s in recurrence_ids_named(series, each, budget))
    )


def listed(line: Line) -> list[str]:
    """Return the comma-separated values of an RDATE or EXDATE line."""
    return [text for text in line.value.split(",") if text.strip()]


def _dates(event: Component, name: str) -> Iterator[tuple[Line, str]]:
    lines = event.lines(name)
    if sum(line.value.count(",") + 1 for line in lines) > MAX_DATES:
        raise InvalidObject("too_large")
    return ((line, text) for line in lines for text in listed(line))


def _repeats(series: Series, lines: list[Line], budget: Budget) -> tuple[Repeat, ...]:
    texts = dict.fromkeys(line.value for line in lines)
    if len(texts) > MAX_RULES:
        raise InvalidObject("costly_rule")
    return tuple(read_repeat(series, read_rule(text), budget) for text in texts)


def read_repeat(series: Series, rule: Rule, budget: Budget) -> Repeat:
    """Apply `rule` to the start of `series`, and work out where COUNT or UNTIL ends it."""
    if series.timing.all_day and not rule.once_a_day:
        if rule.sub_daily:
            raise InvalidObject("bad_rule")
        rule = rule.replace(BYHOUR=None, BYMINUTE=None, BYSECOND=None)  # RFC 5545, 3.3.10
    start = series.timing.start
    # A lunar start may be out of range. In an unofficial rule, only the start shows that BYMONTH is lunar.
    if rule.lunar and not gives(rule, start, start) and rule.unofficial:
        raise InvalidObject("bad_rule")
    ends = []
    if rule.until:
        until = Moment.of(rule.until)
        if until.is_date:
            ends.append(series.recurrence_id_at(until.wall + DAY) - SECOND)
        else:
            ends.append(_recurrence_id(series, until))
    if rule.count and (last := counted_end(rule, start, rule.count, budget)):
        ends.append(series.recurrence_id_at(last))
    return Repeat(str(rule), min(ends) if ends and min(ends) < FOREVER - 2 * DAY else None)


def _try_out(series: Series) -> int:
    """Return the Budget steps that expanding a year costs, or 0 where that is negligible.

    A series that would be too costly in every query raises InvalidObject here, before any query.
    """
    rules = [read_rule(each.rule) for each in series.repeats + series.exclusions]
    length = series.timing.length.roughly
    if len(rules) < 2 and length.days < 366 and all(r.once_a_day and not r.has("BYSETPOS") for r in rules):
        return 0
    if sum(rule.timetable.size for rule in rules if rule.timetable) > DAY // SECOND:
        raise InvalidObject("costly_rule")  # even to count their times
    days, most = 366, max((rule.times_a_day for rule in rules), default=0)
    if most > _MAX_TIMES_A_DAY:
        if series.endless:
            raise InvalidObject("costly_rule")
        _cost_until(series, FOREVER)
        return 0
    if most > 24 and len(rules) == 1 and length <= DAY:
        days = _SAMPLE_DAYS
    return _cost_until(series, moved(series.first, days * DAY + length)) * 366 // days


def _cost_until(series: Series, high: datetime) -> int:
    budget = Budget(_COST_OF_A_TRY)
    for _ in series.slots(series.first, high, budget):
        pass
    return _COST_OF_A_TRY - budget.left


def read_added(series: Series, line: Line, text: str, zones: Zones) -> Added:
    """Read `text`, one value of an RDATE line, which may be a date, a time or a period."""
    first, _, rest = text.partition("/")
    start = read_moment(line, zones, first)
    if series.timing.all_day:
        return Added(_recurrence_id(series, start))
    if start.is_date:
        return Added(series.recurrence_id_at(datetime.combine(start.wall, series.timing.start.time())))
    if not rest:
        return Added(_recurrence_id(series, start))
    length = (
        read_length(rest) if "P" in rest.upper() else length_between(start, read_moment(line, zones, rest))
    )
    return Added(_recurrence_id(series, start), timing_of(start, length).length)


def recurrence_ids_named(series: Series, moment: Moment, budget: Budget) -> list[datetime]:
    """Return the recurrence ids that an EXDATE means. A date means all on that day in the series' zone."""
    if series.timing.all_day:
        days = [series.recurrence_id_at(day) for day in _days_meant(series, moment)]
        return [next((day for day in days if len(days) > 1 and series.has(day, budget)), days[0])]
    if not moment.is_date:
        return [_recurrence_id(series, moment)]
    usual = series.recurrence_id_at(datetime.combine(moment.wall, series.timing.start.time()))
    if not series.added and all(read_rule(each.rule).once_a_day for each in series.repeats):
        return [usual]
    low, high = series.recurrence_id_at(moment.wall), series.recurrence_id_at(moment.wall + DAY) - SECOND
    return [recurrence_id for recurrence_id, _ in series.slots(low, high, budget)] or [usual]


def overridden_recurrence_id(series: Series, moment: Moment, budget: Budget) -> datetime:
    """Return the instance that a RECURRENCE-ID means. Some programs write midnight for that day's."""
    recurrence_id = recurrence_ids_named(series, moment, budget)[0]
    if (
        moment.is_date
        or series.timing.all_day
        or moment.wall.time() != time()
        or series.has(recurrence_id, budget)
    ):
        return recurrence_id
    that_day = recurrence_ids_named(series, Moment(moment.wall, is_date=True), budget)[0]
    return that_day if series.has(that_day, budget) else recurrence_id


def _recurrence_id(series: Series, moment: Moment) -> datetime:
    if series.timing.all_day:
        return series.recurrence_id_at(_days_meant(series, moment)[0])
    return moment.utc if moment.zone and series.timing.zone else series.recurrence_id_at(moment.wall)


def _days_meant(series: Series, moment: Moment) -> list[datetime]:
    """Return the days that a time may mean in an all-day series, the likelier first."""
    if series.midnights and moment.zone and moment.wall.time() != time():
        return [datetime.combine(moment.utc.astimezone(clock(series.midnights)), time())]
    return days_meant(moment)
