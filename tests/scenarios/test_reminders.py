import pytest

from tests.support.objects import event

pytestmark = pytest.mark.anyio

TRIP = {"match_text": "Trip", "match_date": "2031-03-04"}
FIXED = ("BEGIN:VALARM", "ACTION:AUDIO", "TRIGGER;VALUE=DATE-TIME:20310303T180000Z", "END:VALARM")


@pytest.mark.parametrize(
    ("edit", "becomes"),
    [({"reminder_minutes": [10]}, "10 min before"), ({"clear": ["reminder_minutes"]}, "(none)")],
)
async def test_a_fixed_alarm_of_a_whole_day_is_shown_before_it_goes(account, calwarden, edit, becomes):
    account.add_calendar("Work")
    data = event("Trip", *FIXED, start="20310304", end="20310305")
    account.put("Work", data)
    calwarden.env["CALWARDEN_TIMEZONE"] = "UTC"
    async with calwarden.connect() as assistant:
        (listed,) = (await assistant.list_events(start="2031-03-04"))["events"]
        shown = (await assistant.get_event(event_id=listed["id"]))["event"]
        assert shown["reminders_at"] == ["2031-03-03T18:00:00+00:00"]
        await assistant.apply("preview_update", **TRIP, **edit)
        (row,) = (line for line in assistant.person.shown[-1].splitlines() if "Reminders" in line)
        assert "18:00" in row and row.endswith(f"→ {becomes}")
        assert "reminders_at" not in (await assistant.get_event(event_id=listed["id"]))["event"]
