"""Finds the days that a phrase may mean. Each way in which it names them is a claim, and all must agree."""

from dataclasses import replace
from datetime import date

from guards.times.breaks import nearest_break
from guards.times.dates import by_date, same_days_around
from guards.times.named_days import ANY_HOLIDAY, home_of
from guards.times.phrase import TODAY, Derived, Doubt, InvalidPhrase, Phrase
from guards.times.stepping import take
from guards.times.steps import Offset, Stretch
from guards.times.viewpoint import DAY, WEEK, Days, Viewpoint, monday_of, weekday_from

_HALF_A_YEAR = 183 * DAY
_NEARLY_A_YEAR = 300 * DAY


def find_days(phrase: Phrase, viewpoint: Viewpoint, doubts: set[Doubt]) -> list[Days]:
    """Return the days that `phrase` may mean, and add any doubts about them. Raises InvalidPhrase.

    Where it names the day in two ways that disagree, both days are returned with a "contradiction".
    """
    claims = _claims(phrase, viewpoint, doubts)
    if not claims:
        return _by_weekday(phrase, viewpoint)
    if phrase.weekend and (len(claims) > 1 or phrase.weeks is None or phrase.weekday is not None):
        raise InvalidPhrase
    derived = phrase.derived
    if len(claims) > 1 and derived and derived.base == TODAY and isinstance(derived.step, Stretch):
        claims = [claim for claim in claims if claim != [Days(viewpoint.today)]] or claims[:1]
        if len(claims) > 1:
            raise InvalidPhrase  # "the next two weeks from tomorrow" is more than that day
    narrowest, *others = sorted(claims, key=lambda claim: claim[0].count)
    if narrowest[0].count > 1 and (others or phrase.weekday is not None):
        raise InvalidPhrase
    if phrase.which:
        others.append(_by_weekday(phrase, viewpoint))
    agreed = [
        days
        for days in narrowest
        if phrase.weekday in (None, days.first.weekday())
        and all(any(days.first in wider for wider in claim) for claim in others)
    ]
    if agreed:
        doubts.update(["order"] if phrase.swappable and len(agreed) > 1 else [])
        return agreed
    doubts.add("contradiction")
    rivals = [days for claim in others for days in claim if days.count == 1]
    if phrase.weekday is not None and not rivals:
        rivals = [Days(weekday_from(days.first - 3 * DAY, phrase.weekday)) for days in narrowest]
        if phrase.day and not phrase.said & {"month", "months", "weeks", "lunar"}:  # "Friday the 13th"
            dates = same_days_around(viewpoint.origin, phrase.day, 6)
            fitting = [day for day in dates if day.weekday() == phrase.weekday]
            rivals += [Days(day) for day in sorted(fitting, key=lambda day: abs(day - viewpoint.origin))[:1]]
    return narrowest + rivals


def _claims(phrase: Phrase, viewpoint: Viewpoint, doubts: set[Doubt]) -> list[list[Days]]:
    """Return the days that each part of the phrase gives, other than a weekday alone."""
    today, claims = viewpoint.today, []
    if phrase.rolling and phrase.months is None and phrase.said & {"day", "days", "month", "named"}:
        raise InvalidPhrase  # "the week 20 January" is more than that day
    if phrase.named == ANY_HOLIDAY:
        claims.append(nearest_break(viewpoint, doubts))
        phrase = replace(phrase, named=None)
    elif phrase.named and (phrase.day or phrase.month):  # "Christmas, 25 December"
        claims.append(by_date(phrase.only({"named", "year", "years", "turn"}), viewpoint, doubts))
        phrase = replace(phrase, named=None)
    if phrase.said & {"year", "years", "month", "months", "day", "named", "lunar", "turn"}:
        claims.append(by_date(phrase, viewpoint, doubts))
    if phrase.from_now is not None:  # as a base: "two days after now"
        if phrase.from_now:
            raise InvalidPhrase
        claims.append([Days(today)])
    if phrase.days is not None:
        claims.append([Days(today + DAY * phrase.days)])
    if phrase.anchored:
        doubts.update(["reference"] if phrase.anchored == "surely" and not viewpoint.has_anchor else [])
        both = phrase.anchored == "maybe" and not viewpoint.ending
        claims.append([Days(viewpoint.anchor), *([Days(today)] if both else [])])
    if phrase.weeks is not None:
        monday = monday_of(today) + WEEK * phrase.weeks
        claims.append(_on_weekday(phrase, [Days(monday + 5 * DAY, 2) if phrase.weekend else Days(monday, 7)]))
    if phrase.derived:
        claims.append(_on_weekday(phrase, _derived(phrase.derived, viewpoint, doubts)))
    if not all(claims):
        raise InvalidPhrase("impossible")
    return claims


def _on_weekday(phrase: Phrase, found: list[Days]) -> list[Days]:
    """Narrow a week to the weekday that the phrase names."""
    if phrase.weekday is None:
        return found
    step = phrase.derived.step if phrase.derived and phrase.derived.base == TODAY else None
    whole_weeks = isinstance(step, Offset) and step.amount.in_weeks and not step.amount.days % 7
    narrowed = []
    for days in found:
        day = weekday_from(days.first, phrase.weekday)
        if whole_weeks:  # "Monday in two weeks"
            in_week = monday_of(days.first) + DAY * phrase.weekday
            narrowed += [Days(in_week), Days(weekday_from(days.first - 3 * DAY, phrase.weekday))]
        else:
            narrowed.append(Days(day) if days.count <= 7 and day in days else days)
    return list(dict.fromkeys(narrowed))


def _derived(derived: Derived, viewpoint: Viewpoint, doubts: set[Doubt]) -> list[Days]:
    base, named = derived.base, derived.base.root.named
    if named and not viewpoint.work.region:
        viewpoint = replace(viewpoint, work=replace(viewpoint.work, region=home_of(named)))
    bases = find_days(base, viewpoint, doubts)
    found = [days for each in bases for days in take(derived.step, each, viewpoint, doubts)]
    last = max((days.last for days in found), default=date.min)
    if base.rolling and last < viewpoint.origin and not viewpoint.behind:
        following = find_days(base, replace(viewpoint, today=bases[-1].last + DAY), doubts)
        later = take(derived.step, following[0], viewpoint, doubts)
        if viewpoint.looks_ahead or viewpoint.ending:
            found = later
        elif viewpoint.origin - last > _HALF_A_YEAR:
            found += later
    if not found:
        raise InvalidPhrase("impossible")
    # "The week of 18 January" is still this year's on the 20th.
    if found[0].last >= viewpoint.origin and not base.root.said & {"years", "turn", "swappable"}:
        return [days for days in found if days.first - found[0].first < _NEARLY_A_YEAR]
    return found


def _by_weekday(phrase: Phrase, viewpoint: Viewpoint) -> list[Days]:
    """Return the days that a weekday or "next weekend" may mean, or the anchor if no day is named."""
    if phrase.weekend:
        if phrase.weekday is not None:
            raise InvalidPhrase
        saturdays = {weekday_from(viewpoint.today + DAY, 5), monday_of(viewpoint.today) + 12 * DAY}
        return [Days(day, 2) for day in sorted(saturdays)]
    if phrase.weekday is None:
        return [Days(viewpoint.anchor)]
    return [Days(day) for day in sorted(_weekdays(phrase.weekday, phrase, viewpoint))]


def _weekdays(weekday: int, phrase: Phrase, viewpoint: Viewpoint) -> set[date]:
    today, which = viewpoint.today, phrase.which
    this_week, latest = monday_of(today) + DAY * weekday, weekday_from(today - WEEK, weekday)
    if which == "next":
        soonest = weekday_from(today + DAY, weekday)
        if soonest == today + DAY == this_week and viewpoint.purpose == "read":  # that would be "tomorrow"
            return {soonest + WEEK}
        # Few would call tomorrow "next Monday", though it is in next week.
        return {soonest, soonest + WEEK if soonest == today + DAY else this_week + WEEK}
    if which == "coming":
        return {weekday_from(today + DAY, weekday)}
    if which == "past":
        return {latest}
    if which == "last":
        if latest == today - DAY == this_week and viewpoint.purpose == "read":  # that would be "yesterday"
            return {latest - WEEK}
        return {latest, this_week - WEEK}
    if viewpoint.behind and not viewpoint.ending:
        return {latest, today} if today.weekday() == weekday else {latest}
    if which == "this":
        coming = weekday_from(today, weekday)
        return {coming} if today.weekday() >= 5 else {coming, this_week}
    coming = weekday_from(viewpoint.origin, weekday)
    # On a Sunday, "today to Sunday" may be a week, where "today 3pm to Sunday 5pm" is hardly one.
    if (
        coming == today
        and viewpoint.purpose != "read"
        and not (viewpoint.ending and (phrase.clock or phrase.part))
    ):
        return {coming, coming + WEEK}
    return {coming}
