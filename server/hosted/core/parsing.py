"""Reads tokens, JSON-RPC messages and form fields from HTTP requests."""

import unicodedata
from contextlib import suppress
from typing import Any

from pydantic_core import from_json
from starlette.datastructures import FormData
from starlette.requests import Request

_LONGEST = 1000


def bearer_token(request: Request) -> str:
    """Return the request's bearer token, or an empty string."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def message_in(request: Request) -> dict[str, Any]:
    """Return the request's JSON-RPC message, or an empty dict. The SDK tells the client what is wrong."""
    with suppress(ValueError):
        if isinstance(message := from_json(await request.body()), dict):
            return message
    return {}


def field_text(form: FormData, name: str) -> str | None:
    """Return a form field, trimmed and cut to a limit, or None if it is blank."""
    return str(form.get(name, ""))[:_LONGEST].strip() or None


def plain(form: FormData, name: str) -> str | None:
    """Return `field_text` in NFKC, since Chinese keyboards give full-width digits and signs."""
    return unicodedata.normalize("NFKC", field_text(form, name) or "") or None
