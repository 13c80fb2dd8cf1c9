"""A call's work follows what it is asked for, and not the size of the calendar around that."""

from datetime import timedelta
from unittest import mock

import pytest

from guards.ical.reading import item
from guards.plans import plan
from tests.support.stored import day, series, timed

pytestmark = pytest.mark.anyio


@pytest.fixture
def made(account):
    """Counts the occurrences that are made, in a calendar with a daily series and a long trip."""
    account.add_calendar("Work")
    account.put("Work", series("Standup", day(1, "09:00"), "FREQ=DAILY"))
    account.put("Work", timed("Trip", day(2, "12:00"), 60 * 24 * 20))
    with mock.patch.object(item, "Occurrence", wraps=item.Occurrence) as counted:
        yield counted


async def test_pages_of_five_years_expand_only_their_own_days_and_name_what_is_unreadable_later(
    account, calwarden, made
):
    account.plant("Work", timed("Odd", day(900, "09:00"), 60, "RRULE:FREQ=NEVER"))
    asked, listed = {"start": str(day(1)), "end": str(day(1800)), "limit": 7}, []
    async with calwarden.connect() as assistant:
        for _ in range(4):
            page = await assistant.list_events(**asked)
            assert len(page["unreadable"]) == 1
            listed += page["events"]
            asked["cursor"] = page["next_cursor"]
        assert made.call_count < 400
        whole = await assistant.list_events(start=str(day(1)), end=str(day(30)), limit=28)
    assert listed == whole["events"]


async def test_totals_of_several_years_count_an_event_once_where_the_years_meet(account, calwarden, made):
    account.put("Work", timed("Cruise", day(360, "12:00"), 60 * 24 * 20))
    async with calwarden.connect() as assistant:
        added = (await assistant.list_events(start=str(day(3)), end=str(day(802)), totals=True))["totals"]
    assert added["count"] == 800 + 2
    assert added["minutes"] == 800 * 60 + (20 * 24 - 12) * 60 + 20 * 24 * 60


async def test_a_plan_of_several_series_is_checked_at_their_own_times_only(calwarden, made):
    plan = {}
    async with calwarden.connect() as assistant:
        for number, clock in enumerate(("14:00", "15:00", "16:00", "09:30")):
            made.reset_mock()
            plan = await assistant.plan(
                "preview_create",
                title=f"Course {number}",
                start=(day(30, clock) + timedelta(days=number)).isoformat(),
                duration_minutes=30,
                repeat="FREQ=MONTHLY",
                extend_plan=plan.get("plan_id"),
            )
    (warning,) = plan["warnings"]
    assert "Course 3" in warning["message"] and "Standup" in warning["message"]
    assert made.call_count < 365


@pytest.fixture
def five_dates(account):
    """The words for five dates of a series of 20 KB."""
    account.add_calendar("Work")
    data = series("Standup", day(1, "09:00"), "FREQ=DAILY")
    account.put("Work", data.replace(b"END:VEVENT", b"DESCRIPTION:" + b"x" * 20_000 + b"\r\nEND:VEVENT"))
    dates = f"{day(2, '09:00'):%F} to {day(6, '09:00'):%F}"
    return {"match_text": "Standup", "match_date": dates, "which": "all", "scope": "this"}


async def test_a_plan_keeps_each_version_of_a_series_parsed_however_large(calwarden, five_dates, monkeypatch):
    monkeypatch.setattr(plan._remembered, "_limit", 0)
    with mock.patch.object(plan._remembered, "_function", wraps=plan.read) as read:
        async with calwarden.connect() as assistant:
            assert (await assistant.plan("preview_cancel", **five_dates))["change_count"] == 5
    assert read.call_count == 6


@pytest.mark.parametrize(("limit", "reason"), [(75_000, "too_large"), (95_000, None)])
async def test_too_many_versions_of_a_large_series_are_refused(
    calwarden, five_dates, monkeypatch, limit, reason
):
    monkeypatch.setattr("guards.planner.limits.MAX_VERSION_BYTES", limit)
    async with calwarden.connect() as assistant:
        assert (await assistant.preview_cancel(**five_dates)).get("reason") == reason
