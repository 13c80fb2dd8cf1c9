"""Whole days and busy time as Outlook writes them, and times that are marked as dates."""

import pytest

from guards.ical import InvalidObject, cancel, read
from tests.guards.ical.samples import (
    BERLIN,
    INVITED,
    ME,
    MONDAY,
    NEW_YORK,
    SHANGHAI,
    YEARS,
    at,
    calendar,
    changed,
    event,
    key,
    lines_of,
    occurrences,
    single,
    starts,
    whole_days,
)

FLAG = "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"
STATUS = "X-MICROSOFT-CDO-BUSYSTATUS"
MARKED = "DTSTART;VALUE=DATE:20310303T000000"


def midnights(zone, first="0303", last="0304"):
    return f"DTSTART;TZID={zone}:2031{first}T000000 DTEND;TZID={zone}:2031{last}T000000"


@pytest.mark.parametrize(
    ("lines", "when"),
    [
        (f"{midnights('Asia/Shanghai')} {FLAG}", whole_days("03-03")),
        (f"{midnights('Asia/Tokyo')} X-MICROSOFT-MSNCALENDAR-ALLDAYEVENT:true", whole_days("03-03")),
        (f"{midnights('Europe/Berlin', '0329', '0331')} {FLAG}", whole_days("03-29", 2)),
        (f"{midnights('Europe/Berlin', '1026', '1027')} {FLAG}", whole_days("10-26")),
        (f"DTSTART:20310303T000000 DTEND:20310304T235900 {FLAG}", whole_days("03-03", 2)),
        (f"DTSTART:20310303T000000Z DURATION:PT24H {FLAG}", whole_days("03-03")),
        (f"DTSTART:20310303T000000Z {FLAG}", whole_days("03-03")),
        (f"DTSTART:20310302T160000Z DTEND:20310303T160000Z {FLAG}", whole_days("03-03")),
        (f"DTSTART:20310308T050000Z DTEND:20310310T040000Z {FLAG}", whole_days("03-08", 2)),
        (f"{MARKED} DTEND;VALUE=DATE:20310303T235959", whole_days("03-03")),
        (f"{MARKED} DTEND;VALUE=DATE:20310305T000000", whole_days("03-03", 2)),
    ],
)
def test_whole_days_are_on_their_dates_for_every_viewer(lines, when):
    for zone in (SHANGHAI, NEW_YORK):
        assert [each.when for each in occurrences(single(lines), zone=zone)] == [when]


@pytest.mark.parametrize(
    ("lines", "when"),
    [
        (f"{MONDAY} {FLAG}", at("03-03 10:00")),
        (f"DTSTART:20310303T090000Z DTEND:20310303T100000Z {FLAG}", at("03-03 10:00")),
        (f"DTSTART:20310303T000000 DTEND:20310303T010000 {FLAG}", at("03-03 00:00")),
        (f"DTSTART:20310303T100000Z DTEND:20310304T100000Z {FLAG}", at("03-03 11:00", 1440)),
        (f"{midnights('Europe/Berlin')} X-MICROSOFT-CDO-ALLDAYEVENT:FALSE", at("03-03 00:00", 1440)),
        (f"{MARKED} DTEND;VALUE=DATE:20310303T013000", at("03-03 00:00", 90)),
        (f"{MARKED} DTEND:20310304T060000", at("03-03 00:00", 1800)),
        (f"{MARKED}Z DURATION:PT90M", at("03-03 01:00", 90)),
        ("DTSTART;VALUE=DATE;TZID=Asia/Shanghai:20310303T000000 DURATION:PT1H", at("03-02 17:00")),
    ],
)
def test_an_event_with_times_keeps_them_whatever_it_is_marked(lines, when):
    assert [each.when for each in occurrences(single(lines))] == [when]


@pytest.mark.parametrize(
    ("zone", "until", "excepted"),
    [("Asia/Shanghai", "0306T160000", "0303T160000"), ("Pacific/Honolulu", "0308T095959", "0304T100000")],
)
def test_a_series_of_whole_days_has_its_exceptions_on_their_days(zone, until, excepted):
    rule = f"RRULE:FREQ=DAILY;UNTIL=2031{until}Z EXDATE:2031{excepted}Z"
    data = calendar(
        event(midnights(zone), FLAG, rule),
        event(f"RECURRENCE-ID;TZID={zone}:20310305T000000", midnights(zone, "0310", "0311")),
        event(f"RECURRENCE-ID;TZID={zone}:20310306T000000 DTSTART:20310306T090000Z DURATION:PT1H", FLAG),
    )
    assert starts(data) == ["03-03", "03-06 10:00", "03-07", "03-10"]


EAST_IN_UTC = "DTSTART:20310302T160000Z DTEND:20310303T160000Z"
WEST_IN_UTC = "DTSTART:20310303T050000Z DTEND:20310304T050000Z"
UNKNOWN = midnights("Customized")


@pytest.mark.parametrize(
    "days", [midnights("Europe/Berlin"), midnights("America/New_York"), EAST_IN_UTC, WEST_IN_UTC, UNKNOWN]
)
def test_a_series_of_whole_days_is_changed_by_its_days(days):
    data = single(days, FLAG, "RRULE:FREQ=DAILY;UNTIL=20310306T120000Z")
    for scope in ("this", "following"):
        retitled = changed(data, "03-04", scope, title="New")
        assert starts(retitled.data, retitled.split) == ["03-03", "03-04", "03-05", "03-06"]
    assert starts(changed(data, "03-03", "all", when=whole_days("03-04")).data)[::3] == ["03-04", "03-07"]
    timed = changed(data, "03-04", "this", when=at("03-04 00:00", 1440)).data
    assert starts(timed, zone=NEW_YORK) == ["03-03", "03-03 18:00", "03-05", "03-06"]
    assert starts(cancel(data, key(data, "03-04"), "this", ME).data) == ["03-03", "03-05", "03-06"]
    assert starts(cancel(data, key(data, "03-05"), "following", ME).data) == ["03-03", "03-04"]


def test_a_series_in_utc_has_its_exceptions_written_where_other_programs_look_for_them():
    data = single(EAST_IN_UTC, FLAG, "RRULE:FREQ=WEEKLY")
    data = changed(data, "03-10", "this", title="New").data
    data = cancel(data, key(data, "03-17"), "this", ME).data
    assert {"RECURRENCE-ID:20310309T160000Z", "EXDATE:20310316T160000Z"} <= set(lines_of(data))


def test_a_series_in_utc_whose_weekdays_may_be_the_organizers_stays_timed_throughout():
    data = single(EAST_IN_UTC, FLAG, "RRULE:FREQ=WEEKLY;BYDAY=SU,MO;COUNT=2")
    assert starts(changed(data, "03-03", "this", title="New").data) == ["03-02 17:00", "03-03 17:00"]


def test_a_moved_day_that_has_no_flag_of_its_own_outlasts_its_series_as_a_day():
    moved = event("RECURRENCE-ID;TZID=Asia/Tokyo:20310304T000000", midnights("Asia/Tokyo", "0310", "0311"))
    data = calendar(event(midnights("Asia/Tokyo"), FLAG, "RRULE:FREQ=DAILY;COUNT=3"), moved)
    assert starts(changed(data, "03-10", "all", rule="").data) == ["03-10"]


def test_an_unknown_zone_matters_as_soon_as_a_time_is_given_in_it():
    timed = event(
        "RECURRENCE-ID;TZID=Customized:20310304T000000 DTSTART;TZID=Customized:20310304T090000", FLAG
    )
    for data in (single(UNKNOWN), calendar(event(UNKNOWN, FLAG, "RRULE:FREQ=DAILY"), timed)):
        with pytest.raises(InvalidObject, match="unknown_zone"):
            read(data)


def test_a_time_that_is_marked_as_a_date_is_edited_as_a_time():
    data = single(MARKED, "DTEND;VALUE=DATE:20310303T013000 RRULE:FREQ=DAILY;COUNT=2")
    retitled = changed(data, "03-04", "this", title="New").data
    assert [each.when for each in occurrences(retitled)] == [at("03-03 00:00", 90), at("03-04 00:00", 90)]
    assert starts(changed(data, "03-03", "all", when=at("03-03 09:00")).data) == [
        "03-03 09:00",
        "03-04 09:00",
    ]


def test_a_whole_day_with_a_broken_rule_could_take_only_whole_days():
    with pytest.raises(InvalidObject) as caught:
        read(single(midnights("Asia/Shanghai"), FLAG, "RRULE:FREQ=SOMETIMES"))
    first, _ = next(caught.value.estimate.spans(YEARS, BERLIN))
    assert first == whole_days("03-03").span(BERLIN)


@pytest.mark.parametrize(
    ("lines", "transparent", "tentative"),
    [
        ([f"{STATUS}:FREE TRANSP:OPAQUE"], True, False),
        ([f"{STATUS}:WorkingElsewhere"], True, False),
        (["X-MICROSOFT-MSNCALENDAR-BUSYSTATUS:FREE"], True, False),
        ([f"{STATUS}:BUSY TRANSP:TRANSPARENT"], True, False),
        ([f"{STATUS}:OOF"], False, False),
        ([f"{STATUS}:SOMETHING"], False, False),
        ([f"{STATUS}:TENTATIVE X-MICROSOFT-CDO-INTENDEDSTATUS:BUSY"], False, True),
        ([f"{STATUS}:TENTATIVE X-MICROSOFT-CDO-INTENDEDSTATUS:BUSY", INVITED], False, False),
        ([f"{STATUS}:TENTATIVE X-MICROSOFT-CDO-INTENDEDSTATUS:FREE", INVITED], True, False),
        (["STATUS:TENTATIVE"], False, True),
    ],
)
def test_the_busy_status_says_whether_time_is_taken(lines, transparent, tentative):
    (details,) = read(single(MONDAY, *lines)).versions
    assert (details.transparent, details.tentative) == (transparent, tentative)
