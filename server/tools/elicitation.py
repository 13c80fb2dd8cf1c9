"""Approval by elicitation, in both of its forms."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
from mcp.shared.exceptions import MCPError
from mcp_types import (
    CallToolRequestParams,
    ElicitRequest,
    ElicitRequestFormParams,
    ElicitResult,
    InputRequiredResult,
)
from pydantic import ValidationError

from guards.model.i18n import say
from guards.plans.lifecycle import PlanRecord
from server.flows import approve, audit
from server.flows.call import Call
from server.flows.confirm import Waiting
from server.flows.review import PlanReview
from server.runtime import sync_progress
from server.runtime.context import Service
from server.tools import capabilities
from server.tools.capabilities import Context

_KEY = "approval"


def _schema() -> dict[str, Any]:
    approval = {"type": "boolean", "title": say("Approve this change"), "default": False}
    return {"type": "object", "properties": {"approve": approval}, "required": ["approve"]}


@dataclass
class OpenForm:
    """A form up to revision 2025-11-25. It outlasts its call: a person may take minutes over it."""

    service: Service
    waiting: Waiting
    token: str
    was_read: bool = False
    lost_to_page: bool = False  # never answered, while the person approved on the page
    _awaited: bool = True
    _ended: anyio.Event = field(default_factory=anyio.Event)

    async def ended(self) -> None:
        try:
            await self._ended.wait()
        finally:
            self._awaited = False

    async def put(self, context: Context) -> None:
        sync_progress.listener.set(None)
        record = self.waiting.record
        try:
            if answer := await self._answer(context):
                with anyio.CancelScope(shield=True):
                    self.was_read = await _record(Call(self.service), record, self.token, answer)
            if self.was_read and not self._awaited:
                await PlanReview(self.service, "elicitation").act(record, "retry")
        except Exception as error:
            audit.result_of(error, self.service)
        finally:
            self._ended.set()

    async def _answer(self, context: Context) -> ElicitResult | None:
        """The form is withdrawn when the plan is decided elsewhere, or expires."""

        async def withdraw() -> None:
            record = await approve.until(self.service.ledger, self.waiting.record, approve.is_decided)
            self.lost_to_page = record.authorized_by == "page"
            race.cancel_scope.cancel()

        answer = None
        async with anyio.create_task_group() as race:
            race.start_soon(withdraw)
            with suppress(MCPError, ValidationError):
                answer = await context.session.elicit_form(self.waiting.preview, _schema())
            race.cancel_scope.cancel()
        return answer


async def ask(call: Call, context: Context, waiting: Waiting) -> InputRequiredResult | OpenForm | None:
    """None if this client has been asked before. On revision 2026-07-28, the result that carries the form."""
    token = await approve.ask_once(call.service.ledger, waiting.record, capabilities.name(context))
    if token is None:
        return None
    if capabilities.is_modern(context):
        form = ElicitRequest(
            params=ElicitRequestFormParams(message=waiting.preview, requested_schema=_schema())
        )
        # The state needs no seal: it is a random token, which the ledger binds to the plan and uses up.
        return InputRequiredResult(input_requests={_KEY: form}, request_state=token)
    opened = OpenForm(call.service, waiting, token)
    call.service.background.start_soon(opened.put, context)
    return opened


async def take_answer(call: Call, params: CallToolRequestParams, plan_id: str) -> bool:
    """Whether a person read the form that a client on revision 2026-07-28 answers with its repeated call."""
    answer = (params.input_responses or {}).get(_KEY)
    if not (params.request_state and isinstance(answer, ElicitResult)):
        return False
    record = await call.service.ledger.plan(plan_id, await call.service.users())
    return record is not None and await _record(call, record, params.request_state, answer)


async def _record(call: Call, record: PlanRecord, token: str, answer: ElicitResult) -> bool:
    value = (answer.content or {}).get("approve") if answer.action == "accept" else None
    approved = value if isinstance(value, bool) else None
    return await approve.close_form(call, record, token, approved, declined=answer.action == "decline")
