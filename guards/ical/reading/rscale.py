"""Expands the rules of RFC 7529, which dateutil lacks: the Chinese calendar, and SKIP for missing days."""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date, datetime

from guards.ical.limits import DAY, Budget, InvalidObject
from guards.ical.syntax.rules import Rule
from guards.model.lunar import Month, lunar_months

_LUNAR_YEARS = range(1900, 2200)  # each is worked out from the moon's orbit, which takes milliseconds
_COST_OF_A_YEAR = 40


def rescaled_instances(
    rule: Rule, start: datetime, low: datetime, high: datetime, budget: Budget
) -> Iterator[datetime]:
    """Yield the instances of a rule with RSCALE or SKIP, as `recurrence.instances` does for others."""
    origin = _month_of(rule, start.date())
    days = rule.numbers.get("BYMONTHDAY", (day_in_scale(rule, start)[1],))
    years = _LUNAR_YEARS if rule.lunar else range(1, 9999)
    latest = datetime.min  # SKIP may give a day that the next month gives as well
    for year in range(max(low.year - 1, origin.year), min(high.year + 1, years.stop)):
        budget.spend(_COST_OF_A_YEAR + 13 * len(days))
        found = (_day(month, day, rule.skip) for month in _chosen(rule, origin, year) for day in days)
        for wall in sorted(datetime.combine(day, start.time()) for day in found if day):
            if low <= wall <= high and wall > latest:
                latest = wall
                yield wall


def day_in_scale(rule: Rule, wall: datetime) -> tuple[int, int]:
    """Return the month and day of `wall` in the rule's calendar."""
    month = _month_of(rule, wall.date())
    return month.number, (wall.date() - month.first).days + 1


def _chosen(rule: Rule, origin: Month, year: int) -> list[Month]:
    """Return the months of `year` in which a rule that began in the month `origin` has instances."""
    months, numbers = _months(rule, year), rule.numbers.get("BYMONTH")
    if rule.frequency == "MONTHLY":
        due = (month for month in months if (month.serial - origin.serial) % rule.interval == 0)
        return [month for month in due if not numbers or month.number in numbers]
    if (year - origin.year) % rule.interval:
        return []
    if not numbers and rule.has("BYMONTHDAY"):
        return months
    return [month for number in numbers or (origin.number,) if (month := _numbered(rule, year, number))]


def _numbered(rule: Rule, year: int, number: int) -> Month | None:
    """Return the month `number` of `year`. For a missing leap month, SKIP gives the one before or after."""
    by_number = {month.number: month for month in _months(rule, year)}
    if number in by_number or rule.skip == "OMIT":
        return by_number.get(number)
    if rule.skip == "BACKWARD":
        return by_number[-number]
    return by_number.get(1 - number) or _months(rule, year + 1)[0]


def _day(month: Month, day: int, skip: str) -> date | None:
    offset = day - 1 if day > 0 else month.days + day
    if 0 <= offset < month.days:
        return month.first + offset * DAY
    if skip == "OMIT":
        return None
    after = month.first if offset < 0 else month.first + month.days * DAY
    return after if skip == "FORWARD" else after - DAY


def _month_of(rule: Rule, day: date) -> Month:
    if rule.lunar and day.year not in _LUNAR_YEARS:
        raise InvalidObject("bad_rule")
    months = _months(rule, day.year - 1) + _months(rule, day.year)
    return next(month for month in reversed(months) if month.first <= day)


def _months(rule: Rule, year: int) -> list[Month]:
    if rule.lunar:
        return lunar_months(year)
    return [Month(year, n, year * 12 + n, date(year, n, 1), monthrange(year, n)[1]) for n in range(1, 13)]
