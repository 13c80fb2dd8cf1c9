from datetime import timedelta

import pytest

from guards.model.working_hours import read_hours


def hours(text):
    return [
        (day, opens / timedelta(hours=1), closes / timedelta(hours=1))
        for day, opens, closes in read_hours(text).periods
    ]


@pytest.mark.parametrize("text", ["Mon-Fri 9:00-5:00", "周一至周五 9:00-12:00, 1:30-6:00"])
def test_an_afternoon_on_the_12_hour_clock_is_not_taken_for_the_night(text):
    with pytest.raises(ValueError, match="24-hour clock"):
        read_hours(text)


def test_nights_and_early_mornings_can_still_be_working_hours():
    assert hours("Mon 22:00-6:00; Tue 12:00-02:00") == [(0, 22, 30), (1, 12, 26)]
    assert hours("Mon 9:00-12:00; Tue 5:00-9:00") == [(0, 9, 12), (1, 5, 9)]
