"""Carries out the steps that find days from other days."""

from dataclasses import replace
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from guards.times.breaks import break_around, doubt_unpublished, workday_beside
from guards.times.phrase import Doubt, InvalidPhrase
from guards.times.steps import (
    Amount,
    Around,
    Beside,
    Either,
    Flank,
    Nth,
    Offset,
    Portion,
    Slice,
    Step,
    Stretch,
    Unit,
    outright,
)
from guards.times.viewpoint import DAY, WEEK, Days, Viewpoint, monday_of, weekday_from

_LENGTHS = {"week": range(5, 8), "month": range(28, 32), "quarter": range(89, 93), "year": range(365, 367)}
_THURSDAY, _SATURDAY, _SUNDAY = 3, 5, 6


def take(step: Step, base: Days, viewpoint: Viewpoint, doubts: set[Doubt]) -> list[Days]:
    """Return the days that `step` may find from `base`: none for a fifth Friday that a month lacks."""
    match step:
        case Either():
            return list(dict.fromkeys(d for each in step.steps for d in take(each, base, viewpoint, doubts)))
        case Offset():
            return [_offset(step.amount, _pinned(base), viewpoint, doubts)]
        case Stretch():
            days = [_stretch(step, _pinned(base), viewpoint, doubts)]
            if step.or_offset and viewpoint.purpose not in ("read", "match"):
                days.append(_offset(step.amount, _pinned(base), viewpoint, doubts))
            return list(dict.fromkeys(days))
        case Beside():
            return _beside(step, _pinned(base), viewpoint, doubts)
        case Nth():
            return _nth(step, base, viewpoint, doubts)
        case Around():
            return _around(step.unit, base, viewpoint, doubts)
        case Slice():
            if step.of and base.count not in _LENGTHS[step.of]:
                raise InvalidPhrase
            return _slice(step.portion, base, viewpoint.today)
        case Flank():
            return _flank(step.days, _pinned(base))


def _pinned(base: Days) -> Days:
    """Return the days to count from. For "the end of the month" that is its last day."""
    if base.portion is None:
        return base
    if base.portion not in ("start", "end"):
        raise InvalidPhrase("vague")
    return Days(base.first if base.portion == "start" else base.last)


def _moved(day: date, amount: Amount, viewpoint: Viewpoint, doubts: set[Doubt]) -> date:
    if amount.workdays:
        return workday_beside(day, amount.workdays, viewpoint.work, doubts)
    return day + relativedelta(months=amount.months, days=amount.days)


def _offset(amount: Amount, base: Days, viewpoint: Viewpoint, doubts: set[Doubt]) -> Days:
    later = amount.roughly > timedelta()
    if base.count > 1 and later and not (amount.workdays or amount.days % 7):  # "a week from this weekend"
        doubts.add("rough")
    day = _moved(base.last if later else base.first, amount, viewpoint, doubts)
    if not amount.rough:
        return Days(day)
    spread = max(1, abs(amount.roughly.days) // 4)
    return Days(day - DAY * spread, 2 * spread + 1, "middle")


def _stretch(step: Stretch, base: Days, viewpoint: Viewpoint, doubts: set[Doubt]) -> Days:
    amount = step.amount
    if (base.count > 1 and step.with_base) or not amount.roughly:
        raise InvalidPhrase
    later = amount.roughly > timedelta()
    near = base.last if later else base.first
    far = _moved(near, amount, viewpoint, doubts)
    if amount.workdays or not step.with_base:
        near = _moved(
            near,
            (Amount(workdays=1) if amount.workdays else Amount(days=1)) * (1 if later else -1),
            viewpoint,
            doubts,
        )
    elif later and not (amount.rough and amount.days < 7):  # the base is the first of the days
        far -= DAY
    return Days.through(min(near, far), max(near, far))


def _beside(step: Beside, base: Days, viewpoint: Viewpoint, doubts: set[Doubt]) -> list[Days]:
    unit, nth = step.unit, step.nth
    edge = base.last if nth > 0 else base.first

    def weekday(day: date, which: int) -> date:
        return (
            weekday_from(day + DAY, which) + WEEK * (nth - 1)
            if nth > 0
            else weekday_from(day, which) + WEEK * nth
        )

    if isinstance(unit, int):
        return [Days(weekday(edge, unit))]
    if unit == "day":
        return [Days(edge + DAY * nth)]
    if unit == "workday":
        return [Days(workday_beside(edge, nth, viewpoint.work, doubts))]
    if unit == "weekend":
        return [Days(weekday(edge, _SATURDAY) if nth > 0 else weekday(edge, _SUNDAY) - DAY, 2)]
    if unit == "week":
        week = Days(monday_of(edge) + WEEK * nth, 7)
        # "The week before Christmas" is a calendar week to some, and the seven days before it to others.
        adjoining = Days(edge + DAY + WEEK * (nth - 1) if nth > 0 else edge + WEEK * nth, 7)
        plain = abs(week.first - adjoining.first) <= DAY or edge.weekday() == 0 or edge == viewpoint.today
        return [week] if plain else [week, adjoining]
    months = nth * (3 if unit == "quarter" else 1)
    return _around(unit, Days(edge + relativedelta(months=months)), viewpoint, doubts)


def _nth(step: Nth, base: Days, viewpoint: Viewpoint, doubts: set[Doubt]) -> list[Days]:
    if step == Nth("day", 2) and base.count == 1:  # 第二天
        return [Days(base.first + DAY)]
    if not (1 < base.count <= 366 and step.nth and step.count):
        raise InvalidPhrase
    if step.unit == "week" and step.count > 1 and base.count in _LENGTHS["month"]:  # to the month's very edge
        step = Nth("day", 1 if step.nth > 0 else -7 * step.count, 7 * step.count)
    units = _units_in(step, base, viewpoint, doubts)
    chosen = units[step.nth - 1 if step.nth > 0 else step.nth :][: step.count]
    fits = len(chosen) == step.count and -step.nth <= len(units)
    return [Days.through(chosen[0].first, chosen[-1].last)] if fits else []


def _units_in(step: Nth, base: Days, viewpoint: Viewpoint, doubts: set[Doubt]) -> list[Days]:
    def each(weekday: int) -> list[date]:
        first = weekday_from(base.first, weekday)
        return [first + WEEK * n for n in range((base.last - first).days // 7 + 1)]

    unit = step.unit
    if isinstance(unit, int):
        return [Days(day) for day in each(unit)]
    if unit == "week":
        weekday = 0 if step.from_monday and base.count in _LENGTHS["month"] else _THURSDAY
        return [Days(monday_of(day), 7) for day in each(weekday)]
    if unit == "weekend":
        return [Days(day, 2) for day in each(_SATURDAY)]
    if unit == "workday":
        doubt_unpublished(base, viewpoint.work, doubts)
        return [Days(day) for day in base.each() if viewpoint.work.is_working_day(day)]
    if unit == "day":
        return [Days(day) for day in base.each()]
    months = 3 if unit == "quarter" else 1
    return [
        Days.of_months(day, months) for day in base.each() if day.day == 1 and not (day.month - 1) % months
    ]


def _around(unit: Unit, base: Days, viewpoint: Viewpoint, doubts: set[Doubt]) -> list[Days]:
    day, monday = base.first, monday_of(base.first)
    if unit == "day":  # 中秋那天, 月底那天
        return [_pinned(base)]
    if unit == "break":
        return [break_around(day, viewpoint.work, doubts)] if base.count == 1 else [base]
    if unit in ("month", "quarter"):
        months = 3 if unit == "quarter" else 1
        found = Days.of_months(date(day.year, day.month - (day.month - 1) % months, 1), months)
        if base.last not in found:
            raise InvalidPhrase
        return [found]
    if base.last >= monday + WEEK:
        raise InvalidPhrase
    if unit == "workweek":
        worked = [weekday for weekday in viewpoint.work.weekdays if weekday != _SUNDAY] or [_SUNDAY]
        return [Days.through(monday + DAY * min(worked), monday + DAY * max(worked))]
    if unit == "week":  # where weeks begin on Sunday, a Sunday names the week that follows
        return [Days(monday, 7), *([Days(day, 7)] if day.weekday() == _SUNDAY else [])]
    before, after = Days(monday - 2 * DAY, 2), Days(monday + 5 * DAY, 2)
    if base.count > 1 or day.weekday() >= _SATURDAY:
        return [after]
    if day.weekday() == 0:  # a long weekend
        return [Days.through(before.first, day)]
    return [Days.through(day, after.last)] if day.weekday() >= _THURSDAY else [before, after]


def _slice(portion: Portion, base: Days, today: date) -> list[Days]:
    if base.portion:
        raise InvalidPhrase("vague")
    if base.count == 1:
        return [replace(base, portion=portion)]
    if portion in ("rest", "later") and today in base:
        return [Days.through(today, base.last, portion)]
    if portion == "rest":
        return [base]
    if portion == "earlier" and today - DAY in base and today in base:
        so_far = Days.through(base.first, today - DAY, portion)
        # "Earlier in the month" may be before today, or near its start.
        return [so_far] if base.count <= 7 else [so_far, *_slice("start", base, today)]
    portion = outright(portion)
    return [Days.through(*_edges(portion, base), portion)]


def _edges(portion: Portion, base: Days) -> tuple[date, date]:
    """Return the first and last day of a portion. A month's thirds are its 旬."""
    months, count = round(base.count / 30.4), base.count
    if months >= 3 and base.first.day == 1:
        side = max(1, months // 4)
        cuts = [
            base.first + relativedelta(months=n)
            for n in (side, months // 3, months - months // 3, months - side)
        ]
        half = base.first + (relativedelta(months=months // 2) if months % 2 == 0 else DAY * (count // 2))
    else:
        third = round(count / 3)
        days = (
            (3, 1, 4, 3)
            if count == 7
            else (10, 10, 20, 20)
            if months == 1
            else (third, third, count - third, count - third)
        )
        cuts = [base.first + DAY * n for n in days]
        half = base.first + DAY * (15 if count in _LENGTHS["month"] else count // 2)
    if portion == "middle" and cuts[1] >= cuts[2]:
        raise InvalidPhrase("vague")
    return {
        "start": (base.first, cuts[0] - DAY),
        "middle": (cuts[1], cuts[2] - DAY),
        "end": (cuts[3], base.last),
        "first half": (base.first, half - DAY),
        "second half": (half, base.last),
    }[portion]


def _flank(days: int, base: Days) -> list[Days]:
    count = abs(days)
    if 1 < count < base.count:
        return [Days(base.first if days < 0 else base.last - DAY * (count - 1), count)]
    run = Days(base.last + DAY if days > 0 else base.first - DAY * count, count)
    return list(dict.fromkeys([Days(run.last if days > 0 else run.first), run]))
