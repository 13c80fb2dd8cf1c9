"""Finds the days that a phrase may mean."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta

from guards.model.lunar import lunar_months
from guards.times.phrase import YEARS, Doubt, InvalidPhrase, Phrase

Purpose = Literal["read", "match", "plan"]

DAY = timedelta(days=1)
WEEK = timedelta(weeks=1)
_JUST_PASSED = timedelta(days=62)
_LONG_PASSED = timedelta(days=123)


@dataclass(frozen=True)
class Days:
    """`count` consecutive days from `first`."""

    first: date
    count: int = 1

    def each(self) -> list[date]:
        return [self.first + DAY * n for n in range(self.count)]

    def __contains__(self, day: date) -> bool:
        return 0 <= (day - self.first).days < self.count


@dataclass(frozen=True)
class Viewpoint:
    """The dates from which a phrase's days are counted.

    A time without a day falls on `anchor`. For an `ending`, that is the start's day, and "Friday" is counted
    from it too.
    """

    today: date
    anchor: date
    purpose: Purpose
    ending: bool
    ahead: bool = False  # a read that only looks forward, such as a search for free time

    @property
    def origin(self) -> date:
        return self.anchor if self.ending else self.today


def find_days(phrase: Phrase, viewpoint: Viewpoint) -> tuple[list[Days], set[Doubt]]:
    """Return the days that `phrase` may mean, and any doubts about them. Raises InvalidPhrase.

    Where it names the day in two ways that disagree, both days are returned with a "contradiction".
    """
    claims = [claim for claim in (_by_date(phrase, viewpoint), *_by_count(phrase, viewpoint.today)) if claim]
    if not claims:
        return _by_name(phrase, viewpoint), set()
    if phrase.weekend and (len(claims) > 1 or phrase.weeks is None or phrase.weekday is not None):
        raise InvalidPhrase
    narrowest, *others = sorted(claims, key=lambda claim: claim[0].count)
    if narrowest[0].count > 1 and (others or phrase.weekday is not None):
        raise InvalidPhrase
    if phrase.which:
        others.append(_by_name(phrase, viewpoint))
    agreed = [
        days
        for days in narrowest
        if phrase.weekday in (None, days.first.weekday())
        and all(any(days.first in wider for wider in claim) for claim in others)
    ]
    if agreed:
        return agreed, {"order"} if phrase.swappable and len(agreed) > 1 else set()
    rivals = [days for claim in others for days in claim if days.count == 1]
    if phrase.weekday is not None and not rivals:
        rivals = [Days(_weekday_from(days.first - 3 * DAY, phrase.weekday)) for days in narrowest]
    return narrowest + rivals, {"contradiction"}


def _by_count(phrase: Phrase, today: date) -> list[list[Days]]:
    """Return the days given by each part that counts from today, such as "in 3 days" or "next week"."""
    claims = []
    if phrase.days is not None:
        claims.append(Days(today + DAY * phrase.days))
    if phrase.months_on is not None:
        claims.append(Days(today + relativedelta(months=phrase.months_on)))
    if phrase.stretch is not None:
        first = today + DAY * min(phrase.stretch, 0)
        claims.append(Days(first, phrase.stretch if phrase.stretch > 0 else 1 - phrase.stretch))
    if phrase.weeks is not None:
        monday = _monday(today) + WEEK * phrase.weeks
        if phrase.weekday is not None:
            claims.append(Days(monday + DAY * phrase.weekday))
        else:
            claims.append(Days(monday + 5 * DAY, 2) if phrase.weekend else Days(monday, 7))
    return [[days] for days in claims]


def _by_name(phrase: Phrase, viewpoint: Viewpoint) -> list[Days]:
    """Return the days that a weekday or "next weekend" may mean, or the anchor if no day is named."""
    if phrase.weekend:
        if phrase.weekday is not None:
            raise InvalidPhrase
        return [
            Days(day, 2)
            for day in sorted({_weekday_from(viewpoint.today + DAY, 5), _monday(viewpoint.today) + 12 * DAY})
        ]
    if phrase.weekday is None:
        return [Days(viewpoint.anchor)]
    return [Days(day) for day in sorted(_weekdays(phrase.weekday, phrase, viewpoint))]


def _weekdays(weekday: int, phrase: Phrase, viewpoint: Viewpoint) -> set[date]:
    today, which = viewpoint.today, phrase.which
    this_week = _monday(today) + DAY * weekday
    if which == "next":
        soonest = _weekday_from(today + DAY, weekday)
        # Few would call tomorrow "next Monday", though it is in next week.
        return {soonest, soonest + WEEK if soonest == today + DAY else this_week + WEEK}
    if which == "coming":
        return {_weekday_from(today + DAY, weekday)}
    if which == "last":
        return {_weekday_from(today - WEEK, weekday), this_week - WEEK}
    if which == "this":
        coming = _weekday_from(today, weekday)
        return {coming} if today.weekday() >= 5 else {coming, this_week}
    coming = _weekday_from(viewpoint.origin, weekday)
    # On a Sunday, "today to Sunday" may be a week, where "today 3pm to Sunday 5pm" is hardly one.
    if (
        coming == today
        and viewpoint.purpose != "read"
        and not (viewpoint.ending and (phrase.clock or phrase.part))
    ):
        return {coming, coming + WEEK}
    return {coming}


def _by_date(phrase: Phrase, viewpoint: Viewpoint) -> list[Days]:
    """Return the days that a date, a month or a year may mean. Empty if the phrase names none."""
    if phrase.swappable:
        plain = replace(phrase, swappable=None)
        return _by_date(plain, viewpoint) + _by_date(
            replace(plain, month=phrase.day, day=phrase.month), viewpoint
        )
    year, month = _year_and_month(phrase, viewpoint.today)
    if phrase.lunar:
        return [Days(day) for day in _by_lunar_date(phrase, year, viewpoint)]
    if month is None and year is not None:
        if phrase.said - {"year", "years", "zones"}:
            raise InvalidPhrase
        return [_whole(date(year, 1, 1), relativedelta(years=1))]
    if month is None:
        return [] if phrase.day is None else [Days(day) for day in _without_month(phrase.day, viewpoint)]
    if phrase.day is not None:
        days = [date(year, month, phrase.day)] if year else _without_year(month, phrase.day, viewpoint)
        return [Days(day) for day in days]
    this_month = replace(
        viewpoint, today=viewpoint.today.replace(day=1), anchor=viewpoint.anchor.replace(day=1)
    )
    firsts = [date(year, month, 1)] if year else _without_year(month, 1, this_month)
    return [_whole(first, relativedelta(months=1)) for first in firsts]


def _year_and_month(phrase: Phrase, today: date) -> tuple[int | None, int | None]:
    if {"year", "years"} <= phrase.said or (
        phrase.months is not None and {"year", "years", "month"} & phrase.said
    ):
        raise InvalidPhrase
    if phrase.year is not None and phrase.year not in YEARS:
        raise InvalidPhrase("year")
    if phrase.months is not None:
        day = today + relativedelta(months=phrase.months)
        return day.year, day.month
    return phrase.year if phrase.years is None else today.year + phrase.years, phrase.month


def _by_lunar_date(phrase: Phrase, year: int | None, viewpoint: Viewpoint) -> list[date]:
    day = phrase.day
    if day is None or phrase.months is not None or (year and not phrase.month):
        raise InvalidPhrase
    years = [year] if year else _years_around(viewpoint.origin)
    if year and phrase.years is not None and viewpoint.today < lunar_months(viewpoint.today.year)[0].first:
        years = [year - 1, year]  # until the Spring Festival, 今年 may still be the old year
    months = (month for each in years for month in lunar_months(each) if phrase.month in (None, month.number))
    dates = [month.first + DAY * (day - 1) for month in months if 0 < day <= month.days]
    if not dates:
        raise InvalidPhrase("impossible")
    if year:
        return dates
    past, coming = _around(viewpoint.origin, dates)
    return _in_likely_years(past, coming, viewpoint) if phrase.month else [coming]


def _without_year(month: int, day: int, viewpoint: Viewpoint) -> list[date]:
    dates = _existing([(year, month, day) for year in _years_around(viewpoint.origin)])
    return _in_likely_years(*_around(viewpoint.origin, dates), viewpoint)


def _years_around(origin: date) -> list[int]:
    """Return the years to search. 29 February can be eight years away, and a lunar 30th further."""
    return list(range(origin.year - 12, origin.year + 13))


def _in_likely_years(past: date, coming: date, viewpoint: Viewpoint) -> list[date]:
    """Return which may be meant by a date without a year: the last such date, the next, or both."""
    origin = viewpoint.origin
    since = origin - past
    just_passed = since <= _JUST_PASSED
    if viewpoint.ending:
        return [past if just_passed and past.year == origin.year else coming]
    if just_passed:
        return [past] if viewpoint.purpose == "read" and not viewpoint.ahead else [past, coming]
    # A read may look some months back, though hardly into last year for a date that this year still holds.
    unlikely = coming - origin <= since or (since > _LONG_PASSED and coming.year == origin.year)
    return [coming] if unlikely or viewpoint.purpose == "plan" or viewpoint.ahead else [past, coming]


def _without_month(day: int, viewpoint: Viewpoint) -> list[date]:
    origin = viewpoint.origin
    months = [origin + relativedelta(months=step) for step in range(-2, 3)]
    past, coming = _around(origin, _existing([(month.year, month.month, day) for month in months]))
    if (
        viewpoint.ending
        or past.month != origin.month
        or (viewpoint.purpose == "plan" and origin - past > WEEK)
    ):
        return [coming]
    return [past, coming]


def _existing(numbers: list[tuple[int, int, int]]) -> list[date]:
    real = [day for year, month, n in numbers if (day := date(year, month, 1) + DAY * (n - 1)).month == month]
    if not real:
        raise InvalidPhrase("impossible")
    return real


def _around(origin: date, dates: list[date]) -> tuple[date, date]:
    """Return the last of `dates` before `origin`, and the first from it on."""
    return max(day for day in dates if day < origin), min(day for day in dates if day >= origin)


def _whole(first: date, length: relativedelta) -> Days:
    return Days(first, (first + length - first).days)


def _monday(day: date) -> date:
    return day - DAY * day.weekday()


def _weekday_from(day: date, weekday: int) -> date:
    return day + DAY * ((weekday - day.weekday()) % 7)
