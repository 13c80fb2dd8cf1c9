"""Without a configured zone, each call follows the one that the machine is in."""

import time
from importlib.resources import files

import pytest

pytestmark = pytest.mark.anyio


@pytest.fixture
def fly_to(calwarden, tmp_path):
    def fly_to(zone):
        link.unlink(missing_ok=True)
        link.symlink_to(files("tzdata") / "zoneinfo" / zone)

    link = tmp_path / "localtime"
    del calwarden.env["CALWARDEN_TIMEZONE"]
    calwarden.env["TZ"] = f":{link}"
    yield fly_to
    time.tzset()  # the server ran in this process


async def test_a_new_plan_is_in_the_new_zone_and_an_older_one_keeps_its_times(account, calwarden, fly_to):
    account.add_calendar("Work")
    dinner = {"title": "Dinner", "start": "2031-01-15T19:00", "duration_minutes": 60}
    fly_to("Asia/Shanghai")
    async with calwarden.connect() as assistant:
        before = await assistant.plan("preview_create", **dinner)
        fly_to("Europe/Berlin")
        done = await assistant.confirm(plan_id=before["plan_id"])
        (listed,) = (await assistant.list_changes())["plans"]
        assert done["status"] == "done" and "12:00–13:00" in listed["summary"] in done["message"]
        await assistant.apply("preview_create", **dinner)
        assert (await assistant.list_calendars())["preferences"]["timezone"] == "Europe/Berlin"
    stored = b"".join(account.objects("Work").values())
    assert b"DTSTART;TZID=Asia/Shanghai:20310115T190000" in stored
    assert b"DTSTART;TZID=Europe/Berlin:20310115T190000" in stored
