"""The table of the Chinese calendar."""

from datetime import date, timedelta
from itertools import pairwise

from tyme4py.lunar import LunarYear

from guards.model.lunar import lunar_months
from guards.times.phrase import YEARS

SPAN = range(YEARS[0] - 5, YEARS[-1] + 6)


def test_each_month_is_as_tyme4py_computes_it():
    for year in SPAN:
        computed = [
            (month.get_month_with_leap(), int(month.get_first_julian_day().get_day()), month.get_day_count())
            for month in LunarYear(year).get_months()
        ]
        assert computed == [(m.number, m.first.toordinal() + 1_721_425, m.days) for m in lunar_months(year)]


def test_each_month_begins_where_the_one_before_it_ends():
    months = [month for year in SPAN for month in lunar_months(year)]
    assert (months[0].year, months[-1].year) == (SPAN[0], SPAN[-1])
    for earlier, later in pairwise(months):
        assert (later.first, later.serial) == (earlier.first + timedelta(earlier.days), earlier.serial + 1)


def test_a_known_new_year_and_leap_month_and_a_year_outside_the_table():
    assert lunar_months(2025)[0].first == date(2025, 1, 29)
    assert [month.number for month in lunar_months(2025)][5:8] == [6, -6, 7]
    assert lunar_months(9000) == []
