"""Revisions up to 2025-11-25, with no session in any process.

Such a client says what it can do only once, and answers a question in a request of its own, which may reach
another replica. So the session id carries what it said, and the ledger carries its answer.
"""

import json
import secrets
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import anyio
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID
from mcp_types import ClientCapabilities, ElicitRequestFormParams, ElicitRequestURLParams, ElicitResult
from pydantic import ValidationError

from server.hosted.core.deployment import AuthenticatedUser, Deployment
from server.runtime.context import now

_POLL_SECONDS = 0.25


def abilities(declared: ClientCapabilities | None) -> set[str]:
    modes = declared.elicitation if declared else None
    drawn = ((declared and declared.extensions) or {}).get(EXTENSION_ID, {}).get("mimeTypes")
    found = {
        "form": modes is not None and (modes.form is not None or modes.url is None),
        "url": modes is not None and modes.url is not None,
        "card": isinstance(drawn, list) and APP_MIME_TYPE in drawn,
    }
    return {name for name, holds in found.items() if holds}


def declaration(able: set[str]) -> ClientCapabilities:
    modes: dict[str, object] = {mode: {} for mode in able & {"form", "url"}}
    extensions = {EXTENSION_ID: {"mimeTypes": [APP_MIME_TYPE]}} if "card" in able else None
    return ClientCapabilities.model_validate({"elicitation": modes or None, "extensions": extensions})


def session_id(initialize: Mapping[str, Any]) -> str:
    """It needs no seal: it holds only the client's own word, and permits nothing."""
    able: set[str] = set()
    with suppress(ValidationError, KeyError, TypeError):  # the SDK tells the client what is wrong
        able = abilities(ClientCapabilities.model_validate(initialize["params"]["capabilities"]))
    return ".".join([secrets.token_hex(16), *sorted(able)])


def abilities_in(session: str) -> set[str]:
    return set(session.split(".")[1:])


@dataclass(frozen=True)
class ElicitationRelay:
    """`write` adds an event to the stream of the call in hand, if that is still open."""

    site: Deployment
    visitor: AuthenticatedUser
    write: Callable[[bytes], Awaitable[None]]

    async def ask(self, params: ElicitRequestFormParams | ElicitRequestURLParams) -> ElicitResult:
        request_id, minutes = secrets.token_urlsafe(24), self.site.settings.plan_minutes
        key, notes = self._key(request_id), self.site.notes
        await notes.put(key, "", now() + timedelta(minutes=minutes))
        asked = params.model_dump(mode="json", by_alias=True, exclude_none=True)
        await self._send({"id": request_id, "method": "elicitation/create", "params": asked})
        while (sealed := await notes.get(key, now())) == "":  # noqa: ASYNC110
            await anyio.sleep(_POLL_SECONDS)
        answer = self.site.vault.open("answer", sealed or "")
        return ElicitResult.model_validate_json(answer) if answer else ElicitResult(action="cancel")

    async def take_answer(self, response: Mapping[str, Any]) -> None:
        """An error in the place of an answer ends the wait as a cancel does."""
        answer = ElicitResult(action="cancel")
        with suppress(ValidationError):
            answer = ElicitResult.model_validate(response.get("result"))
        approve = (answer.content or {}).get("approve")
        kept = {"action": answer.action, "content": {"approve": approve} if isinstance(approve, bool) else {}}
        await self.site.notes.fill(
            self._key(response["id"]), self.site.vault.seal("answer", json.dumps(kept))
        )

    async def _send(self, message: Mapping[str, Any]) -> None:
        await self.write(
            f"event: message\r\ndata: {json.dumps({'jsonrpc': '2.0', **message})}\r\n\r\n".encode()
        )

    def _key(self, request_id: object) -> str:
        return f"answer {self.visitor.sign_in.id} {request_id}"
