"""A change that leaves a collection's version alone is found by a whole listing, which no call waits for."""

import os
from contextlib import AsyncExitStack, contextmanager

import anyio
import pytest
from anyio import to_thread

from adapters.mirror import checks, store
from tests.support.approving import eventually
from tests.support.client import Installation
from tests.support.mirrored import (
    DAY,
    MULTIGET,
    SYNC,
    WEEK,
    age_listings,
    copies,
    fetched,
    kept,
    let_rest,
    titles,
)
from tests.support.objects import event

pytestmark = pytest.mark.anyio

MOMENT = 0.3  # in which a check that was due would have begun


@pytest.fixture(autouse=True)
def no_lull(monkeypatch):
    monkeypatch.setattr(checks, "LULL_SECONDS", 0.05)


@pytest.fixture
async def rested(account, calwarden):
    """A calendar with one event, and the mirror of a process that has ended."""
    work = account.add_calendar("Work")
    account.put(work, event("Lunch", uid="a"), "a.ics")
    await first_read(account, calwarden)
    return account.host.files(work.url)


async def first_read(account, calwarden):
    """Twice, since Radicale's first listing makes a cache, and so changes the folder's time."""
    for _ in range(2):
        let_rest(account)
        async with calwarden.connect() as assistant:
            await assistant.find_contacts(query="Lin")


@contextmanager
def keeping_times(folder):
    """As a restore from a backup does."""
    times = (folder.stat().st_mtime,) * 2
    yield
    for path in (folder, *folder.iterdir()):
        os.utime(path, times)


def restore(folder):
    with keeping_times(folder):
        (folder / "b.ics").write_bytes(event("Surgery", uid="b"))


def listings(proxy):
    return sum(SYNC in request.body for request in proxy.requests)


def listed_at(calwarden):
    states = map(store.state, copies(calwarden))
    return [state.marks.listed_at if isinstance(state, store.State) else None for state in states]


async def checked(calwarden, call):
    """Make every check due, call, and wait until each has compared its copy. Gives the call's result."""
    age_listings(calwarden, 60)
    before = listed_at(calwarden)
    result = await call
    await eventually(
        lambda: all(now not in (None, was) for now, was in zip(listed_at(calwarden), before, strict=True))
    )
    return result


async def test_files_that_were_restored_replaced_or_removed_are_seen_after_a_call(account, proxy, calwarden):
    work, card = account.add_calendar("Work"), account.add_contact("Lin", "old@example.org")
    for name in ("stays", "replaced", "removed"):
        account.put(work, event(name, uid=name), f"{name}.ics")
    await first_read(account, calwarden)
    folder, card = account.host.files(work.url), account.host.files(card)
    restore(folder)
    with keeping_times(folder), keeping_times(card.parent):
        (folder / "replaced.ics").write_bytes(event("older", uid="replaced"))
        (folder / "removed.ics").unlink()
        card.write_bytes(card.read_bytes().replace(b"old@", b"new@"))

    proxy.clear()
    async with calwarden.connect() as assistant:
        assert "old@" in str(await checked(calwarden, assistant.find_contacts(query="Lin")))
        assert await titles(assistant) == ["Surgery", "older", "stays"]
        assert "new@" in str(await assistant.find_contacts(query="Lin"))
    assert fetched(proxy) == ["b.ics", "replaced.ics"]


async def test_a_version_of_any_kind_is_checked(any_account, proxy, calwarden):
    any_account.add_calendar("Work")
    gone = any_account.put("Work", event("Lunch"))
    await first_read(any_account, calwarden)
    replies = {}

    def as_at_first(request, forward):
        return replies.setdefault((request.path, request.body), forward(request))

    proxy.rule(as_at_first, "PROPFIND", containing=b"resourcetype", times=None)
    async with calwarden.connect() as assistant:
        await assistant.find_contacts(query="Lin")
        any_account.delete("Work", gone)
        any_account.put("Work", event("Surgery"))
        assert await titles(assistant) == ["Lunch"]
    async with calwarden.connect() as assistant:
        await checked(calwarden, assistant.find_contacts(query="Lin"))
        assert await titles(assistant) == ["Surgery"]


@pytest.mark.parametrize("age", [DAY, -3600], ids=["a day old", "the clock stepped back"])
async def test_an_old_copy_is_checked_before_the_answer(rested, calwarden, age):
    restore(rested)
    age_listings(calwarden, age)
    async with calwarden.connect() as assistant:
        assert await titles(assistant) == ["Lunch", "Surgery"]


async def test_a_call_soon_after_a_check_gets_its_own_later_and_then_nothing_is_listed(
    proxy, rested, calwarden, monkeypatch
):
    monkeypatch.setattr(checks, "EVERY_SECONDS", MOMENT)
    restore(rested)
    proxy.clear()
    async with calwarden.connect() as assistant:
        await titles(assistant)
        await eventually(lambda: b"surgery" in kept(calwarden))
        await anyio.sleep(3 * MOMENT)
    assert listings(proxy) == 1


async def test_processes_share_one_check_however_often_they_are_called(proxy, rested, calwarden):
    async with calwarden.connect() as one, calwarden.connect() as other:
        proxy.clear()
        age_listings(calwarden, 60)
        held = proxy.hold(containing=SYNC)
        for _ in range(2):
            for assistant in (one, other, one, other):
                assert await titles(assistant) == ["Lunch"]
            await to_thread.run_sync(held.wait)
            await anyio.sleep(MOMENT)
            held.release()
    assert listings(proxy) == 1


async def test_a_slow_check_holds_up_no_sync_and_undoes_none(account, proxy, rested, calwarden):
    age_listings(calwarden, 60)
    held = proxy.hold(containing=SYNC, reply=True)
    async with calwarden.connect() as assistant:
        await titles(assistant)
        await to_thread.run_sync(held.wait)
        account.put("Work", event("New"))
        assert await titles(assistant) == ["Lunch", "New"]
        held.release()
        await anyio.sleep(MOMENT)
        assert b'"new"' in kept(calwarden)


@pytest.mark.parametrize("status", [200, 503])
async def test_a_check_that_fails_changes_nothing_and_is_not_repeated(proxy, rested, calwarden, status):
    age_listings(calwarden, 60)
    proxy.clear()
    proxy.html(containing=SYNC, status=status, times=None)
    async with calwarden.connect() as assistant:
        await titles(assistant)
        await eventually(lambda: listings(proxy))
        assert await titles(assistant) == ["Lunch"]
        await anyio.sleep(MOMENT)
    assert listings(proxy) == 1


async def test_a_copy_that_a_check_found_wrong_and_could_not_mend_is_not_answered_from(
    proxy, rested, calwarden
):
    restore(rested)
    age_listings(calwarden, 60)
    proxy.clear()
    proxy.answer(503, containing=MULTIGET, times=None)
    async with calwarden.connect() as assistant:
        await titles(assistant)
        await eventually(lambda: fetched(proxy))
        assert (await assistant.list_events(**WEEK))["status"] == "failed"
        proxy.clear()
        assert await titles(assistant) == ["Lunch", "Surgery"]


async def test_a_check_does_not_bring_back_a_calendar_that_was_hidden_meanwhile(proxy, rested, calwarden):
    age_listings(calwarden, 60)
    held = proxy.hold(containing=SYNC, reply=True)
    async with calwarden.connect() as lenient:
        await titles(lenient)
        await to_thread.run_sync(held.wait)
        calwarden.configure(access={"hidden": ["Work"]})
        async with calwarden.connect() as strict:
            await strict.list_calendars()
        held.release()
        await anyio.sleep(MOMENT)
    assert copies(calwarden) == []


async def test_the_users_of_one_process_are_checked_one_at_a_time(account, proxy, calwarden):
    other = Installation(calwarden.folder, account.guest)
    other.through(proxy)
    account.add_calendar("Work")
    for owner, installation in ((account, calwarden), (account.guest, other)):
        owner.put(owner.calendars[0], event())
        await first_read(owner, installation)
    age_listings(calwarden, 60)
    proxy.clear()
    held = proxy.hold(containing=SYNC)
    async with AsyncExitStack() as running:
        for installation in (calwarden, other):
            await titles(await running.enter_async_context(installation.connect()))
        await to_thread.run_sync(held.wait)
        await anyio.sleep(MOMENT)
        assert listings(proxy) == 1
        held.release()
        await eventually(lambda: listings(proxy) == 2)
