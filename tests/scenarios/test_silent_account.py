"""An account that takes requests and never answers, beside one that does."""

from contextlib import closing
from unittest import mock

import anyio
import pytest

from server.runtime.context import Service
from tests.support.approving import meanwhile
from tests.support.client import Installation
from tests.support.mirrored import MULTIGET, SYNC, WEEK, titles
from tests.support.objects import event
from tests.support.proxy import Proxy
from tests.support.tasks import task

pytestmark = pytest.mark.anyio


@pytest.fixture
def access():
    return {}


@pytest.fixture
def work(radicale):
    work = radicale.new_account()
    work.put(work.add_calendar("Work"), event("Standup"))
    return work


@pytest.fixture
def calwarden(work, account, proxy, tmp_path, monkeypatch, access):
    """With "Work", and with "Home" behind the proxy. A call that waits for a timeout outlasts the test."""
    for name in ("PATIENCE", "FIRST_PATIENCE"):
        monkeypatch.setattr(f"server.runtime.listings.{name}", 0.5)
    account.put(account.add_calendar("Home"), event("Dentist"))
    installation = Installation(tmp_path, work)
    installation.env["HOME_PASSWORD"] = account.password
    home = {"name": "home", "url": proxy.url, "username": account.username, "password_env": "HOME_PASSWORD"}
    accounts = [{"name": "work", "url": work.url, "username": work.username}, home]
    installation.configure(accounts=accounts, timeout_seconds=25, access=access)
    return installation


async def until_complete(assistant):
    with anyio.fail_after(24):
        while "unreadable" in (result := await assistant.list_events(**WEEK)):
            pass
    return sorted(each["title"] for each in result["events"])


@pytest.mark.parametrize("was_signed_in", [False, True])
async def test_it_is_named_holds_up_no_call_and_is_noticed_when_back(calwarden, proxy, was_signed_in):
    async with calwarden.connect() as assistant:
        if was_signed_in:
            await until_complete(assistant)
        proxy.hold(times=None)
        with anyio.fail_after(24):
            async with meanwhile(assistant.find_contacts(query="Ana")) as contacts:
                listed = await assistant.list_events(**WEEK)
            with_ana = await assistant.list_events(calendar="Work", person="Ana", **WEEK)
            free = await assistant.find_free_slots(
                start="2031-03-04", duration_minutes=30, attendees=["ana@example.org"]
            )
            new = {"title": "Lunch", "start": "2031-03-20T12:00", "duration_minutes": 30, "calendar": "Work"}
            await assistant.apply("preview_create", **new)

        assert [each["title"] for each in listed["events"]] == ["Standup"]
        for result in (listed, contacts, free):
            assert "home" in str(result["unreadable"])
        assert free["slots"] == []
        assert not was_signed_in or "home" in str(with_ana["unreadable"])

        proxy.clear()  # the requests that it has taken stay unanswered
        assert await until_complete(assistant) == ["Dentist", "Standup"]


async def test_a_call_that_needs_a_slow_account_waits_for_it(calwarden, proxy):
    proxy.delay(1, "PROPFIND", times=1)
    async with calwarden.connect() as assistant:
        result = await assistant.list_events(calendar="Home", **WEEK)
    assert [each["title"] for each in result["events"]] == ["Dentist"]


async def test_a_name_that_a_slow_account_has_too_is_still_asked_about(calwarden, account, proxy):
    account.add_calendar("Work")
    async with calwarden.connect() as assistant:
        await until_complete(assistant)
    proxy.delay(1.5, "PROPFIND", times=1)
    async with calwarden.connect() as assistant:
        result = await assistant.list_events(calendar="Work", **WEEK)
    assert [question["reason"] for question in result["questions"]] == ["ambiguous"]


@pytest.mark.parametrize("access", [{"hidden": ["Home"]}])
async def test_a_slow_account_that_alone_has_a_hidden_calendar_is_waited_for(calwarden, proxy):
    proxy.delay(1.5, "PROPFIND", times=1)
    async with calwarden.connect() as assistant:
        result = await assistant.list_events(**WEEK)
    assert [each["title"] for each in result["events"]] == ["Standup"]


async def test_one_that_hangs_in_a_sync_holds_up_one_call(calwarden, account, proxy):
    async with calwarden.connect() as assistant:
        await until_complete(assistant)
        account.put("Home", event("Piano"))
        held = proxy.hold(containing=SYNC)
        with anyio.fail_after(24):
            while "Home" not in str(listed := await impatiently_listed(assistant)):
                pass
            free = await assistant.find_free_slots(start="2031-03-04", duration_minutes=30)
            new = {"title": "Lunch", "start": "2031-03-20T12:00", "duration_minutes": 30, "calendar": "Work"}
            preview = await assistant.preview_create(**new)

        assert [each["title"] for each in listed["events"]] == ["Standup"]
        assert [gap["reason"] for gap in listed["unreadable"]] == ["syncing"]
        assert free["slots"] == []
        assert "may not be free" in str(preview)
        held.release()
        assert await until_complete(assistant) == ["Dentist", "Piano", "Standup"]


async def impatiently_listed(assistant):
    with mock.patch.object(Service, "sync_timeout", 0.5):
        return await assistant.list_events(**WEEK)


async def test_calls_that_come_together_share_one_sign_in(account, tmp_path):
    with closing(Proxy(account.url, tmp_path)) as proxy:
        alone = Installation(tmp_path, account)
        alone.through(proxy)
        held = proxy.hold()
        proxy.answer(401, times=None)
        async with alone.connect() as assistant, meanwhile(assistant.list_calendars()) as first:
            await anyio.to_thread.run_sync(held.wait)
            async with meanwhile(assistant.list_calendars()) as second:
                await anyio.sleep(0.5)
                held.release()
    assert first["reason"] == second["reason"] == "auth_failed"
    assert len(proxy.requests) == 1


async def test_an_id_in_a_slow_account_is_waited_for(calwarden, account, proxy):
    account.put(account.add_calendar("Chores", ("VTODO",)), task("Taxes"))
    async with calwarden.connect() as assistant:
        await until_complete(assistant)
        dentist = await assistant.id_of("Dentist", calendar="Home", **WEEK)
        (taxes,) = (await assistant.list_tasks(calendar="Chores"))["tasks"]
        for tool, named in (
            ("preview_cancel", {"event_id": dentist}),
            ("preview_cancel", {"event_ids": [dentist]}),
            ("preview_task", {"action": "complete", "task_id": taxes["id"]}),
        ):
            held = proxy.hold("PROPFIND")
            assert (await assistant.call(tool, named))["status"] == "needs_approval"
            held.release()


async def test_a_sign_in_is_waited_for_while_it_gets_replies(calwarden, proxy, monkeypatch):
    for name in ("PATIENCE", "FIRST_PATIENCE"):
        monkeypatch.setattr(f"server.runtime.listings.{name}", 2)
    proxy.delay(0.9, "PROPFIND", times=3)
    async with calwarden.connect() as assistant:
        assert await titles(assistant) == ["Dentist", "Standup"]


@pytest.mark.parametrize("title", ["Standup", "Dentist"])
async def test_a_new_title_waits_only_for_its_own_account(calwarden, proxy, title):
    async with calwarden.connect() as assistant:
        await until_complete(assistant)
        calendar = "Work" if title == "Standup" else "Home"
        event_id = await assistant.id_of(title, calendar=calendar, **WEEK)
        plan = await assistant.plan("preview_update", event_id=event_id, title="Renamed")
        proxy.hold(("PROPFIND", "GET"), times=None if calendar == "Work" else 2)
        with anyio.fail_after(20):
            assert (await assistant.confirm(plan_id=plan["plan_id"]))["status"] == "done"


async def test_its_hanging_syncs_leave_room_for_the_other_accounts(
    calwarden, work, account, proxy, monkeypatch
):
    monkeypatch.setattr("adapters.mirror.sync._FEW", 0)
    for name in "AB":
        account.put(account.add_calendar(name), event(name))
    proxy.hold(containing=MULTIGET, times=None)
    async with calwarden.connect() as assistant:
        await assistant.client.list_tools()
        with anyio.fail_after(24):
            while sum(MULTIGET in request.body for request in proxy.requests) < 3:  # noqa: ASYNC110
                await anyio.sleep(0.05)
            work.put("Work", event("Lunch"))
            listed = await assistant.list_events(calendar="Work", **WEEK)
    assert sorted(each["title"] for each in listed["events"]) == ["Lunch", "Standup"]
