"""Approval by elicitation, in both of its forms."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import anyio
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types import (
    CallToolRequestParams,
    ElicitRequest,
    ElicitRequestFormParams,
    ElicitResult,
    InputRequiredResult,
)
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from guards.language import say
from guards.lifecycle import Record
from server.flows import approve
from server.flows.confirm import Waiting
from server.flows.service import Call, now

Context = ServerRequestContext[Any, Any]

_KEY = "approval"
_ANSWER_SECONDS = 50  # clients give up on a call from 60 s, and some never answer a form


def is_offered(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    # An empty declaration means forms; one that names only `url` does not.
    return modes is not None and (modes.form is not None or modes.url is None)


def _schema() -> dict[str, Any]:
    field = {"type": "boolean", "title": say("Approve this change"), "default": False}
    return {"type": "object", "properties": {"approve": field}, "required": ["approve"]}


async def ask(call: Call, context: Context, waiting: Waiting) -> InputRequiredResult | bool:
    """Whether the form was answered, or on revision 2026-07-28 the result that carries it."""
    client = context.session.client_params
    token = await approve.open_form(
        call.service.ledger, waiting.record, client.client_info.name if client else ""
    )
    if token is None:
        return False
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        form = ElicitRequest(
            params=ElicitRequestFormParams(message=waiting.preview, requested_schema=_schema())
        )
        # The state needs no seal: it is a random token, which the ledger binds to the plan and uses up.
        return InputRequiredResult(input_requests={_KEY: form}, request_state=token)
    with anyio.move_on_after(_ANSWER_SECONDS), suppress(MCPError, ValidationError):
        answer = await context.session.elicit_form(waiting.preview, _schema(), context.request_id)
        with anyio.CancelScope(shield=True):
            await _record(replace(call, now=now()), waiting.record, token, answer)
        return True
    return False


async def take_answer(call: Call, params: CallToolRequestParams, plan_id: str) -> None:
    """The answer that a client on revision 2026-07-28 sends with its repeated call."""
    answer = (params.input_responses or {}).get(_KEY)
    if not (params.request_state and isinstance(answer, ElicitResult)):
        return
    if record := await call.service.ledger.plan(plan_id, await call.service.users()):
        await _record(call, record, params.request_state, answer)


async def _record(call: Call, record: Record, token: str, answer: ElicitResult) -> None:
    value = (answer.content or {}).get("approve") if answer.action == "accept" else None
    approved = value if isinstance(value, bool) else None
    await approve.close_form(call, record, token, approved, declined=answer.action == "decline")
