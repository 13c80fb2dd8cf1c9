"""Streamable HTTP at /mcp, for whoever brings a token. No request depends on the replica of another."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from server.config.settings import Settings
from server.hosted.core import paths
from server.hosted.core.deployment import AuthenticatedUser, Deployment
from server.hosted.core.parsing import bearer_token, message_in
from server.hosted.mcp import error_responses, stateless_sessions
from server.hosted.mcp.caller import Context, caller_of, with_caller
from server.hosted.mcp.metrics import Monitor
from server.hosted.mcp.url_elicitation import HostedApproval
from server.tools.mcp_server import McpServer


class _HostedMcpServer(McpServer):
    def settings_for(self, context: Context) -> Settings:
        return caller_of(context).visitor.service.settings

    def approval_for(self, context: Context) -> HostedApproval:
        return HostedApproval(caller_of(context))


class Endpoint:
    def __init__(self, site: Deployment, monitor: Monitor) -> None:
        self._site, self._monitor = site, monitor

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with _HostedMcpServer(self._site.settings, self._site.folder).running() as server:
            server.middleware.extend([with_caller, self._monitor.calls])
            self._transport = StreamableHTTPSessionManager(server, stateless=True)
            async with self._transport.run():
                yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            await self._admit(request, send)
        except error_responses.REFUSALS as refusal:
            await (await error_responses.to_client(request, refusal))(scope, receive, send)

    async def _admit(self, request: Request, send: Send) -> None:
        token = bearer_token(request)
        async with self._site.visit("access", token) as visitor:
            if visitor is None:
                await _challenge(request, _INVALID if token else None)(request.scope, request.receive, send)
            else:
                await self._serve(request, _Reply(self._site, visitor, request, send))

    async def _serve(self, request: Request, reply: "_Reply") -> None:
        message = await message_in(request)
        request.state.relay = relay = stateless_sessions.ElicitationRelay(
            self._site, reply.visitor, reply.add
        )
        if message.get("method") == "initialize":
            reply.session_id = stateless_sessions.session_id(message)
        elif "method" not in message and isinstance(message.get("id"), str):
            await relay.take_answer(message)
        unread: list[Message] = [{"type": "http.request", "body": await request.body()}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        await self._transport.handle_request(request.scope, receive, reply.send)


class _Reply:
    """Holds its headers back until there is something to say, so that a refused password can be a 401."""

    def __init__(self, site: Deployment, visitor: AuthenticatedUser, request: Request, send: Send) -> None:
        self._site, self.visitor, self._request, self._send = site, visitor, request, send
        self.session_id: str | None = None
        self._held: Message | None = None
        self._begun = anyio.Event()
        self._turn = anyio.Lock()
        self._ended = False

    async def add(self, event: bytes) -> None:
        await self._begun.wait()
        await self.send({"type": "http.response.body", "body": event, "more_body": True})

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            if self.session_id:
                MutableHeaders(scope=message)["Mcp-Session-Id"] = self.session_id
            self._held = message
            self._begun.set()
            return
        async with self._turn:
            if held := self._held:
                self._held = None
                await self._begin(held)
            if not self._ended:
                self._ended = not message.get("more_body")
                await self._send(message)

    async def _begin(self, headers: Message) -> None:
        if not self.visitor.service.refused:
            await self._send(headers)
            return
        self._ended = True
        await self._site.turn_away(self.visitor.sign_in)
        await _challenge(self._request, _REFUSED)(self._request.scope, self._request.receive, self._send)


# These go into a header, where RFC 6750 allows only ASCII.
_INVALID = "The token is unknown, expired or revoked, or its calendar password has changed"
_REFUSED = "The calendar server no longer accepts the password. Sign in again, or create a new token"


def _challenge(request: Request, fault: str | None) -> Response:
    terms = f'resource_metadata="{request.state.origin}{paths.RESOURCE_METADATA}{paths.MCP}"'
    if fault:
        terms = f'error="invalid_token", error_description="{fault}", {terms}'
    body = {"error": "invalid_token", "error_description": fault or "Sign in, or send a bearer token"}
    return JSONResponse(body, 401, {"WWW-Authenticate": f"Bearer {terms}"})
