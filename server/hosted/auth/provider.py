"""The authorization server's decisions. The SDK's handlers speak the protocol, and check PKCE."""

import math
from dataclasses import dataclass
from datetime import timedelta

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    TokenError,
    construct_redirect_uri,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken

from adapters.dav import urls
from adapters.ledger.credentials import Presented, Token, TokenKind
from guards.model.i18n import say
from server.hosted.auth import clients
from server.hosted.core import paths
from server.hosted.core.deployment import Deployment, Login, new_secret
from server.runtime.context import now

REQUEST_LASTS = timedelta(minutes=30)
CODE_LASTS = timedelta(minutes=5)
ACCESS_LASTS = timedelta(hours=1)
REFRESH_LASTS = timedelta(days=90)

_SEALED_FOR = "wish"  # part of the sealed text, so replicas of two versions have to agree on it


class AuthorizationRequest(AuthorizationParams):
    """A client's request to be connected. It travels sealed, so nothing is stored before a sign-in."""

    client_id: str
    client_name: str | None


@dataclass(frozen=True)
class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """Issues, finds and revokes codes and tokens. The `subject` of each is the id of its credential."""

    deployment: Deployment
    origin: str
    repeats_redirect_uri: bool = True  # whether the token request has it; optional in OAuth 2.1, 10.2

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        return await clients.find(self.deployment, client_id)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        await clients.register(self.deployment, client_info)

    def serves(self, resource: str | None) -> bool:
        """Whether a `resource` parameter (RFC 8707) names this deployment.

        Older clients send none. Their tokens are bound to this deployment all the same.
        """
        try:
            return not resource or urls.canonical(resource).rstrip("/") in (
                self.origin + paths.MCP,
                self.origin,
            )
        except ValueError:
            return False

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        """Return the URL of the consent page, with the request sealed in its query."""
        if not self.serves(params.resource):
            raise AuthorizeError("invalid_target", f"The resource must be {self.origin}{paths.MCP}")
        request = AuthorizationRequest(
            **dict(params), client_id=client.client_id, client_name=client.client_name
        )
        sealed = self.deployment.sealer.seal(_SEALED_FOR, request.model_dump_json())
        return f"{paths.CONNECT}?request={sealed}"

    def open_request(self, sealed: str) -> AuthorizationRequest | None:
        """Return the request that `authorize` sealed, or None if it is invalid or has expired."""
        text = self.deployment.sealer.open(_SEALED_FOR, sealed, int(REQUEST_LASTS.total_seconds()))
        return AuthorizationRequest.model_validate_json(text) if text else None

    async def grant(
        self, request: AuthorizationRequest, login: Login, tools: tuple[str, ...] | None, *, approves: bool
    ) -> str:
        """Issue an authorization code, and return the client's redirect URL with that code."""
        name = request.client_name or say("An unnamed client")
        if request.redirect_uri.scheme == "https":  # unlike the name, this cannot be made up
            name += f" ({request.redirect_uri.host})"
        credential = self.deployment.new_credential(
            login,
            "client",
            name,
            lasts=CODE_LASTS,
            client_id=request.client_id,
            tools=tools,
            approves=approves,
        )
        code = Token(
            "code", new_secret(), credential.expires_at, request.model_dump(mode="json", exclude={"state"})
        )
        await self.deployment.sign_ins.add(credential, code)
        return self.redirect_url(request, code=code.secret)

    def redirect_url(self, request: AuthorizationRequest, **values: str) -> str:
        """Return the client's redirect URL with `values`. `iss` lets it tell its servers apart (RFC 9207)."""
        return construct_redirect_uri(
            str(request.redirect_uri), **values, state=request.state, iss=self.origin
        )

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        found = await self._find("code", authorization_code)
        if found is None:
            return None
        own = {"code": authorization_code, "subject": found.sign_in.id, "expires_at": math.inf}  # see _find
        compared = {"redirect_uri_provided_explicitly": self.repeats_redirect_uri}
        return AuthorizationCode.model_validate({**found.terms, **own, **compared})

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return await self._exchange(client, authorization_code.code, authorization_code)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> RefreshToken | None:
        found = await self._find("refresh", refresh_token)
        if found is None:
            return None
        return RefreshToken(token=refresh_token, subject=found.sign_in.id, **found.terms)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange(client, refresh_token.token, refresh_token)

    async def load_access_token(self, token: str) -> AccessToken | None:
        found = await self._find("access", token)
        if found is None or found.sign_in.client_id is None:
            return None
        return AccessToken(token=token, subject=found.sign_in.id, **found.terms)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        await self.deployment.sign_ins.end(token.subject or "", None)

    async def _find(self, kind: TokenKind, secret: str) -> Presented | None:
        """Return a valid code or token. Expiry is judged here, by the clock that all replicas share."""
        found = await self.deployment.sign_ins.find(kind, secret, now())
        return found if found and self.deployment.password(found.sign_in) else None

    async def _exchange(
        self, client: OAuthClientInformationFull, secret: str, spent: AuthorizationCode | RefreshToken
    ) -> OAuthToken:
        """Use up a code or a refresh token, and issue new tokens."""
        terms = {"client_id": client.client_id, "scopes": spent.scopes}
        access = Token("access", new_secret(), now() + ACCESS_LASTS, terms)
        refresh = Token("refresh", new_secret(), now() + REFRESH_LASTS, terms)
        await clients.keep(self.deployment, client, clients.KEPT)
        if not await self.deployment.sign_ins.exchange(spent.subject or "", secret, [access, refresh], now()):
            raise TokenError(
                "invalid_grant", "It was used before, so this connection has ended. Sign in again"
            )
        return OAuthToken(
            access_token=access.secret,
            refresh_token=refresh.secret,
            expires_in=int(ACCESS_LASTS.total_seconds()),
        )
