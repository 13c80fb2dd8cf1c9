"""What the words of a phrase say, before they are turned into dates, and helpers for the grammars."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

MAX_LENGTH = 200
YEARS = range(1900, 2201)

Part = Literal["before dawn", "morning", "lunchtime", "afternoon", "dusk", "evening", "late night"]
Fault = Literal["words", "impossible", "year", "backwards"]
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
    style: Literal["24h", "am", "pm", "open", "bare", "midnight"] = "open"


@dataclass(frozen=True)
class Phrase:
    """The parts of a day and time that some words give. A part that they do not give is None.

    `years`, `months`, `weeks` and `days` count from today.
    """

    year: int | None = None
    month: int | None = None
    day: int | None = None
    swappable: bool | None = None  # 03/04
    lunar: bool | None = None  # 农历 or 公历, for the calendar that `month` and `day` are in
    sounds_lunar: Literal["maybe", "surely"] | None = None  # 八月十五, 正月初八
    years: int | None = None
    months: int | None = None
    weeks: int | None = None
    days: int | None = None
    months_on: int | None = None  # "in 2 months" is a day, where "next month" is a month
    stretch: int | None = None  # "the next 3 days"; negative for past days
    weekday: int | None = None
    weekend: bool | None = None
    which: str | None = None  # English "this", "coming", "next" or "last" before a weekday
    part: Part | None = None
    clock: Clock | None = None
    from_now: timedelta | None = None
    offset: timedelta | None = None
    zones: tuple[str, ...] | None = None
    doubt: Doubt | None = None  # one that the words raise whatever the date, as "around" does

    @property
    def said(self) -> set[str]:
        """The names of the parts that are given."""
        return {name for name, value in vars(self).items() if value is not None}

    @property
    def dated(self) -> bool:
        """Whether it says anything about the day."""
        return bool(self.said - {"part", "clock", "offset", "zones", "doubt"})

    def __add__(self, other: "Phrase") -> "Phrase":
        """Merge two phrases. A part that both give raises InvalidPhrase, so that no word is ignored."""
        if self.said & other.said:
            raise InvalidPhrase
        return replace(self, **{name: getattr(other, name) for name in other.said})


@dataclass(frozen=True)
class Until:
    """The end of a range. With `near`, an hour that may be am or pm is the one closer to the start."""

    phrase: Phrase
    near: bool


Meaning = Phrase | Callable[[re.Match[str]], Phrase]
Rule = tuple[re.Pattern[str], Meaning]


def rule(pattern: str, meaning: Meaning) -> Rule:
    """Compile a grammar rule. It never matches up to the middle of a Latin word or a number."""
    return re.compile(rf"(?:{pattern})(?!(?<=[a-z])[a-z]|(?<=\d)\d)", re.ASCII), meaning


def counted(amount: float, unit: str) -> Phrase:
    """Return the phrase for `amount` minutes, hours, days, weeks, months or years from now."""
    if unit in ("minute", "hour"):
        return Phrase(from_now=timedelta(minutes=amount * (60 if unit == "hour" else 1)))
    if amount != int(amount):
        raise InvalidPhrase
    if unit in ("day", "week"):
        return Phrase(days=int(amount) * (7 if unit == "week" else 1))
    return Phrase(months_on=int(amount) * (12 if unit == "year" else 1))
