"""Streamable HTTP at /mcp, for requests with a bearer token. Any replica can answer any request."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from server.hosted.core import paths
from server.hosted.core.deployment import AuthenticatedUser, Deployment
from server.hosted.core.layout import is_navigation, welcome
from server.hosted.core.parsing import bearer_token, message_in
from server.hosted.mcp import error_responses, stateless_sessions
from server.hosted.mcp.host import HttpHost
from server.hosted.mcp.metrics import Monitor
from server.tools.catalogue import CATALOGUE
from server.tools.mcp_server import McpServer


class Endpoint:
    """The ASGI application that authenticates a request and hands it to the SDK's transport."""

    def __init__(self, deployment: Deployment, monitor: Monitor) -> None:
        self._deployment, self._monitor = deployment, monitor

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as background:
            server = McpServer(HttpHost(), background).build()
            server.middleware.append(self._monitor.calls)
            self._streaming = StreamableHTTPSessionManager(server, stateless=True)
            self._plain = StreamableHTTPSessionManager(server, stateless=True, json_response=True)
            async with self._streaming.run(), self._plain.run():
                yield
            background.cancel_scope.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            await self._authenticate(request, send)
        except error_responses.REFUSALS as refusal:
            await (await error_responses.to_client(request, refusal))(scope, receive, send)

    async def _authenticate(self, request: Request, send: Send) -> None:
        token = bearer_token(request)
        async with self._deployment.authenticate("access", token) as user:
            if user is None:
                await self._refusal(request, token)(request.scope, request.receive, send)
            else:
                await self._serve(request, _Reply(self._deployment, user, request, send))

    def _refusal(self, request: Request, token: str) -> Response:
        """Return the challenge. For a person in a browser its body is a page that explains this address."""
        challenge = _challenge(request, _INVALID if token else None)
        if token or not is_navigation(request):
            return challenge
        page = welcome(self._deployment, request, challenge.status_code)
        page.headers["WWW-Authenticate"] = challenge.headers["WWW-Authenticate"]
        return page

    async def _serve(self, request: Request, reply: "_Reply") -> None:
        message = await message_in(request)
        request.state.user = reply.user
        request.state.relay = relay = stateless_sessions.ElicitationRelay(
            self._deployment, reply.user, reply.add
        )
        if message.get("method") == "initialize":
            reply.session_id = stateless_sessions.session_id(message)
        elif "method" not in message and isinstance(message.get("id"), str):
            await relay.take_answer(message)
        unread: list[Message] = [{"type": "http.request", "body": await request.body()}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        transport = self._plain if _is_quiet(message) else self._streaming
        await transport.handle_request(request.scope, receive, reply.send)


def _is_quiet(message: Mapping[str, Any]) -> bool:
    """Whether `message` is a tool call that sends nothing before its result, and so needs no event stream.

    A stream takes several more tasks for each call. Progress is asked for in `_meta`.
    """
    match message:
        case {"method": "tools/call", "params": {"name": str(name)} as params} if "_meta" not in params:
            return name in CATALOGUE and not CATALOGUE[name].asks_approval
    return False


class _Reply:
    """The response to one request.

    Its headers are held back until there is a body, so that a password that the calendar server refuses
    during the call can still become a 401.
    """

    def __init__(self, deployment: Deployment, user: AuthenticatedUser, request: Request, send: Send) -> None:
        self._deployment, self.user, self._request, self._send = deployment, user, request, send
        self.session_id: str | None = None
        self._held: Message | None = None
        self._begun = anyio.Event()
        self._sending = anyio.Lock()
        self._ended = False

    async def add(self, event: bytes) -> None:
        """Write an event of our own into the SDK's event stream."""
        await self._begun.wait()
        await self.send({"type": "http.response.body", "body": event, "more_body": True})

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            if self.session_id:
                MutableHeaders(scope=message)["Mcp-Session-Id"] = self.session_id
            self._held = message
            self._begun.set()
            return
        async with self._sending:
            if held := self._held:
                self._held = None
                await self._begin(held)
            if not self._ended:
                self._ended = not message.get("more_body")
                await self._send(message)

    async def _begin(self, headers: Message) -> None:
        if not self.user.service.refused:
            await self._send(headers)
            return
        self._ended = True
        await self._deployment.note_refused_password(self.user.credential)
        await _challenge(self._request, _REFUSED)(self._request.scope, self._request.receive, self._send)


# These go into a header, where RFC 6750 allows only ASCII.
_INVALID = "The token is unknown, expired or revoked, or its calendar password has changed"
_REFUSED = "The calendar server no longer accepts the password. Sign in again, or create a new token"


def _challenge(request: Request, fault: str | None) -> Response:
    """Return the 401 that points a client to the resource metadata (RFC 9728)."""
    parameters = f'resource_metadata="{request.state.origin}{paths.RESOURCE_METADATA}{paths.MCP}"'
    if fault:
        parameters = f'error="invalid_token", error_description="{fault}", {parameters}'
    body = {"error": "invalid_token", "error_description": fault or "Sign in, or send a bearer token"}
    return JSONResponse(body, 401, {"WWW-Authenticate": f"Bearer {parameters}"})
