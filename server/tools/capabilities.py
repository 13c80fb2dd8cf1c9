"""What the client behind a request has said of itself."""

from typing import Any

from mcp.server.apps import client_supports_apps
from mcp.server.context import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

Context = ServerRequestContext[Any, Any]


def name(context: Context) -> str:
    client = context.session.client_params
    return client.client_info.name if client else ""


def is_modern(context: Context) -> bool:
    """On revision 2026-07-28 or later, where a server sends no requests of its own."""
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS


def draws_cards(context: Context) -> bool:
    return client_supports_apps(context)


def shows_forms(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    # An empty declaration means forms; one that names only `url` does not.
    return modes is not None and (modes.form is not None or modes.url is None)
