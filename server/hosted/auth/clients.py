"""Dynamic client registration (RFC 7591). Anyone may register, so no metadata is trusted or fetched."""

from datetime import timedelta

from mcp.server.auth.provider import RegistrationError
from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl

from guards.model.text import brief
from server.hosted.core.deployment import Deployment
from server.runtime.context import now

KEPT_UNUSED = timedelta(days=7)
KEPT = timedelta(days=400)  # after its last token

_LARGEST = 4000  # characters
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_NOT_AN_APP = {"about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "ws", "wss"}
_USED = {
    "client_id",
    "client_secret",
    "client_name",
    "redirect_uris",
    "grant_types",
    "token_endpoint_auth_method",
}


class Client(OAuthClientInformationFull):
    """A registered OAuth client."""

    def validate_scope(self, requested_scope: str | None) -> list[str]:
        """Accept any scope. Scopes decide nothing here: the user chooses what a client may do."""
        return (requested_scope or "").split()

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """Accept a URI only as it was registered, but with any port on loopback (RFC 8252, 7.3)."""
        registered = map(_without_port, self.redirect_uris or ())
        if redirect_uri and is_on_this_computer(redirect_uri) and _without_port(redirect_uri) in registered:
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


def is_on_this_computer(uri: AnyUrl) -> bool:
    return uri.scheme == "http" and uri.host in _LOOPBACK


def _without_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.username, uri.password, uri.host, uri.path, uri.query, uri.fragment


def _is_safe(uri: AnyUrl) -> bool:
    if uri.fragment is not None or uri.username or uri.password:
        return False
    return is_on_this_computer(uri) if uri.scheme == "http" else uri.scheme not in _NOT_AN_APP


async def register(deployment: Deployment, client: OAuthClientInformationFull) -> None:
    """Store a new client. Raises `RegistrationError` for unsafe or overlong metadata."""
    if not all(map(_is_safe, client.redirect_uris or ())):
        fault = (
            "A redirect URI must be https, http on loopback or an app's own scheme, with no fragment or user"
        )
        raise RegistrationError("invalid_redirect_uri", fault)
    client.client_name = brief(client.client_name or "") or None
    if len(client.model_dump_json(include=_USED)) > _LARGEST:
        raise RegistrationError("invalid_client_metadata", "The redirect URIs or grant types are too long")
    await keep(deployment, client, KEPT_UNUSED)


async def keep(deployment: Deployment, client: OAuthClientInformationFull, period: timedelta) -> None:
    """Store a client, sealed, for `period` from now."""
    sealed = deployment.sealer.seal("client", client.model_dump_json(include=_USED))
    await deployment.expiring.put(f"client {client.client_id}", sealed, now() + period)


async def find(deployment: Deployment, client_id: str) -> Client | None:
    sealed = await deployment.expiring.get(f"client {client_id}", now())
    kept = deployment.sealer.open("client", sealed) if sealed else None
    return Client.model_validate_json(kept) if kept else None
