"""One tool call from end to end: allowlist, validation, its flow, the audit trail and the reply."""

import json
import logging
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC
from typing import Any

import anyio
from mcp_types import CallToolRequestParams, CallToolResult, InputRequiredResult, TextContent
from sqlalchemy.exc import DBAPIError

from guards import audit, requests, times
from guards.language import say
from guards.results import Blocked, Failed, Result, Stop
from guards.validation import validate
from server.flows import free_time, history, progress, propose, read
from server.flows.service import Call, Service
from server.tools.approval import confirm_with_approval
from server.tools.catalogue import CATALOGUE, allowed
from server.tools.form import Context

log = logging.getLogger(__name__)

_READS: dict[str, Callable[[Call, Any], Awaitable[Result]]] = {
    "list_calendars": read.list_calendars,
    "list_events": read.list_events,
    "get_event": read.get_event,
    "find_contacts": read.find_contacts,
    "find_free_slots": free_time.find_free_slots,
    "list_changes": history.list_changes,
}


async def call_tool(
    service: Service, context: Context, params: CallToolRequestParams
) -> CallToolResult | InputRequiredResult:
    call, request = Call(service), None
    progress.listener.set(context.session.report_progress)
    try:
        entry = allowed(service.settings).get(params.name)
        if entry is None:
            raise Blocked("tool_unavailable", say("That tool is not available on this server."))
        request, call.questions = validate(entry.request, params.arguments or {})
        await service.erase_old_text()
        if isinstance(request, requests.Confirm):
            answer = await confirm_with_approval(call, request, context, params)
        else:
            answer = await _READS.get(params.name, propose.preview)(call, request)
    except Stop as stop:
        answer = stop.result
    except Exception as error:
        answer = _unexpected(error, service).result
    result = Result("needs_approval", "") if isinstance(answer, InputRequiredResult) else answer
    with anyio.CancelScope(shield=True):
        await _note(call, params.name, request, result)
    return answer if isinstance(answer, InputRequiredResult) else reply(answer, call)


def _unexpected(error: Exception, service: Service) -> Failed:
    # An exception's own words may quote an event, so the log gets only its kind and its place.
    places = "".join(traceback.format_tb(error.__traceback__))
    log.error("A call failed with %s\n%s", type(error).__name__, places)
    if isinstance(error, OSError | DBAPIError):
        message = say(
            "Calwarden cannot use its state folder, {folder}. Check that it can be written and has room.",
            folder=service.folder,
        )
        return Failed("not_configured", message)
    return Failed(
        "internal", say("Calwarden ran into a fault of its own. Please report it, with the server's log.")
    )


async def _note(call: Call, name: str, request: requests.Request | None, result: Result) -> None:
    arguments = audit.arguments(request, result, call.real_ids)
    entry = audit.AuditEntry(
        at=call.now,
        tool=name if name in CATALOGUE else "(unknown)",
        status=result.status,
        user=next((session.me.user for session in call.service.sessions.values()), None),
        reason=audit.reason(result),
        plan_id=(name == "confirm" and arguments.get("plan_id")) or result.data.get("plan_id"),
        policy_version=call.settings.version,
        authorized_by=result.data.get("authorized_by"),
        arguments=arguments,
        candidates=audit.candidates(result),
    )
    try:
        await call.service.ledger.note(entry)
    except (Failed, OSError, DBAPIError) as error:  # the result is true, and has to reach the user
        log.error("The audit trail could not be written: %s", type(error).__name__)


def reply(result: Result, call: Call) -> CallToolResult:
    moment = call.now.replace(microsecond=0)
    now = times.iso(moment, UTC)
    with suppress(Failed):
        now = times.iso(moment, call.settings.zone)
    body = {"status": result.status, "message": result.message, "now": now, **result.data}
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    return CallToolResult(
        content=[TextContent(text=text)], structured_content=body, is_error=result.status == "failed"
    )
