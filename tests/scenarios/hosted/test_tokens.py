"""Bearer tokens, from the first run on."""

import pytest

from server.hosted.choices import READING_TOOLS
from tests.support import databases
from tests.support.approving import lunch
from tests.support.client import verdict
from tests.support.stored import titles

pytestmark = pytest.mark.anyio


async def test_the_first_run_needs_only_the_account(host, account):
    host.env |= {"CALDAV_USERNAME": account.username, "CALDAV_PASSWORD": account.password}
    if not databases.POSTGRES:
        del host.env["CALWARDEN_SECRET_KEY"]
    host.configure(grants=[{"name": "new", "actions": ["create"]}])
    (token,) = (await host.command("token", "create", "我的助手")).stdout.decode().splitlines()
    async with host.process() as replica:
        async with replica.connect(token) as assistant:
            done = await assistant.confirm(plan_id=await lunch(assistant))
        assert (done["status"], titles(account, "Work")) == ("done", ["Lunch"])
        listed = (await host.command("token", "list")).stdout.decode()
        assert "我的助手" in listed and token not in listed
        assert (await host.command("token", "revoke", "我的助手")).returncode == 0
        assert (await replica.call(token)).status_code == 401
    assert all(file.stat().st_mode & 0o077 == 0 for file in host.state_dir.glob("secret*"))
    assert token not in replica.log.read_text()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_one_token_only_reads_while_another_proposes(host, replica, account, mode):
    async with (
        replica.connect(await host.token(account, READING_TOOLS), mode=mode) as reader,
        replica.connect(await host.token(account), mode=mode) as proposer,
    ):
        plan_id = await lunch(proposer)
        assert {tool.name for tool in (await reader.client.list_tools()).tools} == set(READING_TOOLS)
        assert verdict(await reader.confirm(plan_id=plan_id)) == ("blocked", "tool_unavailable")
        assert (await reader.list_events())["status"] == "ok"
        waiting = await proposer.confirm(plan_id=plan_id)
    assert waiting["approval_url"] == f"{replica.url}/my/plans/{plan_id}"
    assert waiting["approval_url"] in waiting["message"] and str(host.state_dir) not in str(waiting)
