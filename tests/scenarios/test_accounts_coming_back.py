"""An account that was down signs in while another call is under way."""

from contextlib import closing

import anyio
import pytest

from tests.support.approving import meanwhile
from tests.support.client import Installation
from tests.support.proxy import Proxy

pytestmark = pytest.mark.anyio


async def test_a_search_for_free_time_that_waits_for_a_guests_times_still_answers(
    xandikos, account, proxy, tmp_path
):
    work = xandikos.new_account()
    work.add_calendar("Work")
    account.add_calendar("Home")
    calwarden = Installation(tmp_path, work)
    calwarden.env["HOME_PASSWORD"] = account.password
    home = {"name": "home", "url": proxy.url, "username": account.username, "password_env": "HOME_PASSWORD"}
    with closing(Proxy(work.url, tmp_path)) as at_work:
        calwarden.through(at_work)
        calwarden.configure(accounts=[{"name": "work", "url": at_work.url, "username": work.username}, home])
        proxy.down()
        held = at_work.hold("POST")
        async with calwarden.connect() as assistant:
            search = assistant.find_free_slots(
                start="2031-03-04", duration_minutes=30, attendees=[work.guest.email]
            )
            async with meanwhile(search) as result:
                await anyio.to_thread.run_sync(held.wait)
                proxy.up()
                assert len((await assistant.list_calendars())["calendars"]) == 2
                held.release()

    assert result["status"] == "ok"
