"""The months of the Chinese calendar."""

from datetime import date
from functools import cache
from typing import NamedTuple

_LUNATION = 29.530589  # days
_JULIAN_DAY_OF_ORDINAL_ZERO = 1_721_425


class Month(NamedTuple):
    year: int
    number: int  # negative for the leap month that follows the month of that number
    serial: int  # one more than that of the month before
    first: date
    days: int


@cache
def lunar_months(year: int) -> list[Month]:
    """Of the lunar year that begins in `year`."""
    from tyme4py.lunar import LunarYear  # type: ignore[import-untyped]

    months = []
    for month in LunarYear(year).get_months():
        ordinal = int(month.get_first_julian_day().get_day()) - _JULIAN_DAY_OF_ORDINAL_ZERO
        serial = round((ordinal - date(2000, 2, 5).toordinal()) / _LUNATION)  # from a New Year's Day
        first = date.fromordinal(ordinal)
        months.append(Month(year, month.get_month_with_leap(), serial, first, month.get_day_count()))
    return months
