from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from guards.model.events import When
from guards.times import describe, iso

NEW_YORK = ZoneInfo("America/New_York")


def utc(*numbers):
    return datetime(2031, *numbers, tzinfo=UTC)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (utc(3, 4, 20), utc(3, 4, 21), "Tue 4 Mar 2031, 15:00–16:00"),
        (utc(3, 4, 20), utc(3, 4, 20), "Tue 4 Mar 2031, 15:00"),
        (utc(3, 5, 3), utc(3, 5, 6), "Tue 4 Mar 2031, 22:00 – Wed 5 Mar 2031, 01:00"),
        (date(2031, 3, 4), date(2031, 3, 5), "Tue 4 Mar 2031, all day"),
        (date(2031, 3, 4), date(2031, 3, 7), "Tue 4 Mar 2031 – Thu 6 Mar 2031, all day"),
        (utc(11, 2, 4), utc(11, 2, 5), "Sun 2 Nov 2031, 00:00–01:00 (the first, before the clocks go back)"),
        (utc(11, 2, 6), utc(11, 2, 7), "Sun 2 Nov 2031, 01:00 (the second, after the clocks go back)–02:00"),
    ],
)
def test_a_time_is_described_in_the_readers_zone(start, end, expected):
    assert describe(When(start, end), NEW_YORK) == expected


def test_iso_gives_an_offset_or_a_date():
    assert iso(utc(3, 4, 20), NEW_YORK) == "2031-03-04T15:00:00-05:00"
    assert iso(date(2031, 3, 4), NEW_YORK) == "2031-03-04"


def test_the_last_second_of_time_can_be_written_east_of_utc():
    assert iso(datetime.max.replace(tzinfo=UTC), ZoneInfo("Asia/Tokyo")) == "9999-12-31T23:59:59+00:00"
