from dataclasses import replace

import pytest

from guards.ical import Edit, Reach, cancel, change, reach, read
from guards.model.events import Person
from guards.model.results import Blocked, NeedsClarification
from guards.render.edit_errors import explain_edit_errors
from tests.guards.ical.samples import (
    ALARM,
    BERLIN,
    GUESTS,
    ME,
    MONDAY,
    SHANGHAI,
    answers,
    at,
    calendar,
    changed,
    event,
    key,
    lines_of,
    occurrences,
    override,
    sequences,
    single,
    starts,
    whole_days,
)

# 10 March is cancelled, the 24th moved to the 25th, and 7 April has a title of its own.
SERIES = calendar(
    event(
        MONDAY,
        "RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=6 EXDATE:20310310T090000Z SUMMARY:Sync CLASS:PRIVATE",
        GUESTS,
        ALARM,
    ),
    override("0324", "0325T1400", "0325T1500", "SUMMARY:Sync", GUESTS),
    override("0407", "0407T1000", "0407T1100", "SUMMARY:Finale", GUESTS),
)
RANGED = calendar(
    event(MONDAY, "RRULE:FREQ=WEEKLY;COUNT=4 SUMMARY:Early"),
    event("RECURRENCE-ID;RANGE=THISANDFUTURE:20310310T090000Z DTSTART:20310311T090000Z SUMMARY:Late"),
)
LOOSE = calendar(override("0310", "0310T1000", "0310T1100"), override("0317", "0318T1000", "0318T1100"))


def titles(*objects):
    return " ".join(each.details.title or "-" for each in occurrences(*objects))


def days(*objects):
    return " ".join(each[:5] for each in starts(*objects))


def cancelled(data, start, scope):
    return cancel(data, key(data, start), scope, ME).data


def test_this_writes_an_override_that_inherits_guests_alarms_and_class():
    result = changed(SERIES, "03-17", "this", when=at("03-18 09:00"))
    moved = read(result.data).occurrence(result.key, BERLIN)
    assert days(result.data) == "03-03 03-18 03-25 03-31 04-07"
    assert (moved.when, moved.details.reminders, result.data.count(b"CLASS:PRIVATE")) == (
        at("03-18 09:00"),
        (10,),
        2,
    )
    assert answers(moved.details) == {"me": "accepted", "lin": "needs_action"}
    assert SERIES.partition(b"BEGIN:VEVENT")[2].removesuffix(b"END:VCALENDAR\r\n") in result.data
    assert (result.data.count(b"BYDAY=MO"), sequences(result.data)) == (1, [1])


def test_a_guest_for_one_occurrence_gives_the_whole_object_an_organizer():
    data = changed(
        single(MONDAY, "RRULE:FREQ=DAILY;COUNT=2"), "03-04", "this", add=(Person("a@example.org"),)
    ).data
    assert [(each.organizer.email, len(each.attendees)) for each in read(data).versions] == [
        ("me@example.org", 0),
        ("me@example.org", 1),
    ]


def test_all_moves_the_rule_and_keeps_cancelled_and_moved_occurrences():
    data = changed(SERIES, "03-17", "all", when=at("03-19 16:00", 30)).data
    assert starts(data) == ["03-05 16:00", "03-19 16:00", "03-25 14:00", "04-02 16:00", "04-09 16:00"]
    assert [each.when.length.seconds // 60 for each in occurrences(data)] == [30, 30, 60, 30, 30]
    assert (read(data).rule, titles(data)) == ("FREQ=WEEKLY;BYDAY=WE;COUNT=6", "Sync Sync Sync Sync Finale")
    assert [answers(each)["lin"] for each in read(data).versions] == [
        "needs_action",
        "accepted",
        "needs_action",
    ]
    assert sequences(data) == [1, 1, 1]


@pytest.mark.parametrize(
    ("when", "first"),
    [
        (at("03-25 16:00"), at("03-03 16:00")),
        (at("03-26 16:00"), at("03-05 16:00")),
        (at("03-25 14:00", 30), at("03-03 10:00", 30)),
    ],
)
def test_a_moved_occurrence_takes_the_series_along_only_in_what_changes(when, first):
    result = changed(SERIES, "03-25", "all", when=when)
    assert occurrences(result.data)[0].when == first
    assert read(result.data).occurrence(result.key, BERLIN).when == when


def test_following_splits_the_series_and_keeps_the_total():
    result = changed(SERIES, "03-17", "following", when=at("03-17 12:00"))
    assert starts(result.data) == ["03-03 10:00"]
    assert starts(result.split) == ["03-17 12:00", "03-25 14:00", "03-31 12:00", "04-07 12:00"]
    assert [read(each).rule[-7:] for each in (result.data, result.split)] == ["COUNT=2", "COUNT=4"]
    assert (read(result.split).uid, answers(read(result.data).versions[0])["lin"]) == (
        "split@example.org",
        "accepted",
    )
    assert read(result.split).occurrence(result.key, BERLIN).when == at("03-17 12:00")


def test_following_at_the_first_live_occurrence_is_all():
    data = single(MONDAY, "RRULE:FREQ=WEEKLY;COUNT=3 EXDATE:20310303T090000Z")
    assert changed(data, "03-10", "following", title="New") == changed(data, "03-10", "all", title="New")
    assert cancelled(data, "03-10", "following") is None


@pytest.mark.parametrize("scope", ["this", "following", "all"])
def test_no_scope_writes_anything_where_nothing_changes(scope):
    same = {"when": at("03-17 10:00"), "title": "Sync"}
    for result in (
        changed(SERIES, "03-17", scope, **same),
        changed(SERIES, "03-17", scope, rule="FREQ=WEEKLY;COUNT=6"),
    ):
        assert (result.data, result.split) == (SERIES, None)


def test_text_reaches_overrides_without_their_own_and_always_the_chosen_one():
    assert titles(changed(SERIES, "03-03", "all", title="New").data) == "New New New New Finale"
    assert titles(changed(SERIES, "04-07", "all", title="New").data) == "New New New New New"
    result = changed(SERIES, "03-17", "following", remove=("lin@example.org",))
    assert ["lin" in answers(each.details) for each in occurrences(result.data, result.split)] == [True] + [
        False
    ] * 4


@pytest.mark.parametrize(
    ("rule", "start", "expected"),
    [
        ("FREQ=WEEKLY;UNTIL=20310317T090000Z", "03-05 10:00", "03-05 03-12 03-19"),
        ("FREQ=WEEKLY;UNTIL=20310323", "03-01 10:00", "03-01 03-08 03-15"),
        ("FREQ=WEEKLY;BYDAY=MO,TH;COUNT=3", "03-10 12:00", "03-10 03-13 03-17"),
        ("FREQ=DAILY;BYHOUR=10;COUNT=2", "03-04 12:00", "03-04 03-05"),
        ("FREQ=MONTHLY;BYMONTHDAY=3;COUNT=3", "02-27 10:00", "02-27 03-27 04-27"),
        ("FREQ=MONTHLY;BYDAY=1MO;COUNT=3", "03-17 10:00", "03-17 04-21 05-19"),
        ("FREQ=MONTHLY;BYDAY=MO;BYSETPOS=1;COUNT=2", "03-03 12:00", "03-03 04-07"),
        ("FREQ=YEARLY;BYMONTH=3;BYMONTHDAY=3;COUNT=2", "01-31 10:00", "01-31 01-31"),
    ],
)
def test_a_rule_moves_with_its_series(rule, start, expected):
    data = changed(single(MONDAY, f"RRULE:{rule}"), "03-03", "all", when=at(start)).data
    assert starts(data) == [f"{day} {start[6:]}" for day in expected.split()]


@pytest.mark.parametrize("scope", ["following", "all"])
@pytest.mark.parametrize(
    ("rule", "start"),
    [
        ("FREQ=WEEKLY;BYDAY=MO,TH", "04-08 10:00"),
        ("FREQ=MONTHLY;BYDAY=1MO", "04-08 10:00"),
        ("FREQ=MONTHLY;BYDAY=MO;BYSETPOS=1", "04-08 10:00"),
        ("FREQ=MONTHLY", "05-31 10:00"),
        ("FREQ=DAILY;BYHOUR=10,17", "04-07 11:00"),
    ],
)
def test_a_rule_that_moves_with_more_than_one_meaning_is_a_question(rule, start, scope):
    data = single(MONDAY, f"RRULE:{rule}")
    chosen = "04-03" if rule == "FREQ=MONTHLY" else "04-07"
    with pytest.raises(NeedsClarification) as caught, explain_edit_errors(BERLIN):
        changed(data, chosen, scope, when=at(start))
    (question,) = caught.value.questions
    assert (question.field, question.reason) == ("scope", "ambiguous")
    assert start in starts(changed(data, chosen, question.options[0].value, when=at(start)).data)


def test_a_new_hour_is_no_question_where_it_is_a_new_day_only_on_the_series_clock():
    data = single("DTSTART:20310303T003000Z RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TH;COUNT=4")
    moved = changed(
        data, "03-03", "all", replace(ME, zone=SHANGHAI), when=at("03-03 07:30", 0, SHANGHAI)
    ).data
    assert starts(moved, zone=SHANGHAI) == [f"03-{day} 07:30" for day in ("03", "06", "17", "20")]


def test_a_series_becomes_all_day_and_timed_again():
    data = single(MONDAY, "RRULE:FREQ=WEEKLY;UNTIL=20310317T090000Z EXDATE:20310310T090000Z")
    whole = changed(data, "03-03", "all", when=whole_days("03-04")).data
    assert {"RRULE:FREQ=WEEKLY;UNTIL=20310318", "EXDATE;VALUE=DATE:20310311"} <= set(lines_of(whole))
    assert starts(changed(whole, "03-04", "all", when=at("03-04 23:00")).data) == [
        "03-04 23:00",
        "03-18 23:00",
    ]


def test_a_new_rule_begins_on_the_first_day_that_fits_and_keeps_the_moved():
    result = changed(SERIES, "03-17", "all", rule="FREQ=WEEKLY;BYDAY=FR;COUNT=4")
    assert days(result.data) == "03-07 03-14 03-21 03-25 03-28"
    assert read(result.data).occurrence(result.key, BERLIN).when == at("03-21 10:00")


def test_ending_a_series_sooner_keeps_the_answers():
    data = changed(SERIES, "03-03", "all", rule="FREQ=WEEKLY;UNTIL=20310320").data
    assert (days(data), answers(read(data).versions[0])["lin"], sequences(data)) == (
        "03-03 03-17",
        "accepted",
        [1],
    )


def test_a_new_time_with_a_new_rule_is_no_question():
    data = single(MONDAY, "RRULE:FREQ=WEEKLY;BYDAY=MO,TH")
    result = changed(
        data, "03-10", "following", when=at("03-11 09:00"), rule="FREQ=WEEKLY;BYDAY=TU,TH;COUNT=3"
    )
    assert (days(result.data), days(result.split), sequences(result.split)) == (
        "03-03 03-06",
        "03-11 03-13 03-18",
        [1],
    )


def test_a_series_stops_repeating_at_the_chosen_occurrence():
    alone, ended = (changed(SERIES, "03-25", scope, rule="") for scope in ("all", "following"))
    assert (starts(alone.data), alone.key, read(alone.data).versions[0].private) == (
        ["03-25 14:00"],
        "",
        True,
    )
    assert (days(ended.data), ended.split) == ("03-03 03-17 03-25", None)


@pytest.mark.parametrize(
    ("chosen", "scope", "edit", "field"),
    [
        ("03-17", None, Edit(title="New"), "scope"),
        ("03-17", "this", Edit(rule="FREQ=DAILY"), "scope"),
        (None, "this", Edit(), "event_id"),
    ],
)
def test_a_missing_scope_a_rule_for_one_occurrence_and_a_lost_occurrence_are_questions(
    chosen, scope, edit, field
):
    with pytest.raises(NeedsClarification) as caught, explain_edit_errors(BERLIN):
        change(SERIES, key(SERIES, chosen) if chosen else "aaaaaa", scope, edit, ME, "split")
    assert caught.value.questions[0].field == field


@pytest.mark.parametrize(
    ("data", "start", "scope", "left"),
    [
        (SERIES, "03-17", "this", "03-03 03-25 03-31 04-07"),
        (SERIES, "03-25", "this", "03-03 03-17 03-31 04-07"),
        (SERIES, "03-31", "following", "03-03 03-17 03-25"),
        (RANGED, "03-11", "this", "03-03 03-18 03-25"),
        (RANGED, "03-18", "following", "03-03 03-11"),
        (LOOSE, "03-10", "this", "03-18"),
        (LOOSE, "03-18", "following", "03-10"),
        (single(MONDAY, "RRULE:FREQ=DAILY RDATE:20310301T090000Z"), "03-03", "following", "03-01"),
        (single(MONDAY, "RRULE:FREQ=DAILY RRULE:FREQ=WEEKLY"), "03-05", "following", "03-03 03-04"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_cancelling_leaves_the_other_occurrences(data, start, scope, left):
    assert days(cancelled(data, start, scope)) == left


def test_cancelling_the_last_live_occurrence_deletes_the_object():
    data = cancelled(single(MONDAY, "RRULE:FREQ=DAILY;COUNT=2"), "03-03", "this")
    assert sequences(data) == [1]
    assert cancelled(data, "03-04", "this") is None


def test_one_occurrence_of_a_range_changes_alone():
    assert titles(changed(RANGED, "03-11", "this", title="New").data) == "Early New Late Late"
    assert titles(changed(RANGED, "03-18", "this", title="New").data) == "Early Late New Late"
    assert days(changed(RANGED, "03-11", "this", when=at("03-13 10:00")).data) == "03-03 03-13 03-18 03-25"


def test_text_changes_in_occurrences_held_without_their_master():
    assert titles(changed(LOOSE, "03-18", "all", title="New").data) == "New New"
    assert titles(changed(LOOSE, "03-18", "following", title="New").data) == "- New"


@pytest.mark.parametrize("data", [RANGED, LOOSE], ids=["range", "no master"])
def test_a_series_that_cannot_be_moved_safely_is_refused(data):
    with pytest.raises(Blocked) as caught, explain_edit_errors(BERLIN):
        changed(data, "03-18", "all", when=at("03-19 10:00"))
    assert caught.value.reason == "unsupported"


def test_reach_counts_the_live_occurrences_in_scope():
    item, chosen = read(SERIES), key(SERIES, "03-17")
    assert reach(item, chosen, "this", BERLIN) == Reach(1, [at("03-17 10:00")])
    assert reach(item, chosen, "following", BERLIN) == Reach(
        4, [at("03-17 10:00"), at("03-25 14:00"), at("03-31 10:00")]
    )
    assert reach(item, chosen, "all", BERLIN).count == 5
    endless = reach(read(single(MONDAY, "RRULE:FREQ=DAILY")), chosen, "following", BERLIN)
    assert endless == Reach(None, [at(f"03-{day} 10:00") for day in (17, 18, 19)])


def test_the_last_extra_date_can_be_moved_as_following():
    data = single(MONDAY, "RRULE:FREQ=DAILY;COUNT=2 RDATE:20310310T090000Z")
    result = changed(data, "03-10", "following", when=at("03-10 15:00"))
    assert starts(result.data, result.split) == ["03-03 10:00", "03-04 10:00", "03-10 15:00"]
    assert read(result.split).occurrence(result.key, BERLIN).when == at("03-10 15:00")


def test_an_event_that_lacks_its_last_line_can_be_made_a_series():
    data = single(MONDAY).removesuffix(b"\r\nEND:VCALENDAR\r\n")
    assert len(starts(changed(data, rule="FREQ=DAILY;COUNT=2").data)) == 2
