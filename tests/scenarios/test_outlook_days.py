"""Whole days that Outlook wrote as times, and times that are marked as dates."""

import pytest

from tests.guards.ical.samples import single
from tests.support.objects import event
from tests.support.stored import monday

pytestmark = pytest.mark.anyio


async def test_outlooks_free_days_are_listed_as_days_leave_time_free_and_can_be_changed(account, calwarden):
    account.add_calendar("Work")
    flags = "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE", "X-MICROSOFT-CDO-BUSYSTATUS:FREE", "TRANSP:OPAQUE"
    days = [str(monday(n)) for n in range(3)]
    start, end = (f"{monday(n):%Y%m%d}T000000Z" for n in (0, 1))
    account.put("Work", event("At home", "RRULE:FREQ=DAILY;COUNT=3", *flags, start=start, end=end))

    async def listed():
        result = await assistant.list_events(start=days[0], end=str(monday(6)), timezone="New York")
        return [(each["start"], each["end"], each["title"]) for each in result["events"]]

    async with calwarden.connect() as assistant:
        before = await listed()
        free = await assistant.find_free_slots(start=days[1], duration_minutes=60)
        await assistant.apply("preview_update", match_date=days[0], scope="this", title="Away")
        cancelled = await assistant.apply("preview_cancel", match_date=days[1], scope="this")
        after = await listed()
        await assistant.apply("preview_undo", plan_id=cancelled["plan_id"])
        undone = await listed()

    assert before == [(day, day, "At home") for day in days]
    assert free["slots"]
    assert after == [(days[0], days[0], "Away"), before[2]]
    assert undone == [after[0], *before[1:]]


async def test_one_date_of_whole_days_in_an_unknown_zone_is_cancelled(any_account, calwarden):
    any_account.add_calendar("Work")
    days = (f"DT{name};TZID=Customized:2031030{day}T000000" for name, day in (("START", 3), ("END", 4)))
    any_account.put("Work", single(*days, "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE RRULE:FREQ=DAILY;COUNT=3"))
    async with calwarden.connect() as assistant:
        await assistant.apply("preview_cancel", match_date="2031-03-04", scope="this")
        listed = await assistant.list_events(start="2031-03-01", end="2031-03-09")

    assert [each["start"] for each in listed["events"]] == ["2031-03-03", "2031-03-05"]


async def test_times_that_are_marked_as_dates_outlast_an_edit_and_its_undo(account, calwarden):
    account.add_calendar("Work")
    marked = (f"DT{name};VALUE=DATE:20310303T{at}" for name, at in (("START", "000000"), ("END", "013000")))
    account.plant("Work", single(*marked))
    async with calwarden.connect() as assistant:
        retitled = await assistant.apply("preview_update", match_date="2031-03-03", title="Handover")
        await assistant.apply("preview_undo", plan_id=retitled["plan_id"])
        (listed,) = (await assistant.list_events(start="2031-03-03"))["events"]

    assert (listed["start"][:16], listed["end"][:16]) == ("2031-03-03T00:00", "2031-03-03T01:30")
