"""One tool call from end to end: allowlist, validation, its flow, the audit trail and the reply."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC
from typing import Any, cast

from mcp_types import CallToolRequestParams, CallToolResult, InputRequiredResult, TextContent

from guards import times
from guards.model.results import Failed, Result
from guards.model.text import visible
from guards.request import arguments
from guards.request.validation import validate
from server.flows import audit, free_time, history, preview, read
from server.flows.call import Call
from server.runtime import sync_progress
from server.tools import apps
from server.tools.capabilities import Context
from server.tools.catalogue import CATALOGUE, admit
from server.tools.channels import Approval

_READS: dict[str, Callable[[Call, Any], Awaitable[Result]]] = {
    "list_calendars": read.list_calendars,
    "list_events": read.list_events,
    "get_event": read.get_event,
    "find_contacts": read.find_contacts,
    "find_free_slots": free_time.find_free_slots,
    "list_changes": history.list_changes,
}


async def call_tool(
    approval: Approval, context: Context, params: CallToolRequestParams
) -> CallToolResult | InputRequiredResult:
    call, tool = Call(approval.service), params.name
    sync_progress.listener.set(_only_rising(context.session.report_progress))
    if tool in (apps.SHOW, apps.ACT) and apps.has_card(context, call.settings):
        return await _for_card(call, params)

    async def stages() -> Result | InputRequiredResult:
        entry = admit(call.settings, tool)
        call.request, call.questions = validate(entry.request, params.arguments or {})
        await call.service.erase_old_text()
        if isinstance(call.request, arguments.Confirm):
            return await approval.confirm(call, call.request, context, params)
        if tool in _READS:
            return await _READS[tool](call, call.request)
        return await preview.preview(call, cast(arguments.Preview, call.request))

    # A name that is no tool's may be anything that the model has read.
    answer = await audit.run(call, tool if tool in CATALOGUE else "(unknown)", stages)
    return answer if isinstance(answer, InputRequiredResult) else reply(answer, call)


def _only_rising(report: sync_progress.Listener) -> sync_progress.Listener:
    """MCP has each value exceed the last, and a call may wait for a second sync, which counts from zero."""
    highest = -1.0

    async def tell(done: float, total: float | None, message: str | None) -> None:
        nonlocal highest
        if done > highest:
            highest = done
            await report(done, total, message)

    return tell


async def _for_card(call: Call, params: CallToolRequestParams) -> CallToolResult:
    """What a click does is audited where it is done, which leaves the calls that are turned away."""
    from server.tools import card

    try:
        result, meta = await card.answer(call.service, params.name, params.arguments or {})
    except Exception as error:
        result, meta = audit.result_of(error, call.service), None
        await audit.note(call, params.name, result)
    return reply(result, call).model_copy(update={"meta": meta})


def reply(result: Result, call: Call) -> CallToolResult:
    moment = call.now.replace(microsecond=0)
    now = times.iso(moment, UTC)
    with suppress(Failed):
        now = times.iso(moment, call.settings.zone)
    return tool_result(result, now)


def tool_result(result: Result, now: str) -> CallToolResult:
    body = {"status": result.status, "message": result.message, "now": now, **result.data}
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    if (shown := visible(text)) != text:
        text, body = shown, json.loads(shown)
    return CallToolResult(
        content=[TextContent(text=text)], structured_content=body, is_error=result.status == "failed"
    )
