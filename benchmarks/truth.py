"""What a calendar holds according to recurring-ical-events, which the product does not use."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from benchmarks.stdio import Json

ZONE = ZoneInfo("Europe/Berlin")
_START = re.compile(rb"BEGIN:VEVENT.*?\nDTSTART[^:]*:(\d{8})", re.DOTALL)
_LONGEST = timedelta(days=5)


@dataclass(frozen=True)
class Query:
    start: datetime
    end: datetime
    word: str = ""


def week(number: int) -> Query:
    start = datetime(2031, 3, 3, tzinfo=ZONE) + timedelta(weeks=number)
    return Query(start, start + timedelta(weeks=1))


def search(number: int) -> Query:
    words = ("Dentist", "看牙医", "Retrospective", "评审", "Yoga")  # each is found only in titles
    return Query(datetime(2031, 1, 1, tzinfo=ZONE), datetime(2032, 1, 1, tzinfo=ZONE), words[number % 5])


def check(listed: Sequence[Json], objects: Iterable[bytes], query: Query) -> None:
    found = Counter((event["title"], *_listed_times(event)) for event in listed)
    expected = Counter(
        (str(event["SUMMARY"]), _instant(event.start), _instant(event.end))
        for data in objects
        if _may_match(data, query)
        for event in _expander(data).between(query.start, query.end)
    )
    if found != expected or not expected:
        raise SystemExit(f"Wrong answer to {query}: lacks {expected - found}, adds {found - expected}")


def _may_match(data: bytes, query: Query) -> bool:
    """Parsing every object would take longer than the benchmark."""
    start = _START.search(data)
    assert start
    first = _instant(date.fromisoformat(start[1].decode()))
    recurs = b"RRULE" in data[start.start() :]
    near = first < query.end + _LONGEST and (recurs or first > query.start - _LONGEST)
    return near and query.word.encode() in data


@cache
def _expander(data: bytes) -> Any:
    return recurring_ical_events.of(icalendar.Calendar.from_ical(data))


def _listed_times(event: Json) -> tuple[datetime, datetime]:
    if event.get("all_day"):
        last = date.fromisoformat(event["end"])
        return _instant(date.fromisoformat(event["start"])), _instant(last + timedelta(days=1))
    return _instant(datetime.fromisoformat(event["start"])), _instant(datetime.fromisoformat(event["end"]))


def _instant(moment: date) -> datetime:
    timed = moment if isinstance(moment, datetime) else datetime.combine(moment, time(), ZONE)
    return timed.astimezone(UTC)
