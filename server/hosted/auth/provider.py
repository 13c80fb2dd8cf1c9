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


class AuthorizationRequest(AuthorizationParams):
    """A client's request to be connected. It travels sealed, so nothing is stored before a sign-in."""

    client_id: str
    client_name: str | None


@dataclass(frozen=True)
class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """The `subject` of each code and token is its sign-in's id."""

    site: Deployment
    origin: str
    repeats_redirect_uri: bool = True  # the token request does; OAuth 2.1, 10.2 leaves that to PKCE

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        return await clients.find(self.site, client_id)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        await clients.register(self.site, client_info)

    def serves(self, resource: str | None) -> bool:
        """Clients from before RFC 8707 name none. Their tokens are bound to this site all the same."""
        try:
            return not resource or urls.canonical(resource).rstrip("/") in (
                self.origin + paths.MCP,
                self.origin,
            )
        except ValueError:
            return False

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        if not self.serves(params.resource):
            raise AuthorizeError("invalid_target", f"The resource must be {self.origin}{paths.MCP}")
        wish = AuthorizationRequest(
            **dict(params), client_id=client.client_id, client_name=client.client_name
        )
        return f"{paths.CONNECT}?request={self.site.vault.seal('wish', wish.model_dump_json())}"

    def wish(self, sealed: str) -> AuthorizationRequest | None:
        text = self.site.vault.open("wish", sealed, int(REQUEST_LASTS.total_seconds()))
        return AuthorizationRequest.model_validate_json(text) if text else None

    async def grant(
        self, wish: AuthorizationRequest, login: Login, tools: tuple[str, ...] | None, *, approves: bool
    ) -> str:
        """Where the browser goes next."""
        name = wish.client_name or say("An unnamed client")
        if wish.redirect_uri.scheme == "https":  # unlike the name, this cannot be made up
            name += f" ({wish.redirect_uri.host})"
        sign_in = self.site.new_sign_in(
            login, "client", name, lasts=CODE_LASTS, client_id=wish.client_id, tools=tools, approves=approves
        )
        code = Token(
            "code", new_secret(), sign_in.expires_at, wish.model_dump(mode="json", exclude={"state"})
        )
        await self.site.sign_ins.add(sign_in, code)
        return self.answer(wish, code=code.secret)

    def answer(self, wish: AuthorizationRequest, **values: str) -> str:
        """`iss` lets the client tell its servers apart (RFC 9207)."""
        return construct_redirect_uri(str(wish.redirect_uri), **values, state=wish.state, iss=self.origin)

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
        await self.site.sign_ins.end(token.subject or "", None)

    async def _find(self, kind: TokenKind, secret: str) -> Presented | None:
        """Expiry is judged here, by the clock that all replicas share."""
        found = await self.site.sign_ins.find(kind, secret, now())
        return found if found and self.site.password(found.sign_in) else None

    async def _exchange(
        self, client: OAuthClientInformationFull, secret: str, spent: AuthorizationCode | RefreshToken
    ) -> OAuthToken:
        terms = {"client_id": client.client_id, "scopes": spent.scopes}
        access = Token("access", new_secret(), now() + ACCESS_LASTS, terms)
        refresh = Token("refresh", new_secret(), now() + REFRESH_LASTS, terms)
        await clients.keep(self.site, client, clients.KEPT)
        if not await self.site.sign_ins.exchange(spent.subject or "", secret, [access, refresh], now()):
            raise TokenError(
                "invalid_grant", "It was used before, so this connection has ended. Sign in again"
            )
        return OAuthToken(
            access_token=access.secret,
            refresh_token=refresh.secret,
            expires_in=int(ACCESS_LASTS.total_seconds()),
        )
