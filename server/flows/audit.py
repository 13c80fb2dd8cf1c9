"""Writes an audit entry for every call, from a tool, the page or the card, and logs any fault."""

import logging
import traceback
from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

from guards.checks import audit
from guards.model.i18n import say
from guards.model.results import Failed, Result, ToolStop
from server.flows.call import Call
from server.runtime.context import Service

T = TypeVar("T")

log = logging.getLogger(__name__)


async def run(call: Call, tool: str, flow: Callable[[], Awaitable[Result | T]]) -> Result | T:
    """Run `flow`, audit it, and return its answer, or the result for the exception that stopped it.

    An answer that is not a `Result` is a question to a person, and is audited as `needs_approval`.
    """
    try:
        answer = await flow()
    except Exception as error:
        answer = result_of(error, call.service)
    await note(call, tool, answer if isinstance(answer, Result) else Result("needs_approval", ""))
    return answer


def result_of(error: Exception, service: Service) -> Result:
    """Return the result that reports an exception. An unexpected one is logged too."""
    if isinstance(error, ToolStop):
        return error.result
    # An exception's message may quote an event, so the log gets only its type and its traceback.
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("A call failed with %s\n%s", type(error).__name__, frames)
    if isinstance(error, OSError):
        message = say(
            "Calwarden cannot use its state folder, {folder}. Check that it can be written and has room.",
            folder=service.folder,
        )
        return Failed("not_configured", message).result
    message = say("Calwarden ran into a fault of its own. Please report it, with the server's log.")
    return Failed("internal", message).result


async def note(call: Call, tool: str, result: Result) -> None:
    """Write the call's audit entry, even if the call is being cancelled."""
    service = call.service
    arguments = audit.arguments(call.request, result, call.real_ids)
    entry = audit.AuditEntry(
        at=call.now,
        tool=tool,
        status=result.status,
        user=next((session.me.user for session in service.sessions.values()), None),
        reason=audit.reason(result),
        plan_id=(tool == "confirm" and arguments.get("plan_id")) or result.data.get("plan_id"),
        policy_version=call.settings.version,
        authorized_by=result.data.get("authorized_by"),
        arguments=arguments,
        candidates=audit.candidates(result),
    )
    try:
        with anyio.CancelScope(shield=True):
            await service.ledger.note(entry)
    except Failed as error:  # the result is true, and has to reach the user
        log.error("The audit trail could not be written: %s", type(error).__name__)
