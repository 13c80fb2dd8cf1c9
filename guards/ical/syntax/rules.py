"""Parses and validates a recurrence rule (RFC 5545, 3.3.10)."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from math import prod

from guards.ical.limits import InvalidObject
from guards.ical.syntax.timetable import Timetable
from guards.ical.syntax.values import Stamp, read_stamp

WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
SECONDS = {"SECONDLY": 1, "MINUTELY": 60, "HOURLY": 3600, "DAILY": 86400, "WEEKLY": 604800}
MONTHS = {"MONTHLY": 1, "YEARLY": 12}
CLOCK_PARTS = ("BYHOUR", "BYMINUTE", "BYSECOND")
DAY_PARTS = ("BYDAY", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYMONTH")
_RANGES = {
    "BYSECOND": (0, 59),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYMONTH": (1, 12),
    "BYSETPOS": (-366, 366),
    "COUNT": (1, 2**31),
    "INTERVAL": (1, 2**31),
}
KNOWN_PARTS = {"FREQ", "UNTIL", "BYDAY", "WKST", *_RANGES}
_SCALE_PARTS = {"RSCALE": ("GREGORIAN", "CHINESE"), "SKIP": ("OMIT", "BACKWARD", "FORWARD")}  # RFC 7529
# What some Chinese calendar services write in place of RSCALE=CHINESE.
_UNOFFICIAL = {"LUNAR_YEARLY": "YEARLY", "LUNAR_YEAR": "YEARLY", "LUNAR_MONTHLY": "MONTHLY"}
_LEAP_MONTH = re.compile(r"(0?[1-9]|1[0-2])L")
_PARTS_OF_A_DATE = {"BYMONTH", "BYMONTHDAY", "COUNT", "INTERVAL"}
_NUMBER = re.compile(r"[+-]?[0-9]{1,10}")
_DAY = re.compile(rf"([+-]?[0-9]{{1,2}})?({'|'.join(WEEKDAYS)})")
_DAY_NAME = re.compile(r"(?:MON|TUES?|WED(?:NES)?|THU(?:RS?)?|FRI|SAT(?:UR)?|SUN)(?:DAY)?")
_MAX_LENGTH = 4_000


@dataclass(frozen=True, slots=True)
class Rule:
    """A valid RRULE value. `str()` writes it out."""

    parts: dict[str, str]  # as written, in order, with obvious mistakes corrected
    numbers: dict[str, tuple[int, ...]]  # in BYMONTH, a leap month is negative
    days: tuple[tuple[int, int], ...]  # BYDAY, as pairs of ordinal (0 for every one) and weekday
    until: Stamp | None

    def __str__(self) -> str:
        return ";".join(f"{name}={value}" for name, value in self.parts.items())

    @property
    def frequency(self) -> str:
        return _UNOFFICIAL.get(self.parts["FREQ"], self.parts["FREQ"])

    @property
    def unofficial(self) -> bool:
        """Whether FREQ is one of the non-standard lunar frequencies."""
        return self.parts["FREQ"] in _UNOFFICIAL

    @property
    def lunar(self) -> bool:
        return self.unofficial or self.parts.get("RSCALE") == "CHINESE"

    @property
    def skip(self) -> str:
        """RFC 7529's SKIP: what replaces a day or month that does not exist.

        An unofficial lunar rule defaults to BACKWARD, since by custom a lunar birthday is then kept earlier.
        """
        return self.parts.get("SKIP", "BACKWARD" if self.unofficial else "OMIT")

    @property
    def rescaled(self) -> bool:
        """Whether RSCALE or SKIP (RFC 7529) changes the days that it gives."""
        return self.lunar or (self.skip != "OMIT" and self.frequency in MONTHS)

    @property
    def interval(self) -> int:
        return self.numbers.get("INTERVAL", (1,))[0]

    @property
    def count(self) -> int | None:
        return self.numbers["COUNT"][0] if "COUNT" in self.numbers else None

    @property
    def week_start(self) -> int:
        return WEEKDAYS.index(self.parts.get("WKST", "MO"))

    @property
    def sub_daily(self) -> bool:
        return SECONDS.get(self.frequency, 86400) < 86400

    @property
    def clock_times(self) -> int:
        """The number of combinations of BYHOUR, BYMINUTE and BYSECOND."""
        return prod(len(self.numbers[name]) for name in CLOCK_PARTS if name in self.numbers)

    @property
    def timetable(self) -> Timetable | None:
        """The times of day of a sub-daily rule with BYHOUR, BYMINUTE or BYSECOND. None for other rules."""
        if not (self.sub_daily and self.has(*CLOCK_PARTS)):
            return None
        parts = tuple(self.numbers.get(name, ()) for name in CLOCK_PARTS)
        return Timetable(SECONDS[self.frequency], self.interval, parts, self.numbers.get("BYSETPOS", ()))

    @property
    def times_a_day(self) -> int:
        """The most instances that it has on one day."""
        if timetable := self.timetable:
            return timetable.most_a_day
        if self.sub_daily:
            return -(-86400 // (SECONDS[self.frequency] * self.interval))
        return min(self.clock_times, len(self.numbers.get("BYSETPOS", ())) or self.clock_times)

    @property
    def once_a_day(self) -> bool:
        """Whether every instance is at the start's time of day."""
        return not self.sub_daily and not self.has(*CLOCK_PARTS)

    def has(self, *names: str) -> bool:
        """Return whether the rule has any of these parts."""
        return any(name in self.parts for name in names)

    def replace(self, **parts: object) -> "Rule":
        """Return a copy with these parts set, or removed where they are None. It is validated again."""
        merged = {**self.parts, **parts}
        return read_rule(";".join(f"{name}={value}" for name, value in merged.items() if value is not None))

    def spelled_out(self, start: datetime) -> "Rule":
        """Return the rule with explicit BY parts for the days that it would take from `start`."""
        if self.lunar or self.has("BYDAY", "BYMONTHDAY", "BYYEARDAY"):
            return self
        if self.frequency == "WEEKLY" or self.has("BYWEEKNO"):
            return self.replace(BYDAY=WEEKDAYS[start.weekday()])
        if self.frequency == "YEARLY" and not self.has("BYMONTH"):
            return self.replace(BYMONTH=start.month, BYMONTHDAY=start.day)
        return self.replace(BYMONTHDAY=start.day) if self.frequency in MONTHS else self

    def pattern(self, start: datetime) -> tuple[object, ...]:
        """Return a value that is equal for two spellings of one rule, ignoring COUNT and UNTIL."""
        rule = self.spelled_out(start)
        lists = {name: values for name, values in rule.numbers.items() if name.startswith("BY")}
        grouped = len(rule.days) > 1 and (rule.interval > 1 or rule.has("BYSETPOS"))
        weeks_matter = rule.has("BYWEEKNO") or (rule.frequency == "WEEKLY" and grouped)
        return (
            rule.frequency,
            rule.interval,
            rule.days,
            sorted(lists.items()),
            weeks_matter and rule.week_start,
            rule.rescaled and (rule.lunar, rule.skip),
        )


@lru_cache(maxsize=512)
def read_rule(text: str) -> Rule:
    """Parse an RRULE value, correcting obvious mistakes. Raises InvalidObject for any other."""
    parts = _parts(text)
    if parts.get("FREQ") not in SECONDS | MONTHS | _UNOFFICIAL or parts.get("WKST", "MO") not in WEEKDAYS:
        raise InvalidObject("bad_rule")
    numbers = {name: _numbers(name, value) for name, value in parts.items() if name in _RANGES}
    try:
        until = read_stamp(parts["UNTIL"]) if "UNTIL" in parts else None
    except InvalidObject:
        raise InvalidObject("bad_rule") from None
    rule = Rule(parts, numbers, _days(parts), until)
    by_date = rule.frequency in MONTHS and not rule.days and numbers.keys() <= _PARTS_OF_A_DATE
    if (rule.rescaled and not by_date) or (min(numbers.get("BYMONTH", (1,))) < 0 and not rule.lunar):
        raise InvalidObject("bad_rule")
    return rule


def _parts(text: str) -> dict[str, str]:
    """Split a rule into its parts. icalendar's vRecur would silently drop a malformed or repeated one."""
    if len(text) > _MAX_LENGTH:
        raise InvalidObject("bad_rule")
    parts: dict[str, str] = {}
    text = "".join(text.upper().replace("\\", "").split()).removeprefix("RRULE:")
    for part in filter(None, text.split(";")):
        name, equals, value = part.partition("=")
        value = ",".join(filter(None, value.split(",")))
        if name in ("BYDAY", "WKST"):
            value = _DAY_NAME.sub(lambda day: day[0][:2], value)
        known = name in KNOWN_PARTS or name.startswith("X-") or value in _SCALE_PARTS.get(name, ())
        if not (known and equals) or parts.get(name, value) != value:
            raise InvalidObject("bad_rule")
        if value:
            parts[name] = value
    if "UNTIL" in parts and parts.get("COUNT") in ("0", "-1"):  # how some programs write "no count"
        del parts["COUNT"]
    return parts


def _numbers(name: str, value: str) -> tuple[int, ...]:
    written = value.split(",") if name.startswith("BY") else [value]
    return tuple(sorted({_number(name, each) for each in written}))


def _number(name: str, text: str) -> int:
    if name == "BYMONTH" and _LEAP_MONTH.fullmatch(text):
        return -int(text[:-1])
    low, high = _RANGES[name]
    if not _NUMBER.fullmatch(text) or not low <= int(text) <= high or (low < 0 and int(text) == 0):
        raise InvalidObject("bad_rule")
    return int(text)


def _days(parts: dict[str, str]) -> tuple[tuple[int, int], ...]:
    most = 53 if parts["FREQ"] == "YEARLY" and "BYMONTH" not in parts else 5
    days = set()
    for each in parts["BYDAY"].split(",") if "BYDAY" in parts else ():
        match = _DAY.fullmatch(each)
        if not match or abs(int(match[1] or 0)) > most:
            raise InvalidObject("bad_rule")
        days.add((int(match[1] or 0), WEEKDAYS.index(match[2])))
    return tuple(sorted(days))
