from datetime import UTC, datetime, timedelta

import pytest

from guards.ical import InvalidObject, read
from guards.ical.reading.vtimezone import DefinedZone, definition
from guards.ical.syntax.lines import parse
from tests.guards.ical.samples import NEW_YORK, calendar, event, starts, vtimezone

OUTLOOK = (
    ("16010101T030000", "+0200", "+0100", "RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=10"),
    ("16010101T020000", "+0100", "+0200", "RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=3"),
)


def noon(tzid, *definitions):
    """The UTC times of noon on 1 January and 1 July."""
    lines = (f"DTSTART;TZID={tzid}:20310101T120000", "RRULE:FREQ=MONTHLY;INTERVAL=6;COUNT=2")
    return " ".join(each[6:] for each in starts(calendar(*definitions, event(lines)), zone=UTC))


def fixed(name, offset):
    return vtimezone(name, ("19700101T000000", offset, offset))


@pytest.mark.parametrize(
    ("tzid", "expected"),
    [
        ("europe/berlin", "11:00 10:00"),
        ("/mozilla.org/20050126_1/Europe/Berlin", "11:00 10:00"),
        ("/softwarestudio.org/Tzfile/America/Argentina/Buenos_Aires", "15:00 15:00"),
        ("Asia/Calcutta", "06:30 06:30"),
        ("China Standard Time", "04:00 04:00"),
        ("中国标准时间", "04:00 04:00"),
        ("Eastern Standard Time 1", "17:00 16:00"),
        ('"(UTC+01:00) Amsterdam, Berlin, Bern"', "11:00 10:00"),
        ("(GMT-05:00) Eastern Time (US & Canada)", "17:00 16:00"),
        ("(UTC+08:00) 北京，重庆，香港特别行政区", "04:00 04:00"),
        ("GMT+08:00", "04:00 04:00"),
        ("UTC-5", "17:00 17:00"),
        ("Etc/GMT-8", "04:00 04:00"),
        ("UTC", "12:00 12:00"),
    ],
)
def test_an_undefined_zone_is_known_by_its_name(tzid, expected):
    assert noon(tzid) == expected


@pytest.mark.parametrize("tzid", ["CST", "Office", "../../etc/passwd", '"(UTC+01:00) Somewhere"', "GMT+99"])
def test_a_name_that_settles_nothing_is_unreadable(tzid):
    with pytest.raises(InvalidObject, match="unknown_zone"):
        noon(tzid)


def test_two_objects_may_define_one_name_differently():
    found = [noon("Office", fixed("Office", offset)) for offset in ("+0800", "-0500", "+0800")]
    assert found == ["04:00 04:00", "17:00 17:00", "04:00 04:00"]


def test_a_places_name_beats_a_stale_definition():
    assert noon("Europe/Berlin", fixed("Europe/Berlin", "+0100")) == "11:00 10:00"


@pytest.mark.parametrize("name", ["GMT", "China Standard Time", "Customized Time Zone"])
def test_a_definition_beats_any_other_name(name):
    assert noon(name, vtimezone(name, *OUTLOOK)) == "11:00 10:00"


def test_an_empty_definition_leaves_it_to_the_name():
    assert noon("China Standard Time", vtimezone("China Standard Time")) == "04:00 04:00"


@pytest.mark.parametrize(
    "rule", ["FREQ=SECONDLY", "FREQ=YEARLY;INTERVAL=0", "FREQ=YEARLY;BYDAY=MO", "FREQ=DAILY;BYSETPOS=2"]
)
def test_a_hostile_definition_is_unreadable(rule):
    zone = vtimezone("Office", ("16010101T000000", "+0100", "+0200", f"RRULE:{rule}"))
    with pytest.raises(InvalidObject, match="unknown_zone"):
        read(calendar(zone, event("DTSTART;TZID=Office:20310101T120000")))


def test_a_definition_with_a_history_agrees_with_the_database_around_every_change():
    lines = vtimezone(
        "Eastern",
        ("19870405T020000", "-0500", "-0400", "RRULE:FREQ=YEARLY;BYMONTH=4;BYDAY=1SU;UNTIL=20060402T070000Z"),
        ("19671029T020000", "-0400", "-0500", "RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU;COUNT=40"),
        ("20070311T020000", "-0500", "-0400", "RDATE:20080309T020000"),
        ("20071104T020000", "-0400", "-0500", "RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=1SU"),
    )
    zone = DefinedZone(definition(parse("\n".join(lines).encode()).components("VTIMEZONE")[0]))
    sundays = [datetime(2005, 1, 2) + timedelta(weeks=week) for week in range(4 * 52)]
    for wall in (day + timedelta(hours=hour, minutes=30) for day in sundays for hour in (0, 1, 2, 5, 6, 7)):
        for fold in (0, 1):
            assert zone.utcoffset(wall.replace(fold=fold)) == NEW_YORK.utcoffset(wall.replace(fold=fold))
        ours, theirs = (wall.replace(tzinfo=UTC).astimezone(each) for each in (zone, NEW_YORK))
        assert (ours.isoformat(), ours.fold) == (theirs.isoformat(), theirs.fold)
