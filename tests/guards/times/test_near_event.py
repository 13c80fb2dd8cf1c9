"""A day that is only partly named, in a move. It is Monday 3 March 2031, 10:00 in Shanghai."""

from datetime import UTC, date, datetime, timedelta

import pytest

from guards.model.events import When
from tests.guards.times.test_event_time import ZONE, asked, move


def meeting(text):
    start = datetime.fromisoformat(text).replace(tzinfo=ZONE).astimezone(UTC)
    return When(start, start + timedelta(hours=1))


FAR = meeting("2031-04-08T10:00")  # a Tuesday
NEXT_YEAR = meeting("2032-12-20T10:00")


@pytest.mark.parametrize(
    ("event", "phrases", "days"),
    [
        (FAR, "Wednesday 3pm|周三下午三点|3pm on Wed|Wednesday 4pm Tokyo|Wed 3-4pm", "2031-04-09 2031-03-05"),
        (FAR, "Sunday 3pm", "2031-04-13 2031-03-09"),
        (FAR, "Monday 3pm", "2031-04-07 2031-03-03 2031-03-10"),
        (FAR, "the 5th at 3pm|5号下午3点", "2031-04-05 2031-03-05"),
        (NEXT_YEAR, "December 22 3pm|12月22日15:00", "2032-12-22 2031-12-22"),
        (NEXT_YEAR, "Jan 5 3pm", "2033-01-05 2032-01-05"),
        (meeting("2031-02-25T10:00"), "Wednesday 3pm", "2031-02-26 2031-03-05"),
    ],
)
def test_the_events_reading_is_offered_first_and_each_option_answers(event, phrases, days):
    for phrase in phrases.split("|"):
        options = asked(move(event, phrase))["start"]
        assert [move(event, each).when for each in options] == [meeting(f"{d}T15:00") for d in days.split()]


@pytest.mark.parametrize(
    ("event", "phrase", "day"),
    [
        (meeting("2031-03-07T10:00"), "Wednesday 3pm", "2031-03-05"),
        (meeting("2031-03-20T10:00"), "the 25th at 3pm", "2031-03-25"),
        (FAR, "April 20 3pm", "2031-04-20"),
        (FAR, "the 31st at 3pm", "2031-03-31"),
        (FAR, "Wednesday the 9th 3pm", "2031-04-09"),
        (FAR, "Wednesday the 5th 3pm", "2031-03-05"),
        (FAR, "this Wednesday 3pm", "2031-03-05"),
        (FAR, "下周三下午3点", "2031-03-12"),
        (NEXT_YEAR, "Wednesday December 22 3pm", "2032-12-22"),
    ],
)
def test_nothing_is_asked_where_only_one_day_can_be_meant(event, phrase, day):
    assert move(event, phrase).when == meeting(f"{day}T15:00")


def test_a_reading_that_has_passed_is_none_for_an_event_still_to_come():
    evening = meeting("2031-03-05T18:00").start
    assert move(meeting("2031-03-07T10:00"), "Monday 3pm", now=evening).when == meeting("2031-03-10T15:00")
    assert move(meeting("2031-03-11T10:00"), "Wed 3pm", now=evening).when == meeting("2031-03-12T15:00")


def test_the_day_is_settled_before_free_slots_are_looked_for():
    assert asked(move(FAR, "Wednesday")) == {"start": ["2031-04-09", "2031-03-05"]}
    assert asked(move(FAR, "周三下午")) == {"start": ["2031-04-09 afternoon", "2031-03-05 afternoon"]}
    assert move(FAR, "Wednesday").window is None
    assert move(FAR, "2031-04-09 afternoon").window.start == meeting("2031-04-09T12:00").start


def test_the_same_time_stays_the_events_own_in_the_options():
    options = asked(move(FAR, "Wednesday, same time"))["start"]
    assert options == ["2031-04-09 same time", "2031-03-05 same time"]
    assert move(FAR, options[0]).when == meeting("2031-04-09T10:00")


def test_whole_days_are_read_from_the_event_too():
    trip = When(date(2031, 4, 8), date(2031, 4, 10))
    assert asked(move(trip, "Thursday")) == {"start": ["2031-04-10", "2031-03-06"]}
    assert asked(move(trip, "Wed to Fri")) == {"start": ["2031-04-09/2031-04-11", "2031-03-05/2031-03-07"]}
    assert move(trip, end="Friday").when == When(date(2031, 4, 8), date(2031, 4, 12))


def test_an_end_follows_the_start_that_is_chosen():
    assert move(FAR, end="Wednesday 3pm").when.end == meeting("2031-04-09T15:00").start
    assert list(asked(move(FAR, "Wednesday 3pm", "Thursday 3pm"))) == ["start"]


@pytest.mark.parametrize("arguments", [("周三3点",), ("Monday 3pm",), (None, "Wednesday the 9th 3pm")])
def test_no_day_is_offered_before_the_event_is_known(arguments):
    assert asked(move(None, *arguments)) == {}
