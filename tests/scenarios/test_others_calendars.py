"""Events in someone else's calendar, and one meeting that is in several."""

from urllib.parse import urlsplit

import pytest

from tests.support.client import questions, values, verdict
from tests.support.stored import answers, day, monday, only, series, starts, timed

pytestmark = pytest.mark.anyio

DAY = str(monday(0))
CHIEF = "ATTENDEE;CN=Chief;PARTSTAT=ACCEPTED:mailto:chief@example.org"


@pytest.fixture(autouse=True)
def calendars(account):
    account.add_calendar("Work")
    account.add_shared_calendar("Chief", writable=True)


def review(account, clock="10:00", organizer=None, answer="ACCEPTED"):
    me = f"ATTENDEE;PARTSTAT={answer}:mailto:{account.email}"
    people = f"ORGANIZER:mailto:{organizer or account.email}", me, CHIEF
    return timed("Review", monday(0, clock), 60, *people, uid="review")


def in_both(account, data):
    for name in ("Work", "Chief"):
        account.put(name, data)


async def test_a_match_in_someone_elses_calendar_is_offered_and_one_of_the_users_is_chosen(
    account, calwarden
):
    account.put("Chief", timed("Dentist", monday(0, "15:00"), 60))
    mine = {"match_text": "my dentist appointment", "match_date": DAY}
    async with calwarden.connect() as assistant:
        asked = questions(await assistant.preview_cancel(**mine))["event_id"]
        by_time = questions(await assistant.preview_cancel(match_date=f"{DAY} 15:00"))["event_id"]
        # The same title and hour in their calendar is no duplicate either.
        await assistant.apply(
            "preview_create", title="Dentist", start=f"{DAY}T15:00", duration_minutes=60, calendar="Work"
        )
        await assistant.apply("preview_cancel", **mine)
        assert (len(account.objects("Work")), len(account.objects("Chief"))) == (0, 1)
        await assistant.apply("preview_cancel", **mine, event_id=values(asked)[0])

    assert "someone else's" in asked["question"] and "someone else's" in asked["options"][0]["label"]
    assert values(by_time) == values(asked) and account.objects("Chief") == {}


async def test_a_new_event_goes_into_someone_elses_calendar_only_by_name(account, calwarden):
    calwarden.configure(access={"read_only": ["Work"]})
    async with calwarden.connect() as assistant:
        asked = await assistant.preview_create(title="Gym", start=f"{DAY}T07:00", duration_minutes=60)
    assert values(questions(asked)["calendar"]) == ["Chief"]


async def test_a_meeting_is_listed_once_and_changed_through_the_organizers_copy(account, calwarden):
    in_both(account, review(account))
    async with calwarden.connect() as assistant:
        (listed,) = (await assistant.list_events(start=DAY))["events"]
        guests_copy = await assistant.id_of("Review", calendar="Chief")
        by_words = await assistant.plan("preview_reschedule", match_text="Review", start="10:30")
        await assistant.apply("preview_reschedule", event_id=guests_copy, start="15:00")
        apart = (await assistant.list_events(start=DAY))["events"]
        free = await assistant.find_free_slots(start=f"{DAY} 10:00-11:00", duration_minutes=60)

    assert (listed["calendar"], listed["also_in"]) == ("Work", ["Chief"])
    assert (by_words["changes"][0]["calendar"], by_words["warnings"]) == ("Work", [])
    assert "Review" not in str(by_words["changes"][0]["notes"])
    assert (starts(account, "Work"), starts(account, "Chief")) == ([monday(0, "15:00")], [monday(0, "10:00")])
    # Radicale delivers nothing, so the guest's copy lags behind. It is shown as it is, and takes no time.
    assert [event["calendar"] for event in apart] == ["Chief", "Work"] and len(free["slots"]) == 1


async def test_a_meeting_does_not_clash_with_its_copy_in_a_calendar_that_counts(account, calwarden):
    in_both(account, review(account))
    calwarden.configure(preferences={"counts_as_busy": ["Chief"], "calendar": "Work"})
    async with calwarden.connect() as assistant:
        moved = await assistant.plan("preview_reschedule", match_text="Review", start="10:30")
        asked = questions(await assistant.preview_reschedule(match_text="Review", start=f"{DAY} morning"))
        new = await assistant.plan("preview_create", title="New", start=f"{DAY}T10:00", duration_minutes=30)
    assert moved["warnings"] == [] and "11:00" in [value[11:16] for value in values(asked["start"])]
    assert new["warnings"][0]["message"].count("“Review”") == 1


async def test_an_invitation_is_answered_in_the_users_own_copy(account, calwarden):
    in_both(account, review(account, organizer="chief@example.org", answer="NEEDS-ACTION"))
    async with calwarden.connect() as assistant:
        theirs = await assistant.id_of("Review", calendar="Chief")
        moved = await assistant.preview_reschedule(event_id=theirs, start="15:00")
        await assistant.apply("preview_respond", event_id=theirs, response="decline")
        free = await assistant.find_free_slots(start=f"{DAY} 10:00-11:00", duration_minutes=60)

    assert verdict(moved) == ("blocked", "not_organizer") and len(free["slots"]) == 1
    given = [answers(only(account, name))[account.email] for name in ("Work", "Chief")]
    assert given == ["DECLINED", "NEEDS-ACTION"]


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ("read_only", ("preview_only", "read_only")),
        ("busy_only", ("preview_only", "read_only")),
        ("hidden", ("blocked", "unsupported")),
    ],
)
async def test_a_guests_copy_is_no_way_round_a_limit(account, proxy, calwarden, limit, expected):
    in_both(account, review(account))
    proxy.rewrite(b"<owner />", b"<owner><href>/chief/</href></owner>", times=None)
    calwarden.configure(access={limit: ["Work"]})
    async with calwarden.connect() as assistant:
        guests_copy = await assistant.id_of("Review", calendar="Chief")
        assert verdict(await assistant.preview_reschedule(event_id=guests_copy, start="15:00")) == expected


async def test_a_meeting_that_the_user_keeps_in_a_shared_calendar_is_changed_there(account, calwarden):
    account.put("Chief", review(account))
    # Another organizer's meeting is another meeting, whatever its UID.
    account.put("Work", review(account, "12:00", organizer="kim@example.org").replace(b"Review", b"Other"))
    async with calwarden.connect() as assistant:
        await assistant.apply("preview_reschedule", event_id=await assistant.id_of("Review"), start="15:00")
    assert (starts(account, "Chief"), starts(account, "Work")) == ([monday(0, "15:00")], [monday(0, "12:00")])


@pytest.mark.parametrize("counted", [[], ["Chief"]])
async def test_the_other_copies_follow_a_split_a_swap_and_a_cancellation(account, calwarden, counted):
    people = f"ORGANIZER:mailto:{account.email}", CHIEF
    in_both(account, series("Review", monday(-7, "10:00"), "FREQ=WEEKLY;COUNT=4", *people))
    in_both(account, timed("Budget", monday(0, "15:00"), 60, *people))
    calwarden.configure(preferences={"counts_as_busy": counted, "calendar": "Work"})
    date = {"match_text": "Review", "match_date": DAY}
    async with calwarden.connect() as assistant:
        split = await assistant.plan("preview_reschedule", **date, start="10:30", scope="following")
        half = await assistant.plan("preview_reschedule", **date, start="15:00", scope="this")
        swap = await assistant.plan(
            "preview_reschedule", match_text="Budget", start="10:00", extend_plan=half["plan_id"]
        )
        gone = await assistant.plan("preview_cancel", **date, scope="this")
        hour = {"title": "Review", "duration_minutes": 60}
        anew = await assistant.plan(
            "preview_create", **hour, start=f"{DAY}T10:00", extend_plan=gone["plan_id"]
        )
        # The dates that stay still double-book the guest.
        theirs = await assistant.plan(
            "preview_create",
            **hour,
            start=f"{monday(7)}T10:30",
            calendar="Chief",
            extend_plan=anew["plan_id"],
        )
        none = await assistant.find_free_slots(start=f"{DAY} 10:00-11:00", duration_minutes=60)

    for plan in (split, swap, anew):
        assert plan["warnings"] == [] and "“Chief”" not in str(plan["changes"])
    assert [warning["code"] for warning in theirs["warnings"]] == ["conflict"]
    assert none["message"].count("“Review”") == 1


async def test_a_colleagues_coming_event_does_not_hide_the_users_past_one(account, calwarden):
    account.put("Work", timed("Dentist", day(-2, "10:00"), 60))
    account.put("Chief", timed("Dentist", monday(0, "10:00"), 60))
    async with calwarden.connect() as assistant:
        asked = questions(await assistant.preview_update(match_text="dentist", location="Here"))["event_id"]
    assert ["Work" in option["label"] for option in asked["options"]] == [True, False]


async def test_a_guests_copy_does_not_stand_in_for_one_that_cannot_be_read(account, proxy, calwarden):
    account.put("Chief", review(account))
    account.plant("Work", review(account).replace(b"SUMMARY", b"RRULE:FREQ=SOMETIMES\r\nSUMMARY"))
    proxy.rewrite(b"<owner />", b"<owner><href>/chief/</href></owner>", times=None)
    async with calwarden.connect() as assistant:
        moved = await assistant.preview_reschedule(event_id=await assistant.id_of("Review"), start="15:00")
    assert verdict(moved) == ("blocked", "unsupported")


async def test_a_shared_copy_is_not_changed_while_the_users_calendar_is_down(account, proxy, calwarden):
    in_both(account, review(account))
    proxy.answer(503, "REPORT", path=urlsplit(account.calendar("Work").url).path, times=None)
    async with calwarden.connect() as assistant:
        moved = await assistant.preview_reschedule(event_id=await assistant.id_of("Review"), start="15:00")
    assert verdict(moved) == ("failed", "unreachable")
