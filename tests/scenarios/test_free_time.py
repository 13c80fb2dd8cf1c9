"""Free slots, and the warnings that come from the same busy times."""

import pytest

from tests.support.client import questions, values
from tests.support.stored import monday, series, timed

pytestmark = pytest.mark.anyio

MORNINGS = {"working_hours": "Mon-Fri 09:00-12:00"}
AN_HOUR = {"start": str(monday(0)), "duration_minutes": 60}


def clocks(result):
    return [slot["start"][11:16] for slot in result["slots"]]


async def test_slots_keep_to_working_hours_and_clear_of_every_calendar(any_account, calwarden):
    for name in ("Work", "Health", "Diary"):
        any_account.add_calendar(name)
    any_account.put("Work", series("Standup", monday(-7, "09:00"), "FREQ=WEEKLY"))
    any_account.put("Health", timed("Dentist", monday(0, "11:00"), 60))
    any_account.put("Diary", timed("Hidden", monday(0, "10:00"), 60))
    calwarden.configure(preferences=MORNINGS, access={"busy_only": ["Health"], "hidden": ["Diary"]})
    async with calwarden.connect() as assistant:
        free = await assistant.find_free_slots(**AN_HOUR)
        saturday = await assistant.find_free_slots(start=str(monday(5)), duration_minutes=60)
        asked = questions(await assistant.preview_create(title="New", **AN_HOUR))
        warnings = {}
        for clock in ("09:30", "10:00", "11:00", "12:00"):
            when = {"start": f"{monday(0)}T{clock}", "duration_minutes": 60}
            plan = await assistant.plan("preview_create", title="New", **when)
            warnings[clock] = [warning["code"] for warning in plan["warnings"]]

    assert (clocks(free), clocks(saturday)) == (["10:00"], [])
    assert values(asked["start"]) == [free["slots"][0]["start"]]
    assert warnings == {
        "09:30": ["conflict"],
        "10:00": [],
        "11:00": ["conflict"],
        "12:00": ["outside_working_hours"],
    }
    assert "Dentist" not in "".join(assistant.transcript)


async def test_without_working_hours_the_result_says_which_hours_were_searched(account, calwarden):
    account.add_calendar("Work")
    async with calwarden.connect() as assistant:
        free = await assistant.find_free_slots(**AN_HOUR, limit=50)

    assert (clocks(free)[0], clocks(free)[-1]) == ("08:00", "19:00")
    assert "08:00 and 20:00" in free["message"]


async def test_guests_are_checked_where_the_server_can_and_named_where_it_cannot(any_account, calwarden):
    any_account.add_calendar("Work")
    guest, far = any_account.guest, "far@elsewhere.example"
    guest.put("Calendar", timed("Theirs", monday(0, "09:00"), 120))
    calwarden.configure(preferences=MORNINGS)
    async with calwarden.connect() as assistant:
        free = await assistant.find_free_slots(**AN_HOUR, attendees=[guest.email, far, any_account.email])

    if any_account.server in ("cyrus", "davical"):
        assert (clocks(free), free["unchecked"]) == (["11:00"], [far])
    else:
        assert (clocks(free), free["unchecked"]) == (["09:00", "10:00", "11:00"], [guest.email, far])
    assert far in free["message"]


async def test_a_new_series_is_checked_on_its_later_dates_too(account, calwarden):
    account.add_calendar("Work")
    account.put("Work", timed("Offsite", monday(70, "10:30"), 60))
    async with calwarden.connect() as assistant:
        when = {"start": f"{monday(0)}T10:00", "duration_minutes": 60}
        plan = await assistant.plan("preview_create", title="New", repeat="FREQ=WEEKLY", **when)

    (warning,) = plan["warnings"]
    assert warning["code"] == "conflict" and "Offsite" in warning["message"]


async def test_an_event_does_not_clash_with_itself_but_an_occurrence_does_with_its_series(account, calwarden):
    account.add_calendar("Work")
    account.put("Work", series("Standup", monday(0, "09:00"), "FREQ=DAILY;COUNT=3"))
    first = {"match_date": str(monday(0)), "scope": "this"}
    async with calwarden.connect() as assistant:
        later = await assistant.plan("preview_reschedule", **first, start="09:30")
        onto_the_next = await assistant.plan("preview_reschedule", **first, start=f"{monday(1)}T09:00")

    assert later["warnings"] == []
    assert [warning["code"] for warning in onto_the_next["warnings"]] == ["conflict"]
