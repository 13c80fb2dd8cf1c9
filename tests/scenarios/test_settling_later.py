"""A write whose end nobody saw is settled by a later call, whatever has happened in between."""

import pytest

from tests.support.client import verdict
from tests.support.proxy import WRITES, Response
from tests.support.stored import day, edit_elsewhere, only, timed, titles

pytestmark = pytest.mark.anyio

RETITLE = {"match_text": "Review", "title": "Retro"}
NOTE = ("LOCATION:", "CATEGORIES:Theirs\r\nLOCATION:")


@pytest.fixture(autouse=True)
def review(account):
    account.add_calendar("Work")
    return account.put("Work", timed("Review", day(2, "10:00"), 60, "LOCATION:Hall"))


async def left_unknown(calwarden, assistant, proxy, *, arrives, **more):
    """A retitle whose reply is lost, as is the read after it. Its lease is over by the next call."""

    def fail(request, forward):
        if arrives:
            forward(request)
        proxy.answer(502, "GET")
        return Response(502)

    plan_id = (await assistant.plan("preview_update", **RETITLE, **more))["plan_id"]
    proxy.rule(fail, WRITES)
    assert (await assistant.confirm(plan_id=plan_id))["status"] == "unknown"
    calwarden.age(minutes=1)
    return plan_id


@pytest.mark.parametrize(
    ("arrives", "status", "title"), [(False, "changed", "Review"), (True, "mismatch", "Retro")]
)
async def test_someones_edit_since_does_not_pass_for_the_write(
    account, calwarden, proxy, arrives, status, title
):
    async with calwarden.connect() as assistant:
        plan_id = await left_unknown(calwarden, assistant, proxy, arrives=arrives)
        edit_elsewhere(account, "Work", "Hall", "Attic")
        result = await assistant.confirm(plan_id=plan_id)
    assert result["status"] == status and "did not say whether" in result["message"]
    assert (only(account, "Work")["SUMMARY"], only(account, "Work")["LOCATION"]) == (title, "Attic")


async def test_an_event_that_has_gone_since_is_not_called_unwritten(account, calwarden, proxy, review):
    async with calwarden.connect() as assistant:
        plan_id = await left_unknown(calwarden, assistant, proxy, arrives=True)
        account.delete("Work", review)
        result = await assistant.confirm(plan_id=plan_id)
    assert result["status"] == "mismatch" and "did not say whether" in result["message"]


@pytest.mark.parametrize("moment", ["before a late read", "before the first read"])
async def test_an_undo_spares_what_someone_added_before_the_write_was_read_back(
    account, calwarden, proxy, moment
):
    async with calwarden.connect() as assistant:
        if moment == "before a late read":
            plan_id = await left_unknown(calwarden, assistant, proxy, arrives=True)
            edit_elsewhere(account, "Work", *NOTE)
        else:
            plan_id = (await assistant.plan("preview_update", **RETITLE))["plan_id"]
            proxy.after(lambda: edit_elsewhere(account, "Work", *NOTE), "PUT")
        assert (await assistant.confirm(plan_id=plan_id))["status"] == "done"
        assert verdict(await assistant.preview_undo(plan_id=plan_id)) == ("blocked", "changed_since")


@pytest.mark.parametrize("gives_etag", [True, False])
async def test_what_the_server_itself_adds_does_not_stand_in_an_undos_way(
    account, calwarden, proxy, gives_etag
):
    async with calwarden.connect() as assistant:
        proxy.rewrite_request(b"SUMMARY:", b"X-SERVER-NOTE:1\r\nSUMMARY:", "PUT")
        proxy.edit(lambda reply: gives_etag or reply.headers.pop("etag"), "PUT")
        done = await assistant.apply("preview_update", **RETITLE)
        await assistant.apply("preview_undo", plan_id=done["plan_id"])
    assert titles(account, "Work") == ["Review"]


@pytest.mark.parametrize(
    ("name", "status", "at_home"), [("tidy", "done", ["Retro"]), ("other", "partial", [])]
)
async def test_a_plan_is_taken_up_again_only_while_its_grant_stands(
    account, calwarden, proxy, name, status, at_home
):
    account.add_calendar("Home")
    calwarden.configure(grants=[{"name": "tidy", "actions": ["update"]}])
    async with calwarden.connect(None) as assistant:
        plan_id = await left_unknown(calwarden, assistant, proxy, arrives=True, move_to_calendar="Home")
    calwarden.configure(grants=[{"name": name, "actions": ["update"]}])
    async with calwarden.connect(None) as assistant:
        assert (await assistant.confirm(plan_id=plan_id))["status"] == status
    assert titles(account, "Home") == at_home
