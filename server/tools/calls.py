"""One tool call from end to end: allowlist, validation, the handler, the audit trail and the reply."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from mcp_types import CallToolRequestParams, CallToolResult, InputRequiredResult, TextContent

from guards import times
from guards.model.results import Failed, Result
from guards.model.text import visible
from guards.render import size
from guards.request.validation import validate
from server.flows import audit
from server.flows.call import Call
from server.runtime import memory, sync_progress
from server.runtime.context import Service
from server.runtime.discovery import insisting_if_needed
from server.tools import apps
from server.tools.catalogue import CATALOGUE, admit
from server.tools.client import CARD, Client

if TYPE_CHECKING:
    from server.tools.channels import Approval


async def call_tool(
    service: Service, client: Client, approval: Callable[[], "Approval"], params: CallToolRequestParams
) -> CallToolResult | InputRequiredResult:
    """Answer `tools/call`. Whatever goes wrong comes back as a result."""
    call, name = Call(service), params.name
    sync_progress.listener.set(_only_rising(client.report_progress))
    card_tools = apps.card_tools(client, call.settings)
    call.has_card = bool(card_tools) and CARD in client.capabilities
    if name in card_tools:
        with memory.job(goes_on=True):
            return await _call_card_tool(call, card_tools[name], params)

    async def stages() -> Result | InputRequiredResult:
        tool = admit(call.settings, name, has_card=bool(card_tools))
        call.request, call.questions = validate(tool.request, params.arguments or {})
        await service.erase_old_text()
        handler = tool.load_handler()
        names_a_plan = any(getattr(call.request, each, None) for each in ("plan_id", "extend_plan"))
        with memory.job(goes_on=tool.asks_approval or names_a_plan):
            if tool.asks_approval:
                return await handler(call, call.request, client, approval())
            return await handler(call, call.request)

    # An unknown name is kept out of the audit trail: it may be any text that the model has read.
    answer = await audit.run(
        call, name if name in CATALOGUE else "(unknown)", partial(insisting_if_needed, stages)
    )
    return answer if isinstance(answer, InputRequiredResult) else reply(answer, call)


def _only_rising(report: sync_progress.Listener) -> sync_progress.Listener:
    """Wrap `report` so that it gets only values above the last one, as MCP requires.

    A sync repeats its count while it stalls, and a second sync in the same call counts from zero. Other work,
    which has another message, counts on from where the last left off.
    """
    highest, offset, work = -1.0, 0.0, None

    async def tell(done: float, total: float | None, message: str | None) -> None:
        nonlocal highest, offset, work
        if message != work:
            offset, work = max(highest, 0), message
        if offset + done > highest:
            highest = offset + done
            await report(highest, total and offset + total, message)

    return tell


async def _call_card_tool(call: Call, tool: apps.CardTool, params: CallToolRequestParams) -> CallToolResult:
    """Run one of the card's tools. Only a refusal is audited here: the flows audit what a click does."""
    handler = resolve_name(tool.handler)
    try:
        result, meta = await handler(call, params.arguments or {})
    except Exception as error:
        result, meta = audit.result_of(error, call.service), None
        await audit.note(call, params.name, result)
    marked = replace(result, data=result.data | {"for_card": True})  # a host may send it to the card again
    return reply(marked, call).model_copy(update={"meta": meta})


def reply(result: Result, call: Call) -> CallToolResult:
    """Return a result as MCP sends it, with the call's time in the user's zone, or else in UTC."""
    moment = call.now.replace(microsecond=0)
    now = times.iso(moment, UTC)
    with suppress(Failed):
        now = times.iso(moment, call.settings.zone)
    return tool_result(result, now)


def tool_result(result: Result, now: str) -> CallToolResult:
    """Return a result both as text and as structured content, since some clients show a model only one."""
    body = {"status": result.status, "message": result.message, "now": now, **result.data}
    text = size.as_text(body)
    if len(text) > size.MAX_RESULT:
        body = size.shortened(body)
        text = size.as_text(body)
    if (shown := visible(text)) != text:
        text, body = shown, json.loads(shown)
    return CallToolResult(
        content=[TextContent(text=text)], structured_content=body, is_error=result.status == "failed"
    )
