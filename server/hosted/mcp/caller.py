"""The client behind a request, as the tools may see it."""

import secrets
from dataclasses import dataclass, replace
from typing import Any, cast

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.session import ServerSession
from mcp_types import (
    ClientCapabilities,
    ElicitRequestFormParams,
    ElicitRequestURLParams,
    ElicitResult,
    Implementation,
    InitializeRequestParams,
)
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from starlette.requests import Request

from server.hosted.core.deployment import AuthenticatedUser
from server.hosted.mcp import stateless_sessions

Context = ServerRequestContext[Any, Any]


@dataclass(frozen=True)
class Caller:
    """Stands in for the SDK's session.

    Whoever holds a token could answer a form or call the card's tools. So unless the person allowed those
    for this client, the tools meet a client that has neither.
    """

    visitor: AuthenticatedUser
    origin: str
    client_capabilities: ClientCapabilities
    _session: ServerSession
    _relay: stateless_sessions.ElicitationRelay

    def __getattr__(self, name: str) -> object:
        return getattr(self._session, name)

    @property
    def client_params(self) -> InitializeRequestParams:
        """Clients are told apart by their sign-in, and not by a name that they give themselves."""
        return InitializeRequestParams(
            protocol_version=self._session.protocol_version,
            capabilities=self.client_capabilities,
            client_info=Implementation(name=self.visitor.sign_in.id, version=""),
        )

    async def elicit_form(self, message: str, schema: dict[str, Any]) -> ElicitResult:
        return await self._relay.ask(ElicitRequestFormParams(message=message, requested_schema=schema))

    async def elicit_url(self, link: ElicitRequestURLParams) -> ElicitResult:
        return await self._relay.ask(link.model_copy(update={"elicitation_id": secrets.token_hex(16)}))


def caller_of(context: Context) -> Caller:
    return cast(Caller, context.session)


async def with_caller(ctx: Context, call_next: CallNext) -> HandlerResult:
    request = cast(Request, ctx.request)
    relay: stateless_sessions.ElicitationRelay = request.state.relay
    if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
        able = stateless_sessions.abilities(ctx.session.client_capabilities)
    else:
        able = stateless_sessions.abilities_in(request.headers.get("mcp-session-id", ""))
    if not relay.visitor.sign_in.approves:
        able -= {"form", "card"}
    caller = Caller(
        relay.visitor, request.state.origin, stateless_sessions.declaration(able), ctx.session, relay
    )
    return await call_next(replace(ctx, session=cast(ServerSession, caller)))
