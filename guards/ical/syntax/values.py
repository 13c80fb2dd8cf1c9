"""Parses and writes dates, times, offsets and durations. Mistakes with an obvious intent are accepted."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from guards.ical.limits import InvalidObject, moved

_STAMP = re.compile(
    r"(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d):?(\d\d)(?::?(\d\d)(?:\.\d+)?)?)?(Z|[+-]\d\d:?\d\d)?", re.ASCII
)
_OFFSET = re.compile(r"([+-])(\d\d?)(?:[:.]?([0-5]\d)(?::?([0-5]\d))?)?", re.ASCII)
_FRACTION = r"(?:\.\d{1,9})?"
# Matches a duration whose T has been removed. Some programs write zero years and months, or "P-".
_DURATION = re.compile(
    r"(?:\+?P|(-P|P-))(?=\d)(?:0+Y)?(?:0+M)?(?:(\d{1,5})W)?(?:(\d{1,6})D)?"
    rf"(?:(\d{{1,7}}{_FRACTION})H)?(?:(\d{{1,9}}{_FRACTION})M)?(?:(\d{{1,10}}{_FRACTION})S)?",
    re.ASCII,
)
_MAY_BE_MONTHS = re.compile(r"P-?(?:0+Y)?0*[1-9][\d.]*M(?!\d+S)", re.ASCII)


@dataclass(frozen=True, slots=True)
class Stamp:
    """A DATE or DATE-TIME value, without its TZID."""

    wall: datetime  # naive
    is_date: bool
    offset: timedelta | None  # what a closing Z or +08:00 says


@dataclass(frozen=True, slots=True)
class Length:
    """A duration in seconds: `nominal` on the wall clock, like days, then `exact` (RFC 5545, 3.3.6)."""

    nominal: int = 0
    exact: int = 0

    @property
    def roughly(self) -> timedelta:
        """Both parts together, ignoring any change of the clocks."""
        return timedelta(seconds=self.nominal + self.exact)


def read_stamp(text: str) -> Stamp:
    """Parse a DATE or DATE-TIME, also in ISO 8601's extended form. Raises InvalidObject."""
    match = _STAMP.fullmatch(text.strip().upper())
    if not match:
        raise InvalidObject("bad_time")
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
    try:
        wall = moved(datetime(year, month, day, 0 if hour == 24 else hour, minute, second - (second == 60)))
    except ValueError:
        raise InvalidObject("bad_time") from None
    if match[4] is None:
        return Stamp(wall, True, None)
    offset = timedelta() if match[7] == "Z" else read_offset(match[7]) if match[7] else None
    return Stamp(moved(wall, timedelta(days=1)) if hour == 24 else wall, False, offset)


def write_stamp(wall: datetime, *, is_date: bool = False) -> str:
    day = f"{wall.year:04}{wall:%m%d}"
    return day if is_date else f"{day}T{wall:%H%M%S}"


def read_offset(text: str) -> timedelta:
    match = _OFFSET.fullmatch(text.strip())
    if not match or int(match[2]) > 23:
        raise InvalidObject("unknown_zone")
    offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0), seconds=int(match[4] or 0))
    return -offset if match[1] == "-" else offset


def write_offset(offset: timedelta) -> str:
    minutes, seconds = divmod(abs(int(offset.total_seconds())), 60)
    sign = "-" if offset.days < 0 else "+"
    return f"{sign}{minutes // 60:02}{minutes % 60:02}" + (f"{seconds:02}" if seconds else "")


def read_length(text: str) -> Length:
    """Parse a DURATION, even with its T missing or misplaced. Raises InvalidObject.

    P30M is refused, because it could be months or minutes. icalendar's vDuration is not used, because it
    treats PT24H and P1D as the same.
    """
    text = "".join(text.upper().split())
    match = _DURATION.fullmatch(text.replace("T", ""))
    if not match or _MAY_BE_MONTHS.search(text):
        raise InvalidObject("bad_time")
    weeks, days, hours, minutes, seconds = (float(part or 0) for part in match.groups()[1:])
    sign = -1 if match[1] else 1
    return Length(sign * int(weeks * 7 + days) * 86400, sign * round(hours * 3600 + minutes * 60 + seconds))


def write_length(length: Length) -> str:
    sign = "-" if length.nominal + length.exact < 0 else ""
    days, rest = divmod(abs(length.nominal), 86400)
    minutes, seconds = divmod(rest + abs(length.exact), 60)
    hours, minutes = divmod(minutes, 60)
    clock = f"{hours}H" if hours else ""
    clock += f"{minutes}M" if minutes or (hours and seconds) else ""
    clock += f"{seconds}S" if seconds or not (days or clock) else ""
    return f"{sign}P" + (f"{days}D" if days else "") + (f"T{clock}" if clock else "")
