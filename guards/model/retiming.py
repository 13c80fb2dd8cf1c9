"""Records which parts of a new time the request gave, so that the move can be applied to another time.

That is needed when a plan is rebuilt because its event has changed, and when a whole series is moved by way
of an occurrence that was moved before. "An hour later" and "to 3pm" then count from a different start.
"""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

from guards.model.events import When
from guards.model.i18n import say
from guards.model.results import Blocked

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

    def of(self, moment: datetime | date, zone: tzinfo) -> datetime | date:
        """Return `moment`, shifted. Raises Blocked if the clocks skip or repeat that time on the new day."""
        if not (self.days and isinstance(moment, datetime)):
            return moment + self.roughly
        local = moment.astimezone(zone) + timedelta(days=self.days)
        if local.utcoffset() != local.replace(fold=1).utcoffset():
            raise _no_longer_fits()
        return local.astimezone(UTC) + self.exact


@dataclass(frozen=True)
class Retiming:
    """How a request gave an event's new start and end."""

    was: When  # the event's time when the request was read
    start: StartSaid
    end: EndSaid
    shift: Shift = Shift()
    stretch: timedelta = timedelta()
    clock_zone: str = ""  # the zone of a start that is a clock time, where it names one

    def applied(self, asked: When, now: When, zone: tzinfo) -> When:
        """Return the new time of an event that is at `now`, given that the request moved `was` to `asked`.

        Raises Blocked if the move makes no sense from there.
        """
        if now == self.was:
            return asked
        if now.all_day != self.was.all_day:
            if self.start not in ("weekday", "moment") or self.stretch:
                raise _no_longer_fits()
            return asked
        start = self._start(asked, now, zone)
        if self.end == "stretch":
            end = start + now.length + self.stretch
        elif self.end == "length":
            end = start + asked.length
        elif self.end == "clock":
            end = Shift(days_between(asked.start, start, zone)).of(asked.end, zone)
        else:
            end = asked.end
        if end <= start and (self.end != "stretch" or self.stretch):
            raise _no_longer_fits()
        return When(start, end)

    def _start(self, asked: When, now: When, zone: tzinfo) -> datetime | date:
        if self.start == "shift":
            return self.shift.of(now.start, zone)
        if self.start == "clock":
            clock = ZoneInfo(self.clock_zone) if self.clock_zone else zone
            return Shift(days_between(self.was.start, now.start, zone)).of(asked.start, clock)
        if self.start == "day":
            return Shift(days_between(now.start, asked.start, zone)).of(now.start, zone)
        if self.start == "week":
            return Shift(7 * weeks_between(now.start, asked.start, zone)).of(now.start, zone)
        return asked.start


def day_of(moment: datetime | date, zone: tzinfo) -> date:
    return moment.astimezone(zone).date() if isinstance(moment, datetime) else moment


def days_between(first: datetime | date, second: datetime | date, zone: tzinfo) -> int:
    return (day_of(second, zone) - day_of(first, zone)).days


def weeks_between(first: datetime | date, second: datetime | date, zone: tzinfo) -> int:
    """Count the weeks from that of `first` to that of `second`. Weeks begin on Monday."""
    return (days_between(first, second, zone) + day_of(first, zone).weekday()) // 7


def _no_longer_fits() -> Blocked:
    return Blocked("changed_since", say("The event's time has changed, and that move no longer fits it."))
