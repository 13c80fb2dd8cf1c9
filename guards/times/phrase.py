"""What the words of a phrase say, before they are turned into dates, and helpers for the grammars."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from re import Match
from typing import Literal

from guards.times.steps import Portion, Step

MAX_LENGTH = 200
YEARS = range(1900, 2201)
# The fields of a Phrase that say nothing about its day.
OF_THE_TIME = {
    *("part", "portion", "clock", "later_by", "offset", "zones"),
    *("doubt", "bound", "in_day", "loose", "margin"),
}

Part = Literal[
    "before dawn",
    "dawn",
    "breakfast",
    "morning",
    "lunchtime",
    "afternoon",
    "after lunch",
    "dusk",
    "dinnertime",
    "after dinner",
    "evening",
    "late night",
    "am",
    "pm",
    "daytime",
    "before work",
    "at work",
    "after work",
]
# A rough time reaches to either side, through its hour (3点多), or through the next too (三四点).
Margin = Literal["around", "its hour", "two hours"]
Bound = Literal["after", "onwards", "since", "before", "by"]
# With "words" the grammar does not know the words. With "vague" it does, but they name no one time.
Fault = Literal["words", "vague", "impossible", "year", "backwards", "future"]
Doubt = Literal[
    "offset",
    "contradiction",
    "order",
    "zone",
    "skipped",
    "hour",
    "day",
    "repeated",
    "rough",
    "range",
    "lunar",
    "reference",
    "region",
    "unpublished",
]


class InvalidPhrase(Exception):
    """A text has no reading as a day or a time. `fault` says why."""

    def __init__(self, fault: Fault = "words") -> None:
        super().__init__(fault)
        self.fault = fault


@dataclass(frozen=True)
class Clock:
    """A clock time as it was written. `minute` is negative in "quarter to four".

    An `open` hour may be am or pm. A `bare` number may not be a time at all.
    """

    hour: int
    minute: int = 0
    second: int = 0
    style: Literal["24h", "am", "pm", "open", "bare", "midnight", "present"] = "open"


PRESENT = Clock(0, style="present")  # the time that it is now, on another day


@dataclass(frozen=True)
class Derived:
    """Days that are found from other days: "the first Friday" of "next month"."""

    step: Step
    base: "Phrase"


@dataclass(frozen=True)
class Phrase:
    """The parts of a day and time that some words give. A part that they do not give is None.

    `years`, `months`, `weeks` and `days` count from today.
    """

    year: int | None = None
    month: int | None = None  # negative for a lunar leap month
    day: int | None = None
    swappable: str | None = None  # 03/04; its separator
    # 15/03; its separator, and whether the day is first. That settles a range's other date, if written alike.
    notation: tuple[str, bool] | None = None
    lunar: bool | None = None  # 农历 or 公历, for the calendar that `month` and `day` are in
    sounds_lunar: Literal["maybe", "surely"] | None = None  # 八月十五, 正月初八
    named: str | None = None  # Christmas, 中秋
    turn: Literal["next", "last"] | None = None  # before a month or a named day
    years: int | None = None
    months: int | None = None
    weeks: int | None = None
    days: int | None = None
    rolling: bool | None = None  # "the month" is the next one, once what is sought in it has passed
    anchored: Literal["surely", "maybe"] | None = None  # the day of the event, or of a range's start
    derived: Derived | None = None
    weekday: int | None = None
    weekend: bool | None = None
    which: str | None = None  # English "this", "coming", "next", "past" or "last" before a weekday
    part: Part | None = None
    portion: Portion | None = None  # of the part, or of the day
    clock: Clock | None = None
    later_by: timedelta | None = None  # "an hour before noon"
    from_now: timedelta | None = None
    offset: timedelta | None = None
    zones: tuple[str, ...] | None = None
    bound: Bound | None = None
    in_day: bool | None = None  # the bound stays within the day: "Friday before 3pm"
    loose: bool | None = None  # "sometime"
    margin: Margin | None = None  # how far a rough time reaches
    doubt: Doubt | None = None  # one that the words raise whatever the date

    @property
    def said(self) -> set[str]:
        """The names of the parts that are given."""
        return {name for name, value in vars(self).items() if value is not None}

    @property
    def dated(self) -> bool:
        """Whether it says anything about the day."""
        return bool(self.said - OF_THE_TIME)

    @property
    def root(self) -> "Phrase":
        """The phrase that its days are counted from in the end."""
        return self.derived.base.root if self.derived else self

    def only(self, names: set[str]) -> "Phrase":
        return Phrase(**{name: getattr(self, name) for name in names & self.said})

    def with_root(self, root: "Phrase") -> "Phrase":
        if self.derived:
            return replace(self, derived=Derived(self.derived.step, self.derived.base.with_root(root)))
        return root

    def then(self, step: Step) -> "Phrase":
        """Return the phrase for the days that `step` finds from these."""
        return Phrase(derived=Derived(step, self))

    def __add__(self, other: "Phrase") -> "Phrase":
        """Merge two phrases. A part that both give raises InvalidPhrase, so that no word is ignored."""
        said = other.said
        if self.said & said:
            raise InvalidPhrase
        return replace(self, **{name: getattr(other, name) for name in said})


TODAY = Phrase(days=0)
AROUND = Phrase(margin="around")
ITS_DAY = Phrase(anchored="surely")
THE: dict[str, Phrase] = {
    "week": Phrase(weeks=0, rolling=True),
    "month": Phrase(months=0, rolling=True),
    "year": Phrase(years=0, rolling=True),
}


@dataclass(frozen=True)
class Operator:
    """Words that need other words to work on: "end of" takes those on its right, and 底 those on its left.

    Without such words it works on `default`, or is read as the pieces of `otherwise`.
    """

    step: Step | Bound
    takes: Literal["left", "right"] = "right"
    default: Phrase | None = None
    otherwise: tuple["Piece", ...] = ()
    dated = True


@dataclass(frozen=True)
class Until:
    """The end of a range. With `near`, an hour that may be am or pm is the one closer to the start.

    An `adjoining` end follows "and", which makes a range only of days that follow each other.
    """

    phrase: Phrase
    near: bool
    adjoining: bool = False


Piece = Phrase | Operator
Meaning = Piece | Callable[[Match[str]], Piece]
Rule = tuple[str, Meaning]


def vague(_: Match[str]) -> Phrase:
    """The meaning of words such as "soon", which name no time."""
    raise InvalidPhrase("vague")
