"""What the MCP specification asks of a server, and its SDK leaves to us."""

import json
from functools import partial

import anyio
import pytest
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.shared.exceptions import MCPError

from tests.support.approving import DRAWS_CARDS, Card, eventually, lunch
from tests.support.client import CALWARDEN
from tests.support.stored import day, timed

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def work(account):
    account.add_calendar("Work")


@pytest.mark.parametrize(("mode", "not_found"), [("legacy", -32002), ("auto", -32602)])
async def test_every_request_about_resources_has_its_revisions_answer(calwarden, mode, not_found):
    async with calwarden.connect(mode=mode) as assistant:
        assert (await assistant.client.list_resource_templates()).resource_templates == []
        with pytest.raises(MCPError) as refusal:
            await assistant.client.read_resource("ui://calwarden/other.html")
    assert refusal.value.code == not_found


async def test_progress_never_falls_in_a_call_that_waits_for_two_syncs(account, calwarden, proxy):
    told, add_event = [], partial(account.put, "Work")

    async def note(done, total, message):
        told.append(done)

    async with calwarden.connect() as assistant:
        plan_id = await lunch(assistant)
        add_event(timed("Clash", day(1, "12:00"), 60))
        proxy.after(lambda: add_event(timed("Later", day(3, "12:00"), 60)), containing=b"calendar-multiget")
        proxy.delay(0.3, "REPORT")
        reply = await assistant.client.call_tool("confirm", {"plan_id": plan_id}, progress_callback=note)
    assert reply.structured_content["status"] == "changed"
    assert told and told == sorted(set(told))


async def test_the_card_finds_a_plan_by_any_id_that_confirm_takes(calwarden):
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        plan_id = await lunch(assistant)
        assert (await assistant.confirm(plan_id=f" {plan_id}\n"))["plan_id"] == plan_id
        assert (await Card.of(assistant, f" {plan_id}\n")).plan_id == plan_id


async def test_a_client_of_june_2025_answers_after_cancelling_and_leaves_with_a_form_open(account, calwarden):
    async with await anyio.open_process([CALWARDEN, "serve"], env=calwarden.env) as server:
        lines = BufferedByteReceiveStream(server.stdout)

        async def send(**message):
            await server.stdin.send(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

        async def exchange(**message):
            await send(**message)
            return json.loads(await lines.receive_until(b"\n", 100_000))

        async def call(number, tool, **arguments):
            return await exchange(
                id=number, method="tools/call", params={"name": tool, "arguments": arguments}
            )

        async def form_for(number, title, start):
            plan = await call(number, "preview_create", title=title, start=start, duration_minutes=60)
            form = await call(number + 1, "confirm", plan_id=plan["result"]["structuredContent"]["plan_id"])
            assert form["method"] == "elicitation/create" and title in form["params"]["message"]
            return form["id"]

        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {"elicitation": {}},
            "clientInfo": {"name": "by hand", "version": "1"},
        }
        greeting = await exchange(id=1, method="initialize", params=hello)
        assert greeting["result"]["protocolVersion"] == "2025-06-18"
        await send(method="notifications/initialized")

        form = await form_for(2, "午餐", "明天中午12点")
        await send(method="notifications/cancelled", params={"requestId": 3})
        assert await exchange(id=4, method="ping") == {"jsonrpc": "2.0", "id": 4, "result": {}}
        await send(id=form, result={"action": "accept", "content": {"approve": True}})
        await eventually(lambda: account.objects("Work"))

        await form_for(5, "晚餐", "明天晚上7点")
        await server.stdin.aclose()
        with anyio.fail_after(60):
            assert await server.wait() == 0
