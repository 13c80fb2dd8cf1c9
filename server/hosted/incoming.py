"""What is read of a request before the SDK has it."""

from contextlib import suppress
from typing import Any

from pydantic_core import from_json
from starlette.requests import Request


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
