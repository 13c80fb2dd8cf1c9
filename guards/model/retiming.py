"""Records which parts of a new time the request gave, so that the move can be applied to another time.

That is needed when a plan is rebuilt because its event has changed, and when a whole series is moved by way
of an occurrence that was moved before. "An hour later" and "to 3pm" then count from a different start.
"""

from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import Literal

from guards.model.events import When

StartSaid = Literal[
    "shift",  # "an hour later"; a shift of nothing leaves the start alone
    "clock",  # "3pm", on the event's day
    "day",  # "same time tomorrow"
    "week",  # "same time next week", on the event's weekday
    "weekday",  # "Wednesday 3pm", which is also a series' new weekday
    "moment",  # a date, with its time unless the event lasts all day
]
EndSaid = Literal[
    "stretch",  # "30 minutes longer"; a stretch of nothing keeps the length
    "length",
    "clock",  # "5pm", on the start's day
    "moment",
]


@dataclass(frozen=True)
class Shift:
    """An offset in time. `days` keeps the clock time when the clocks change, and `exact` is elapsed time."""

    days: int = 0
    exact: timedelta = timedelta()

    @property
    def roughly(self) -> timedelta:
        """The whole offset, taking a day as 24 hours."""
        return timedelta(days=self.days) + self.exact


@dataclass(frozen=True)
class Retiming:
    """How a request gave an event's new start and end."""

    was: When  # the event's time when the request was read
    start: StartSaid
    end: EndSaid
    shift: Shift = Shift()
    stretch: timedelta = timedelta()
    clock_zone: str = ""  # the zone of a start that is a clock time, where it names one


def day_of(moment: datetime | date, zone: tzinfo) -> date:
    return moment.astimezone(zone).date() if isinstance(moment, datetime) else moment


def days_between(first: datetime | date, second: datetime | date, zone: tzinfo) -> int:
    return (day_of(second, zone) - day_of(first, zone)).days


def weeks_between(first: datetime | date, second: datetime | date, zone: tzinfo) -> int:
    """Count the weeks from that of `first` to that of `second`. Weeks begin on Monday."""
    return (days_between(first, second, zone) + day_of(first, zone).weekday()) // 7
