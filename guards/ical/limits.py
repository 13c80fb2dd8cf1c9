"""Limits on the size of an object and on the work that it may cause.

They are needed because anyone who can send an invitation can put an object in a calendar.
"""

from datetime import UTC, datetime, timedelta
from typing import Literal

MAX_BYTES = 8_000_000
MAX_LINES = 80_000
MAX_DEPTH = 8
MAX_EVENTS = 3_000
MAX_DATES = 5_000
MAX_RULES = 8
MAX_RANGES = 100
MAX_ZONES = 8

DAY = timedelta(days=1)
SECOND = timedelta(seconds=1)
# The earliest and latest times. Both are far enough from the ends of `datetime` to convert to any zone.
DAWN = datetime(2, 1, 1, tzinfo=UTC)
FOREVER = datetime(9999, 1, 1, tzinfo=UTC)

Reason = Literal[
    "not_icalendar",
    "truncated",
    "too_large",
    "several_events",
    "bad_time",
    "unknown_zone",
    "bad_rule",
    "costly_rule",
]


class InvalidObject(Exception):
    """An object cannot be parsed, or costs too much to expand."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


class Budget:
    """An allowance of work. Overspending it raises InvalidObject.

    It counts steps of a few microseconds, not time, so that every machine accepts the same objects.
    """

    def __init__(self, steps: int = 200_000) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise InvalidObject("costly_rule")


def moved(moment: datetime, by: timedelta = timedelta()) -> datetime:
    """Return `moment + by`, clamped between DAWN and FOREVER so that it cannot overflow."""
    try:
        result = moment + by
    except OverflowError:
        result = datetime.max if by.days >= 0 else datetime.min
    if DAWN.year <= result.year < FOREVER.year:
        return result
    return (DAWN if result.year < DAWN.year else FOREVER).replace(tzinfo=moment.tzinfo)
