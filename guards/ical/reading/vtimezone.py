"""Builds a tzinfo from one object's VTIMEZONE (RFC 5545, 3.6.5)."""

from bisect import bisect_right
from calendar import isleap
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import islice

from guards.ical.limits import DAY, FOREVER, Budget, InvalidObject, moved
from guards.ical.reading.recurrence import instances
from guards.ical.syntax.lines import Component
from guards.ical.syntax.rules import Rule, read_rule
from guards.ical.syntax.values import Stamp, read_offset, read_stamp

_MAX_DEFINITION = 20_000
_MAX_RULES = 40
_MAX_RULES_AT_ONCE = 6
_FIELDS = ("TZOFFSETFROM", "TZOFFSETTO", "DTSTART", "RDATE", "RRULE")
# There are fourteen kinds of year, and a yearly rule falls alike in all years of a kind.
_YEAR_OF_KIND = {(date(year, 1, 1).weekday(), isleap(year)): year for year in range(2001, 2029)}

Change = tuple[datetime, timedelta]  # from this naive UTC time on, this offset


def definition(vtimezone: Component) -> str:
    """Serialize all that `vtimezone` says about offsets, one line for each observance, for DefinedZone."""
    observances = vtimezone.components("STANDARD") + vtimezone.components("DAYLIGHT")
    return "".join(
        "|".join(",".join(line.value.strip() for line in each.lines(name)) for name in _FIELDS) + "\n"
        for each in observances
    )


@dataclass(frozen=True, slots=True)
class _Yearly:
    """An observance that recurs every year from `start` to `last`."""

    rule: Rule
    start: datetime
    last: datetime
    before: timedelta
    after: timedelta

    def changes(self, first_year: int, last_year: int) -> list[Change]:
        changes = []
        for year in range(max(first_year, self.start.year), min(last_year, self.last.year) + 1):
            like = _YEAR_OF_KIND[date(year, 1, 1).weekday(), isleap(year)]
            onsets = (each.replace(year=year) for each in _onsets(str(self.rule), self.start, like))
            changes += [
                (each - self.before, self.after) for each in onsets if self.start <= each <= self.last
            ]
        return changes


@lru_cache(maxsize=2048)
def _onsets(text: str, start: datetime, year: int) -> tuple[datetime, ...]:
    """Return the rule's onset in `year`, if it has one. Raises InvalidObject if it has several."""
    first, last = datetime(year, 1, 1), datetime(year, 12, 31, 23, 59, 59)
    onsets = tuple(islice(instances(read_rule(text), start.replace(year=2000), first, last, Budget(120)), 2))
    if len(onsets) > 1:
        raise InvalidObject("unknown_zone")
    return onsets


def _yearly(text: str, start: datetime, before: timedelta, after: timedelta) -> _Yearly:
    rule = read_rule(text)
    if rule.frequency != "YEARLY" or rule.interval != 1 or rule.rescaled:
        raise InvalidObject("unknown_zone")
    last = FOREVER.replace(tzinfo=None)
    if rule.until:
        # A day's grace, because programs differ on whether UNTIL is in UTC.
        last = moved(rule.until.wall, DAY)
    elif rule.count:
        last = datetime(min(start.year + rule.count - 1, last.year - 1), 12, 31)
    _onsets(str(rule), start, 2001)
    return _Yearly(rule, start, last, before, after)


def _utc(stamp: Stamp, before: timedelta) -> datetime:
    return stamp.wall - (before if stamp.offset is None else stamp.offset)


class DefinedZone(tzinfo):
    """A tzinfo made from the text that `definition` returns.

    dateutil's own VTIMEZONE reader is not used: it expands any rule without a limit, and from 1601 on where
    Outlook wrote it.
    """

    def __init__(self, text: str) -> None:
        observances = [line.split("|") for line in text.splitlines()]
        if not observances or len(text) > _MAX_DEFINITION or any(len(o) != len(_FIELDS) for o in observances):
            raise InvalidObject("unknown_zone")
        if sum(1 for *_, rule in observances if rule) > _MAX_RULES:
            raise InvalidObject("unknown_zone")
        self._rules: list[_Yearly] = []
        dated = []
        for offset_from, offset_to, start, dates, rule in observances:
            before, after = read_offset(offset_from or offset_to), read_offset(offset_to)
            stamps = [read_stamp(each) for each in (start or "16010101", *filter(None, dates.split(",")))]
            dated += [(_utc(stamp, before), after, before) for stamp in stamps]
            if rule:
                self._rules.append(_yearly(rule, stamps[0].wall, before, after))
        for each in self._rules:
            if sum(other.start <= each.start <= other.last for other in self._rules) > _MAX_RULES_AT_ONCE:
                raise InvalidObject("unknown_zone")
        ends = [change for each in self._rules for change in each.changes(each.last.year - 1, each.last.year)]
        self._dated = sorted([(datetime.min, min(dated)[2]), *(change[:2] for change in dated), *ends])
        self._around = lru_cache(maxsize=64)(self._ruled)

    def _ruled(self, year: int) -> list[Change]:
        active = (each for each in self._rules if each.start.year - 1 <= year <= each.last.year + 1)
        ruled = [change for each in active for change in each.changes(year - 1, year + 1)]
        return sorted([self._dated[0], *ruled])

    def _offset(self, utc: datetime) -> timedelta:
        probe = (utc, timedelta.max)
        return max(each[bisect_right(each, probe) - 1] for each in (self._dated, self._around(utc.year)))[1]

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        if moment is None:
            return None
        wall = moment.replace(tzinfo=None)
        before, after = self._offset(wall - DAY), self._offset(wall + DAY)
        if before == after:
            return before
        fitting = [offset for offset in (before, after) if self._offset(wall - offset) == offset]
        return fitting[0] if len(fitting) == 1 else (before, after)[moment.fold]

    def fromutc(self, moment: datetime) -> datetime:
        offset = self._offset(moment.replace(tzinfo=None))
        local = moment + offset
        return local if self.utcoffset(local) == offset else local.replace(fold=1)

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> None:
        return None
