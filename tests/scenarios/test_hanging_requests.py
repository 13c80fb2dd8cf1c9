"""One request hangs, while its server answers all others."""

import threading
from contextlib import closing

import anyio
import pytest

from server.runtime.context import Service
from tests.support.client import Installation
from tests.support.mirrored import SYNC, titles
from tests.support.objects import event
from tests.support.proxy import Proxy

pytestmark = pytest.mark.anyio


async def test_a_lost_request_for_changes_is_repeated_after_the_usual_timeout(account, proxy, calwarden):
    account.put(account.add_calendar("Work"), event("Standup"))
    calwarden.configure(timeout_seconds=2)
    async with calwarden.connect() as assistant:
        await titles(assistant)
        account.put("Work", event("Lunch"))
        proxy.hold(containing=SYNC)
        assert await titles(assistant) == ["Lunch", "Standup"]


async def test_first_syncs_leave_connections_for_other_calls(account, proxy, calwarden):
    for number in range(7):
        account.put(account.add_calendar(f"Club {number}"), event("Match"))
    calwarden.configure(timeout_seconds=5)
    held = proxy.hold(containing=SYNC, times=None)
    async with calwarden.connect() as assistant:
        await assistant.client.list_tools()
        with anyio.fail_after(30):
            while sum(SYNC in request.body for request in proxy.requests) < 4:  # noqa: ASYNC110
                await anyio.sleep(0.05)
        assert len((await assistant.list_calendars())["calendars"]) == 7
        held.release()
        assert await titles(assistant) == ["Match"] * 7


@pytest.mark.parametrize("method", ["PROPFIND", "REPORT"])
async def test_an_address_book_holds_up_one_call(account, proxy, calwarden, monkeypatch, method):
    account.add_calendar("Work")
    async with calwarden.connect() as assistant:
        await assistant.find_contacts(query="Ana")
        account.add_contact("Ana Berg", "ana@example.org")
        # The home is listed for its calendars first.
        held = (
            proxy.hold(method, skip=1, times=1)
            if method == "PROPFIND"
            else proxy.hold(method, path="/people/")
        )
        with monkeypatch.context() as impatient:
            impatient.setattr(Service, "sync_timeout", 2)
            assert "address_book_syncing" in str(await assistant.find_contacts(query="Ana"))
        again = proxy.hold("PROPFIND", skip=1) if method == "PROPFIND" else held
        with anyio.fail_after(12):
            assert "address_book_syncing" in str(await assistant.find_contacts(query="Ana"))

        again.release()
        with anyio.fail_after(20):
            while "unreadable" in (found := await assistant.find_contacts(query="Ana")):
                pass
    assert "ana@example.org" in str(found)


async def test_a_request_for_a_guests_busy_times_holds_up_one_call(xandikos, tmp_path, monkeypatch):
    monkeypatch.setattr("server.runtime.stalls.PATIENCE_WITH_STALLED", 0.05)
    work, answered = xandikos.new_account(), threading.Event()
    work.add_calendar("Work")
    search = {"start": "2031-03-04", "duration_minutes": 30, "attendees": [work.guest.email]}
    with closing(Proxy(work.url, tmp_path)) as proxy:
        calwarden = Installation(tmp_path, work)
        calwarden.through(proxy)
        calwarden.configure(timeout_seconds=3)
        async with calwarden.connect() as assistant:
            await assistant.list_calendars()
            proxy.hold("POST", times=None)
            first = await assistant.find_free_slots(**search)
            proxy.clear()
            proxy.delay(1.5, "POST")  # longer than a call now waits
            proxy.after(answered.set, "POST")
            second = await assistant.find_free_slots(**search)
            assert not answered.is_set()
    assert work.guest.email in first["message"] == second["message"]
