"""A long sync says how far it is, outlasts its call and its process, and never gives part of an answer."""

import os
import signal
from unittest import mock

import anyio
import pytest
from anyio import to_thread
from mcp import MCPError

from adapters.mirror import sync
from server.cli.progress_bar import fill_mirror
from server.config import settings
from server.runtime.context import Service
from tests.support.mirrored import MULTIGET, WEEK, copies, fetched, let_rest, titles
from tests.support.objects import event

pytestmark = pytest.mark.anyio

FIVE = [f"Event {number}" for number in range(5)]


@pytest.fixture
def five_events(any_account, monkeypatch):
    """They take three batches."""
    monkeypatch.setattr(sync, "BATCH", 2)
    any_account.add_calendar("Work")
    names = sorted(any_account.put("Work", event(title)) for title in FIVE)
    if any_account.server == "sogo":  # its reports name what was written in their own second again
        let_rest(any_account)
    return names


async def impatiently(assistant, tool, **arguments):
    with mock.patch.object(Service, "sync_timeout", 0.1):
        return await assistant.call(tool, arguments)


async def test_a_sync_that_outlasts_its_call_says_so_and_goes_on(any_account, five_events, proxy, calwarden):
    any_account.add_calendar("Empty")
    held = proxy.hold(containing=MULTIGET, skip=2)
    async with calwarden.connect() as assistant:
        assert proxy.requests == []
        await impatiently(assistant, "list_events", **WEEK)
        await to_thread.run_sync(held.wait)
        for tool, arguments in (("list_events", {}), ("find_free_slots", {"duration_minutes": 30})):
            result = await impatiently(assistant, tool, **WEEK, **arguments)
            assert (result["status"], result["reason"]) == ("failed", "syncing")
            assert "of 5" in result["message"]
        assert await titles(assistant, calendar="Empty") == []
        held.release()
        assert await titles(assistant) == FIVE
    assert fetched(proxy) == five_events


async def test_a_call_that_joins_a_sync_sees_what_changed_since_it_began(
    any_account, five_events, proxy, calwarden
):
    held = proxy.hold(containing=MULTIGET)
    async with calwarden.connect() as assistant:
        await impatiently(assistant, "list_events", **WEEK)
        await to_thread.run_sync(held.wait)
        any_account.put("Work", event("Later"))

        async def now_waiting(*_):
            held.release()

        reply = await assistant.client.call_tool("list_events", WEEK, progress_callback=now_waiting)
    assert sorted(each["title"] for each in reply.structured_content["events"]) == [*FIVE, "Later"]


@pytest.mark.parametrize("any_account", ["radicale"], indirect=True)
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_progress_rises_to_the_number_of_objects(any_account, five_events, proxy, calwarden, mode):
    held, told = proxy.hold(containing=MULTIGET, skip=2), []

    async def note(done, total, message):
        told.append((done, total))
        if done == 4:
            held.release()

    async with calwarden.connect(mode=mode) as assistant:
        await assistant.client.call_tool("list_events", WEEK, progress_callback=note)
        await anyio.wait_all_tasks_blocked()
    assert told[-2:] == [(4, 5), (5, 5)]
    assert [done for done, _ in told] == sorted({done for done, _ in told})


async def test_a_broken_sync_resumes_where_it_stopped(any_account, five_events, proxy, calwarden):
    proxy.answer(503, containing=MULTIGET, skip=2)
    async with calwarden.connect() as assistant:
        assert (await assistant.list_events(**WEEK))["status"] == "failed"
    proxy.clear()
    async with calwarden.connect() as assistant:
        assert await titles(assistant) == FIVE
    assert len(fetched(proxy)) == 1


async def test_servers_that_share_a_folder_fetch_each_object_once(any_account, five_events, proxy, calwarden):
    answers = []

    async def ask(assistant):
        answers.append(await titles(assistant))

    async with calwarden.connect() as one, calwarden.connect() as other, anyio.create_task_group() as group:
        for assistant in (one, other, one, other):
            group.start_soon(ask, assistant)
    assert answers == [FIVE] * 4
    assert fetched(proxy) == five_events


async def test_a_copy_that_is_deleted_in_mid_sync_is_begun_again(any_account, five_events, proxy, calwarden):
    proxy.before(lambda: copies(calwarden)[0].unlink(), containing=MULTIGET, skip=2)
    async with calwarden.connect() as assistant:
        assert await titles(assistant) == FIVE


async def test_a_process_that_is_killed_in_mid_sync_leaves_its_work_to_the_next(account, proxy, calwarden):
    work = account.add_calendar("Work")
    for _ in range(sync.FIRST_BATCH + 1):
        account.plant(work, event())
    held = proxy.hold(containing=MULTIGET, skip=1)

    async def kill_after_one_batch(done, *_):
        if done == sync.FIRST_BATCH:
            os.kill(calwarden.pid, signal.SIGKILL)

    async with calwarden.connect(process=True) as assistant:
        with pytest.raises(MCPError):
            await assistant.client.call_tool("list_events", WEEK, progress_callback=kill_after_one_batch)
    held.release()
    proxy.clear()
    async with calwarden.connect() as assistant:
        result = await assistant.list_events(**WEEK, limit=200)
    assert len(result["events"]) == sync.FIRST_BATCH + 1
    assert len(fetched(proxy)) == 1


@pytest.mark.parametrize("any_account", ["radicale"], indirect=True)
async def test_a_terminal_gets_a_bar_and_waits_for_the_whole_sync(
    any_account, five_events, proxy, calwarden, capsys
):
    with mock.patch.dict(os.environ, calwarden.env | {"TTY_COMPATIBLE": "1", "TERM": "xterm"}):
        assert await fill_mirror(settings.load(), calwarden.state_dir) == []
    assert "Reading the calendar" in capsys.readouterr().err
    proxy.clear()
    async with calwarden.connect() as assistant:
        assert await titles(assistant) == FIVE
    assert fetched(proxy) == []


async def test_objects_come_in_smaller_batches_once_they_have_proved_large(
    account, proxy, calwarden, monkeypatch
):
    monkeypatch.setattr("adapters.mirror.sync.FIRST_BATCH", 2)
    monkeypatch.setattr("adapters.mirror.sync.BATCH_BYTES", 25_000)
    account.add_calendar("Work")
    for _ in range(9):
        account.plant("Work", event("Notes", "DESCRIPTION:" + "x" * 10_000))
    async with calwarden.connect() as assistant:
        assert await titles(assistant) == ["Notes"] * 9
    assert [each.body.count(b"</D:href>") for each in proxy.requests if MULTIGET in each.body] == [2, 3, 3, 1]
