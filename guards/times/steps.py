"""The ways in which a phrase finds days from other days, its base. `stepping` carries them out."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

# A number is a weekday, with Monday as 0. A break is the run of days off around a holiday.
Unit = Literal["day", "workday", "week", "workweek", "weekend", "month", "quarter", "break"] | int
Portion = Literal["start", "middle", "end", "first half", "second half", "rest", "earlier", "later"]


def outright(portion: Portion) -> Portion:
    """Return what "earlier" and "later" mean in a time that is not under way."""
    return "start" if portion == "earlier" else "end" if portion == "later" else portion


@dataclass(frozen=True)
class Amount:
    """A length of time, in the units that were said. "A few days" is `rough`."""

    months: int = 0
    days: int = 0
    workdays: int = 0
    exact: timedelta = timedelta()
    rough: bool = False
    in_weeks: bool = False  # its days were said as weeks

    @property
    def roughly(self) -> timedelta:
        """The whole length, taking a day as 24 hours and a month as 30 days."""
        return timedelta(days=30 * self.months + self.days + self.workdays) + self.exact

    def __mul__(self, sign: int) -> "Amount":
        counts = sign * self.months, sign * self.days, sign * self.workdays
        return Amount(*counts, sign * self.exact, self.rough, self.in_weeks)


@dataclass(frozen=True)
class Offset:
    """The day that lies an amount after the base or, if that is negative, before: "a week from Tuesday"."""

    amount: Amount


@dataclass(frozen=True)
class Stretch:
    """The days from the base on or, for a negative amount, up to it: "the next 3 days".

    With `or_offset`, words that set a time may also mean one day: "book it for two days after Easter".
    """

    amount: Amount
    with_base: bool = True
    or_offset: bool = False


@dataclass(frozen=True)
class Beside:
    """The `nth` unit after the base or, if that is negative, before it: "the Friday after Christmas"."""

    unit: Unit
    nth: int


@dataclass(frozen=True)
class Nth:
    """`count` units inside the base, from the `nth`. A negative one counts from the end.

    A week belongs where its Thursday is, as in ISO 8601, or with `from_monday` where its Monday is.
    """

    unit: Unit
    nth: int
    count: int = 1
    from_monday: bool = False


@dataclass(frozen=True)
class Around:
    """The unit that the base lies in: "the week of 18 January"."""

    unit: Unit


@dataclass(frozen=True)
class Slice:
    """A portion of the base. Where the words name the base's unit, as 月底 does, that is `of`."""

    portion: Portion
    of: str | None = None


@dataclass(frozen=True)
class Flank:
    """前三天 or 后两周: the first or last days of a period, but the days before or after a single day."""

    days: int  # negative for 前


@dataclass(frozen=True)
class Either:
    """Steps between which the words do not decide."""

    steps: tuple["Step", ...]


Step = Offset | Stretch | Beside | Nth | Around | Slice | Flank | Either
