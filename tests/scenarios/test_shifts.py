"""A move is what the user said, counted from the event as it is when the plan is made."""

from datetime import UTC, timedelta

import pytest

from tests.support.client import questions, values
from tests.support.stored import day, monday, only, series, starts, timed

pytestmark = pytest.mark.anyio


async def test_a_series_shifts_twice_in_one_plan_from_a_moved_occurrence(account, calwarden):
    account.add_calendar("Work")
    moved = [(monday(7, "09:00"), monday(7, "16:00"))]
    account.put("Work", series("Sync", monday(0, "09:00"), "FREQ=WEEKLY;COUNT=3", overrides=moved))
    chosen = {"match_date": str(monday(7)), "scope": "all"}
    async with calwarden.connect() as assistant:
        first = await assistant.plan("preview_reschedule", **chosen, start="an hour later")
        await assistant.apply(
            "preview_reschedule", **chosen, start="推迟半小时", extend_plan=first["plan_id"]
        )
    assert starts(account, "Work") == [monday(0, "10:30"), monday(7, "17:30"), monday(14, "10:30")]


async def test_the_preview_says_that_a_moved_date_stays_behind(account, calwarden):
    account.add_calendar("Work")
    moved = [(monday(7, "09:00"), monday(7, "16:00"))]
    account.put("Work", series("Sync", monday(0, "09:00"), "FREQ=WEEKLY;COUNT=3", overrides=moved))
    async with calwarden.connect() as assistant:
        plan = await assistant.plan(
            "preview_reschedule", match_date=str(monday(0)), scope="all", start="an hour later"
        )
    assert plan["changes"][0]["notes"] == ["1 date that was moved on its own keeps its time."]


async def test_a_fresh_plan_counts_from_where_a_rival_has_put_the_event(account, calwarden):
    account.add_calendar("Work")
    name = account.put("Work", timed("Review", day(2, "10:00"), 60, uid="review"))
    review = {"match_text": "Review"}
    async with calwarden.connect() as assistant:
        plan = await assistant.plan("preview_reschedule", **review, start="an hour earlier")
        plan = await assistant.plan(
            "preview_reschedule", **review, end="15 minutes earlier", extend_plan=plan["plan_id"]
        )
        account.put("Work", timed("Review", day(4, "14:00"), 90, uid="review"), name)
        fresh = await assistant.confirm(plan_id=plan["plan_id"])
        assert fresh["status"] == "changed"
        assert (await assistant.confirm(plan_id=fresh["plan_id"]))["status"] == "done"
    stored = only(account, "Work")
    assert (stored.start, stored.end) == (day(4, "13:00"), day(4, "14:15"))


async def test_a_weekday_is_asked_with_the_events_week_first(account, calwarden):
    account.add_calendar("Work")
    account.put("Work", timed("Review", monday(1, "10:00"), 60))
    async with calwarden.connect() as assistant:
        result = await assistant.preview_reschedule(match_text="Review", start="Wednesday 3pm")
        await assistant.apply(
            "preview_reschedule", match_text="Review", start=values(questions(result)["start"])[0]
        )
    assert only(account, "Work").start == monday(2, "15:00")


async def test_an_alarm_and_a_places_coordinates_go_with_their_fields_and_come_back(any_account, calwarden):
    any_account.add_calendar("Work")
    ring = day(1, "18:00")
    trigger = f"TRIGGER;VALUE=DATE-TIME:{ring.astimezone(UTC):%Y%m%dT%H%M%SZ}"
    alarm = "BEGIN:VALARM", "ACTION:AUDIO", trigger, "ACKNOWLEDGED:20200101T000000Z", "END:VALARM"
    any_account.put("Work", timed("Review", day(2, "10:00"), 60, "LOCATION:Old", "GEO:1.5;2.5", *alarm))

    def held():
        event = only(any_account, "Work")
        (alarm,) = event.walk("VALARM")
        return alarm["TRIGGER"].dt, "ACKNOWLEDGED" in alarm, "GEO" in event

    async with calwarden.connect() as assistant:
        plan = await assistant.plan("preview_reschedule", match_text="Review", start="2 days later")
        done = await assistant.apply(
            "preview_update", match_text="Review", location="New", extend_plan=plan["plan_id"]
        )
        assert held() == (ring + timedelta(days=2), False, False)
        await assistant.apply("preview_undo", plan_id=done["plan_id"])
    assert held() == (ring, True, True)
