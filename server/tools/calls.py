"""One tool call from end to end: allowlist, validation, its flow, the audit trail and the reply."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC
from typing import Any

from mcp_types import CallToolRequestParams, CallToolResult, InputRequiredResult, TextContent

from guards import requests, times
from guards.language import say
from guards.results import Blocked, Failed, Result
from guards.validation import validate
from server.flows import audited, free_time, history, progress, propose, read
from server.flows.service import Call
from server.tools import apps
from server.tools.approval import Approval
from server.tools.catalogue import CATALOGUE, allowed
from server.tools.form import Context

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
    service = approval.service
    call, request, tools = Call(service), None, allowed(service.settings)
    progress.listener.set(context.session.report_progress)
    if params.name in (apps.SHOW, apps.ACT) and "confirm" in tools and apps.is_offered(context):
        return await _for_card(call, params)
    try:
        entry = tools.get(params.name)
        if entry is None:
            raise Blocked("tool_unavailable", say("That tool is not available on this server."))
        request, call.questions = validate(entry.request, params.arguments or {})
        await service.erase_old_text()
        if isinstance(request, requests.Confirm):
            answer = await approval.confirm(call, request, context, params)
        else:
            answer = await _READS.get(params.name, propose.preview)(call, request)
    except Exception as error:
        answer = audited.result_of(error, service)
    result = Result("needs_approval", "") if isinstance(answer, InputRequiredResult) else answer
    await audited.note(call, params.name if params.name in CATALOGUE else "(unknown)", request, result)
    return answer if isinstance(answer, InputRequiredResult) else reply(answer, call)


async def _for_card(call: Call, params: CallToolRequestParams) -> CallToolResult:
    """What a click does is audited where it is done, which leaves the calls that are turned away."""
    from server.tools import card

    try:
        result, meta = await card.answer(call.service, params.name, params.arguments or {})
    except Exception as error:
        result, meta = audited.result_of(error, call.service), None
        await audited.note(call, params.name, None, result)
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
    return CallToolResult(
        content=[TextContent(text=text)], structured_content=body, is_error=result.status == "failed"
    )
