"""Serves protocol revisions up to 2025-11-25 without keeping a session in any process.

Such a client declares its capabilities only once, and answers an elicitation in a request of its own, which
may reach another replica. So the session id carries the capabilities, and the ledger carries the answer.
"""

import json
import secrets
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import anyio
from mcp_types import ClientCapabilities, ElicitRequestFormParams, ElicitRequestURLParams, ElicitResult
from pydantic import ValidationError

from server.hosted.core.deployment import AuthenticatedUser, Deployment
from server.runtime.context import now
from server.tools.client import capabilities_of

_POLL_SECONDS = 0.25

_awaited: dict[str, anyio.Event] = {}  # the answers that this process waits for, by their key in the ledger


def session_id(initialize: Mapping[str, Any]) -> str:
    """Return a new session id that carries the capabilities from an `initialize` request.

    It needs no seal: it holds only what the client says of itself, and permits nothing.
    """
    capabilities = frozenset[str]()
    with suppress(ValidationError, KeyError, TypeError):  # the SDK tells the client what is wrong
        declared = ClientCapabilities.model_validate(initialize["params"]["capabilities"])
        capabilities = capabilities_of(declared)
    return ".".join([secrets.token_hex(16), *sorted(capabilities)])


def capabilities_in(session: str) -> frozenset[str]:
    """Return the capabilities that `session_id` put into an id."""
    return frozenset(session.split(".")[1:])


@dataclass(frozen=True)
class ElicitationRelay:
    """Sends an elicitation on the current call's stream, and reads its answer from the ledger.

    `write` adds an event to that stream, if it is still open.
    """

    deployment: Deployment
    user: AuthenticatedUser
    write: Callable[[bytes], Awaitable[None]]

    async def elicit_form(self, message: str, schema: dict[str, Any]) -> ElicitResult:
        return await self._ask(ElicitRequestFormParams(message=message, requested_schema=schema))

    async def elicit_url(self, link: ElicitRequestURLParams) -> ElicitResult:
        return await self._ask(link.model_copy(update={"elicitation_id": secrets.token_hex(16)}))

    async def _ask(self, params: ElicitRequestFormParams | ElicitRequestURLParams) -> ElicitResult:
        request_id, minutes = secrets.token_urlsafe(24), self.deployment.settings.plan_minutes
        key, expiring = self._key(request_id), self.deployment.expiring
        await expiring.put(key, "", now() + timedelta(minutes=minutes))
        asked = params.model_dump(mode="json", by_alias=True, exclude_none=True)
        answered = _awaited[key] = anyio.Event()
        try:
            await self._send({"id": request_id, "method": "elicitation/create", "params": asked})
            while (sealed := await expiring.get(key, now())) == "":
                with anyio.move_on_after(_POLL_SECONDS):  # the answer may come to another replica
                    await answered.wait()
        finally:
            del _awaited[key]
        answer = self.deployment.sealer.open("answer", sealed or "")
        return ElicitResult.model_validate_json(answer) if answer else ElicitResult(action="cancel")

    async def take_answer(self, response: Mapping[str, Any]) -> None:
        """Store a client's response for the replica that waits for it. An error counts as a cancel."""
        answer = ElicitResult(action="cancel")
        with suppress(ValidationError):
            answer = ElicitResult.model_validate(response.get("result"))
        approve = (answer.content or {}).get("approve")
        kept = {"action": answer.action, "content": {"approve": approve} if isinstance(approve, bool) else {}}
        key = self._key(response["id"])
        await self.deployment.expiring.fill(key, self.deployment.sealer.seal("answer", json.dumps(kept)))
        if answered := _awaited.get(key):
            answered.set()

    async def _send(self, message: Mapping[str, Any]) -> None:
        await self.write(
            f"event: message\r\ndata: {json.dumps({'jsonrpc': '2.0', **message})}\r\n\r\n".encode()
        )

    def _key(self, request_id: object) -> str:
        return f"answer {self.user.credential.id} {request_id}"
