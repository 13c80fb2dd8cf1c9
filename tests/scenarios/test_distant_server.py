"""Requests that go to a distant server before it is known that they are needed."""

import re
import threading

import anyio
import pytest

from tests.support.approving import meanwhile
from tests.support.mirrored import SYNC, WEEK, let_rest, titles
from tests.support.objects import event

pytestmark = pytest.mark.anyio

DENTIST = {"match_text": "Dentist", "match_date": "2031-03-04"}


@pytest.fixture(autouse=True)
def _distant(monkeypatch):
    monkeypatch.setattr("adapters.dav.account.DISTANT_SECONDS", 0)
    monkeypatch.setattr("adapters.mirror.changes_ahead.QUIET_SECONDS", 0)
    monkeypatch.setattr("adapters.mirror.changes_ahead.PATIENCE_SECONDS", 30)
    monkeypatch.setattr("server.flows.likely_target.FRESH_SECONDS", 30)


@pytest.fixture
def account(any_account):
    any_account.add_calendar("Work")
    any_account.put("Work", event("Dentist", uid="a"), "a.ics")
    return any_account


@pytest.fixture
async def assistant(account, proxy, calwarden):
    """One that has seen another client's edit, after which more are expected."""
    let_rest(account)
    async with calwarden.connect() as assistant:
        await titles(assistant)
        account.put("Work", event("Gym", uid="b"), "b.ics")
        let_rest(account, 50)
        await titles(assistant)
        proxy.clear()
        yield assistant


@pytest.fixture
def _sends_changes_ahead(account):
    if account.server not in ("xandikos", "cyrus", "sogo") or account.provider:
        pytest.skip("its sync report is costly, or may be of no use")


def methods(proxy):
    return sorted(request.method for request in proxy.requests)


@pytest.mark.usefixtures("_sends_changes_ahead")
async def test_an_edit_comes_together_with_the_list_of_calendars(account, proxy, assistant):
    account.put("Work", event("Doctor", uid="a"), "a.ics")
    let_rest(account)
    both = threading.Barrier(2, timeout=30)  # neither is answered until the other has been sent
    proxy.before(both.wait, ("PROPFIND", "REPORT"), times=2)
    assert await titles(assistant) == ["Doctor", "Gym"]
    assert sum(SYNC in request.body for request in proxy.requests) == 1


@pytest.mark.usefixtures("_sends_changes_ahead")
@pytest.mark.parametrize("ctag", [None, b"Tue, 04 Mar 2031 09:00:00 GMT"])
async def test_changes_older_than_the_list_of_calendars_are_not_used(account, proxy, assistant, ctag):
    def dated(reply):
        reply.body = re.sub(rb"(getctag[^>/]*(?:http://[^>]*)?>)[^<]+<", rb"\g<1>" + ctag + b"<", reply.body)

    if ctag:
        proxy.edit(dated, "PROPFIND")
    account.put("Work", event("Doctor", uid="a"), "a.ics")
    let_rest(account)
    reported = threading.Event()

    def edit_again():
        reported.wait(30)
        account.put("Work", event("Yoga", uid="b"), "b.ics")
        let_rest(account)

    proxy.after(reported.set, "REPORT")
    proxy.before(edit_again, "PROPFIND")
    assert await titles(assistant) == ["Doctor", "Yoga"]


@pytest.mark.usefixtures("_sends_changes_ahead")
async def test_an_early_report_that_fails_is_made_again(account, proxy, assistant):
    account.delete("Work", "b.ics")
    let_rest(account)
    proxy.answer(502, "REPORT")
    assert await titles(assistant) == ["Dentist"]


@pytest.mark.usefixtures("_sends_changes_ahead")
async def test_an_unchanged_calendar_does_not_wait_for_its_report(proxy, assistant):
    held = proxy.hold("REPORT")
    with anyio.fail_after(15):
        assert await titles(assistant) == ["Dentist", "Gym"]
    await anyio.to_thread.run_sync(held.wait)


@pytest.mark.usefixtures("_sends_changes_ahead")
async def test_no_report_goes_ahead_until_a_calendar_has_been_edited(account, proxy, calwarden):
    let_rest(account)
    async with calwarden.connect() as assistant:
        await titles(assistant)
        proxy.clear()
        await titles(assistant)
    assert methods(proxy) == ["PROPFIND"]


@pytest.mark.parametrize("by_id", [False, True])
async def test_a_preview_reads_its_event_together_with_the_list_of_calendars(
    account, proxy, assistant, by_id
):
    named = {"event_id": await assistant.id_of("Dentist", **WEEK)} if by_id else DENTIST
    proxy.clear()
    both = threading.Barrier(2, timeout=30)
    proxy.before(both.wait, ("PROPFIND", "GET"), times=2)
    plan = await assistant.plan("preview_update", title="Doctor", **named)
    assert methods(proxy).count("GET") == 1
    assert (await assistant.confirm(plan_id=plan["plan_id"]))["status"] == "done"
    assert await titles(assistant) == ["Doctor", "Gym"]


async def test_a_wrong_guess_is_neither_used_nor_waited_for(account, proxy, assistant):
    account.put("Work", event("Piano", uid="a"), "a.ics")
    account.put("Work", event("Dentist", uid="b"), "b.ics")
    held = proxy.hold("GET", path="a.ics")
    proxy.before(held.wait, "PROPFIND")
    with anyio.fail_after(15):
        await assistant.apply("preview_update", title="Doctor", **DENTIST)
    assert await titles(assistant) == ["Doctor", "Piano"]


async def test_an_edit_just_after_the_early_read_is_in_the_preview(account, proxy, assistant):
    held = proxy.hold("PROPFIND")
    was_read = threading.Event()
    proxy.after(was_read.set, "GET")
    async with meanwhile(assistant.preview_update(location="Room 2", **DENTIST)) as plan:
        await anyio.to_thread.run_sync(was_read.wait, 30)
        account.put("Work", event("Dentist", "DESCRIPTION:Bring the card", uid="a"), "a.ics")
        held.release()
    assert (await assistant.confirm(plan_id=plan["plan_id"]))["status"] == "done"
    assert b"Bring the card" in account.must("GET", account.calendar("Work").url + "a.ics").content


async def test_an_early_read_that_fails_is_the_previews_failure(proxy, assistant):
    proxy.answer(502, "GET", times=None)
    assert (await assistant.preview_cancel(**DENTIST))["reason"] == "unreachable"
    assert methods(proxy).count("GET") == 1
