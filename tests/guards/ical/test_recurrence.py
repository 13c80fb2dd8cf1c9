from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from dateutil.rrule import rrulestr

from guards.ical import InvalidObject, read
from guards.ical.limits import Budget
from guards.ical.reading.recurrence import instances
from guards.ical.syntax.rules import read_rule
from guards.model.events import Span
from tests.guards.ical.samples import BERLIN, MONDAY, at, calendar, event, single, starts

WEEK = at("03-10 00:00", 7 * 1440).span(UTC)


def every(low, high):
    return ",".join(str(n) for n in range(low, high + 1) if n or not low)


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=MINUTELY;INTERVAL=50;BYHOUR=9,10",
        "FREQ=HOURLY;INTERVAL=7;BYDAY=MO,FR",
        "FREQ=DAILY;INTERVAL=3;BYMONTH=1,7",
        "FREQ=WEEKLY;INTERVAL=3",
        "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;WKST=SU",
        "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU",
        "FREQ=MONTHLY;INTERVAL=5",
        "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1,2",
        "FREQ=MONTHLY;BYMONTHDAY=-1,13;BYHOUR=8,20",
        "FREQ=YEARLY;INTERVAL=2",
        "FREQ=YEARLY;BYWEEKNO=1,53;BYDAY=MO",
        "FREQ=YEARLY;BYDAY=20MO,-3FR",
        "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29",
    ],
)
def test_skipping_ahead_gives_what_iterating_from_the_start_gives(rule):
    start = datetime(2001, 1, 31, 9, 30)
    plain = list(islice(rrulestr(rule, dtstart=start), 60))
    for first in range(0, 55, 3):
        low, high = plain[first] + timedelta(seconds=1), plain[first + 4]
        assert list(instances(read_rule(rule), start, low, high, Budget())) == plain[first + 1 : first + 5]


def test_a_week_of_a_thirty_year_old_series_costs_no_more_than_a_week():
    low = datetime(2031, 3, 10)
    found = instances(read_rule("FREQ=DAILY"), datetime(2001, 1, 1, 9), low, low + timedelta(7), Budget(60))
    assert len(list(found)) == 7


@pytest.mark.parametrize(
    "rule", ["FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", "FREQ=DAILY;BYSETPOS=2", "FREQ=WEEKLY;BYDAY=MO;BYSETPOS=2"]
)
def test_a_rule_that_never_fires_is_followed_only_as_far_as_it_is_asked_about(rule):
    start = datetime(2031, 3, 3)
    assert list(instances(read_rule(rule), start, start, start + timedelta(7), Budget(40))) == []
    assert starts(single(MONDAY, f"RRULE:{rule};COUNT=5")) == ["03-03 10:00"]


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=SECONDLY",
        "FREQ=MINUTELY",
        "FREQ=SECONDLY;COUNT=2000000000",
        "FREQ=SECONDLY;UNTIL=20991231T000000Z",
        "FREQ=SECONDLY;BYYEARDAY=366",
        "FREQ=SECONDLY;BYHOUR=1;BYMINUTE=1;BYSECOND=1;BYSETPOS=2",
        "FREQ=DAILY;INTERVAL=0",
        "FREQ=DAILY;COUNT=-1",
        "FREQ=MONTHLY;BYDAY=53MO",
        "FREQ=HOURLY;INTERVAL=2;BYHOUR=11",
        "RSCALE=HEBREW;FREQ=YEARLY",
        f"FREQ=YEARLY;BYHOUR={every(0, 23)};BYMINUTE={every(0, 59)};BYSECOND={every(0, 59)};COUNT=2",
        f"FREQ=DAILY;BYSETPOS={every(-366, 366)}",
        " RRULE:".join(f"FREQ=DAILY;INTERVAL={n}" for n in range(1, 500)),
        "FREQ=DAILY EXRULE:FREQ=SECONDLY",
    ],
    ids=lambda rule: rule[:50],
)
def test_a_hostile_rule_is_refused_when_it_is_read_and_its_time_is_not_free(rule):
    with pytest.raises(InvalidObject) as caught:
        read(single(MONDAY, f"RRULE:{rule}"))
    assert caught.value.estimate.bounds.overlaps(WEEK)


@pytest.mark.parametrize(
    ("rule", "count"),
    [
        ("FREQ=HOURLY", 168),
        ("FREQ=MINUTELY;INTERVAL=30;BYHOUR=9,10;BYDAY=MO", 4),
        ("FREQ=MINUTELY;COUNT=90", 0),
        ("FREQ=DAILY;COUNT=999999999", 7),
        ("FREQ=WEEKLY;BYDAY=MO,TU;COUNT=99999", 2),
        ("FREQ=DAILY;UNTIL=99991231T235959Z", 7),
        ("FREQ=DAILY;INTERVAL=2000000000", 0),
    ],
)
def test_a_large_but_lawful_rule_is_read(rule, count):
    assert len(read(single(MONDAY, f"RRULE:{rule}")).occurrences(WEEK, BERLIN)) == count


def test_a_window_too_wide_for_a_series_is_refused_rather_than_cut():
    ages = Span(WEEK.start, datetime(9000, 1, 1, tzinfo=UTC))
    with pytest.raises(InvalidObject, match="costly_rule"):
        read(single(MONDAY, "RRULE:FREQ=DAILY")).occurrences(ages, BERLIN)


@pytest.mark.parametrize(
    "make",
    [
        lambda: calendar(*[event("RECURRENCE-ID:20310310T090000Z")] * 4001),
        lambda: single(MONDAY, "RDATE:" + "20310310," * 10_001),
        lambda: single(MONDAY, "BEGIN:X " * 50),
        lambda: single(MONDAY, "X:1 " * 100_000),
    ],
)
def test_an_object_past_the_limits_is_refused(make):
    with pytest.raises(InvalidObject, match="too_large"):
        read(make())
