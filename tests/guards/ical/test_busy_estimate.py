from datetime import UTC

import pytest

from guards.ical import InvalidObject, read
from guards.model.calendars import CalendarRef, Identity
from guards.query.agenda import UnreadableSource, redacted_estimate
from tests.guards.ical.samples import BERLIN, MONDAY, at, calendar, event, single

PLACE = CalendarRef("", "", "", Identity("", "", "", ("me@example.org",), False))
WEEK = at("03-10 00:00", 7 * 1440).span(UTC)


def as_unreadable(data):
    with pytest.raises(InvalidObject) as caught:
        read(data)
    estimate = redacted_estimate(caught.value, PLACE)
    return UnreadableSource("", "", "", estimate and estimate.bounds, estimate)


def may_take(data, window=WEEK):
    spans = as_unreadable(data).may_take(window, BERLIN)
    return [f"{s.start.astimezone(BERLIN):%d %H}-{s.end.astimezone(BERLIN):%d %H}" for s in spans]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (f"{MONDAY} RRULE:FREQ=WEEKLY EXDATE:someday", ["10 10-10 11"]),
        (f"{MONDAY} RRULE:FREQ=WEEKLY;COUNT=1 EXDATE:someday", []),
        (f"{MONDAY} RRULE:FREQ=SOMETIMES", [f"{day} 10-{day} 11" for day in range(10, 17)]),
        (f"{MONDAY} RRULE:FREQ=SOMETIMES;UNTIL=20310305", []),
        (f"{MONDAY} RDATE:20310312T130000Z EXDATE:someday", ["12 14-12 15"]),
        ("DTSTART;TZID=CST:20310305T100000 DURATION:PT1H RRULE:FREQ=WEEKLY", ["11 20-13 03"]),
        ("DTSTART:20310312T090000Z DTEND:soon", ["12 10-13 10"]),
        ("DTSTART:20310312T090000Z DTEND:20310312T070000Z", ["12 08-13 10"]),
        ("DTSTART;VALUE=DATE:20310312 DTEND:soon", ["12 00-19 00"]),
        ("DTSTART:soon", ["10 00-17 00"]),
    ],
)
def test_an_unreadable_object_takes_only_what_is_evident_of_its_times(lines, expected):
    assert may_take(single(lines)) == expected


def test_a_rule_that_may_fire_at_any_hour_takes_all_time_from_its_start():
    (span,) = as_unreadable(single(MONDAY, "RRULE:FREQ=MINUTELY")).may_take(WEEK, BERLIN)
    assert span.start < WEEK.start < WEEK.end < span.end


@pytest.mark.parametrize(
    "line", ["TRANSP:TRANSPARENT", "STATUS:CANCELLED", "ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.org"]
)
def test_one_that_takes_no_time_is_reported_and_blocks_nothing(line):
    data = single(MONDAY, "RRULE:FREQ=MINUTELY SUMMARY:Secret", line)
    assert may_take(data) == [] and as_unreadable(data).may_touch(WEEK)
    assert "example.org" not in repr(as_unreadable(data)) and "Secret" not in repr(as_unreadable(data))


def test_a_lunar_birthday_from_outlook_touches_only_its_day():
    birthday = event("DTSTART;VALUE=DATE:19900127 X-MICROSOFT-RRULE:FREQ=YEARLY;BYMONTH=1;BYMONTHDAY=1")
    year = at("01-01 00:00", 365 * 1440).span(UTC)
    assert may_take(calendar(["X-MICROSOFT-CALSCALE:ChineseLunar"], birthday), year) == ["23 00-24 00"]
