"""Two users of one server try each other's ids, cursors and pages."""

import re
import shutil

import pytest

from guards.model.results import Failed
from server.hosted.core import user_pool
from tests.support.approving import DRAWS_CARDS, eventually, lunch
from tests.support.client import questions, verdict
from tests.support.stored import day, timed, titles

pytestmark = pytest.mark.anyio


def told(result, given):
    """A result, without what differs between any two calls."""
    return str(result | {"now": ""}).replace(given, "ID")


async def test_another_users_ids_behave_as_ids_that_do_not_exist(host, replica, account, neighbour):
    for hour in ("09:00", "10:00"):
        account.put(
            "Work", timed("Secret", day(1, hour), 30, "ATTENDEE;CN=Secret:mailto:secret@example.test")
        )
    async with (
        replica.connect(await host.token(account)) as owner,
        replica.connect(await host.token(neighbour, approves=True), True, **DRAWS_CARDS) as other,
    ):
        listed, plan_id = await owner.list_events(limit=1), await lunch(owner, "Secret lunch")
        event_id = listed["events"][0]["id"]
        new = {"title": "x", "start": day(2, "12:00").isoformat(), "duration_minutes": 30}
        attempts = [
            *(
                (tool, "plan_id", plan_id, {})
                for tool in ("confirm", "list_changes", "preview_undo", "card_show")
            ),
            ("card_act", "plan_id", plan_id, {"action": "retry"}),
            ("preview_create", "extend_plan", plan_id, new),
            ("get_event", "event_id", event_id, {}),
            ("preview_cancel", "event_id", event_id, {}),
        ]
        for tool, field, real, more in attempts:
            invented = real[:3] + ("a" if real[3] != "a" else "b") + real[4:]
            results = [
                told(await other.call(tool, {field: given} | more), given) for given in (real, invented)
            ]
            assert results[0] == results[1], tool
        assert verdict(await other.confirm(plan_id=plan_id)) == ("blocked", "unknown_plan")
        assert "event_id" in questions(await other.get_event(event_id=event_id))
        assert (await other.list_events(cursor=listed["next_cursor"]))["events"] == []
        assert (await other.list_changes())["plans"] == []
        assert (await other.find_contacts(query="example.test"))["contacts"] == []
        assert "Secret" not in "".join(other.transcript) and account.username not in "".join(other.transcript)
        assert (await owner.confirm(plan_id=plan_id))["status"] == "needs_approval"
    assert len(list((host.state_dir / "mirror").iterdir())) == 2


async def test_another_users_pages_show_and_do_nothing(host, replica, account, neighbour):
    token = await host.token(account)
    async with replica.connect(token) as assistant:
        path = f"/my/plans/{await lunch(assistant, 'Secret')}"
    owner, other = await replica.signed_in(account, path), await replica.signed_in(neighbour, path)
    theirs = (other.status, other.text)
    assert theirs == (404, (await other.open("/my/plans/none")).text)
    other.path, other.markup = path, owner.markup
    assert (await other.submit(action="approve")).status == 404
    assert (await other.open(f"{path}/state", "POST")).status == 404
    assert "Secret" not in (await other.open("/my/plans")).text
    (connection,) = re.findall(r'name="revoke" value="(\w+)"', (await owner.open("/my/clients")).markup)
    assert connection not in (await other.open("/my/clients")).markup
    await other.submit(revoke=connection)
    assert ((await replica.call(token)).status_code, titles(account, "Work")) == (200, [])
    await owner.submit(revoke=connection)
    assert (await replica.call(token)).status_code == 401


async def test_an_event_id_and_a_cursor_work_on_a_replica_with_another_disk(host, replica, account):
    for hour in ("09:00", "10:00"):
        account.put("Work", timed(hour, day(1, hour), 30))
    token = await host.token(account)
    async with replica.connect(token) as assistant:
        listed = await assistant.list_events(limit=1)
    shutil.rmtree(host.state_dir / "mirror")
    async with host.serving() as second, second.connect(token) as assistant:
        assert (await assistant.get_event(event_id=listed["events"][0]["id"]))["event"]["title"] == "09:00"
        assert (await assistant.list_events(cursor=listed["next_cursor"]))["events"][0]["title"] == "10:00"


async def test_a_users_clients_share_a_context_which_is_closed_when_idle(host, replica, account, monkeypatch):
    tokens = [await host.token(account), await host.token(account, ["list_calendars"])]
    with monkeypatch.context() as patch:
        patch.setattr(user_pool, "IDLE_SECONDS", 0.05)
        assert "Work" in (await replica.call(tokens[0])).text
        await eventually(lambda: len(replica.deployment.user_pool) == 0)
    for token in tokens:
        assert "Work" in (await replica.call(token)).text
    assert len(replica.deployment.user_pool) == 1


async def test_a_server_that_does_not_say_who_signed_in_is_not_shared(host, account, proxy):
    host.env["CALDAV_URL"] = proxy.via(account.home)
    proxy.rewrite(b"current-user-principal", b"something-else", times=None)
    with pytest.raises(Failed, match="does not say who"):
        await host.token(account)
    host.env["CALDAV_USERNAME"] = account.username
    assert await host.token(account)
