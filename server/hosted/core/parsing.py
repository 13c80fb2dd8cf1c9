"""What is read of a request before the SDK has it."""

import unicodedata
from contextlib import suppress
from typing import Any

from pydantic_core import from_json
from starlette.datastructures import FormData
from starlette.requests import Request

_LONGEST = 1000


def bearer_token(request: Request) -> str:
    """Empty where there is none."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def message_in(request: Request) -> dict[str, Any]:
    """Empty where there is none. The SDK tells the client what is wrong with it."""
    with suppress(ValueError):
        if isinstance(message := from_json(await request.body()), dict):
            return message
    return {}


def field_text(form: FormData, name: str) -> str | None:
    return str(form.get(name, ""))[:_LONGEST].strip() or None


def plain(form: FormData, name: str) -> str | None:
    """Chinese keyboards give full-width digits and signs."""
    return unicodedata.normalize("NFKC", field_text(form, name) or "") or None
