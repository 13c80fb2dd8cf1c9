"""Responses to a request that is refused before it runs: rate limited, or the database is down."""

from mcp_types import INTERNAL_ERROR
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from adapters.ledger.database import Unavailable
from guards.model.results import ToolStop
from guards.render.tool_results import unrecorded
from server.hosted.core.parsing import message_in
from server.hosted.core.rate_limit import RateLimited
from server.runtime.context import now
from server.tools.calls import tool_result

REFUSALS = (Unavailable, RateLimited)

_OUTAGE_RETRY_SECONDS = 5


async def to_browser(request: Request, refusal: Exception) -> Response:
    """Return the refusal as plain text, with Retry-After."""
    assert isinstance(refusal, ToolStop)
    request.state.refusal = refusal.result
    return PlainTextResponse(refusal.result.message, *_status_and_headers(refusal))


async def to_client(request: Request, refusal: ToolStop) -> Response:
    """Return the refusal in JSON-RPC.

    A tool call gets a tool result, since clients show a model no HTTP error. It is never a 401, which would
    sign the client out.
    """
    request.state.refusal = refusal.result
    message = await message_in(request)
    call_id, params = message.get("id"), message.get("params")
    envelope = {"jsonrpc": "2.0", "id": call_id if isinstance(call_id, int | str) else None}
    if message.get("method") != "tools/call" or not isinstance(params, dict):
        error = {"code": INTERNAL_ERROR, "message": refusal.result.message}
        return JSONResponse(envelope | {"error": error}, *_status_and_headers(refusal))
    answer = refusal.result
    match params:
        case {"name": "confirm", "arguments": {"plan_id": str(plan_id)}} if isinstance(refusal, Unavailable):
            answer = unrecorded(plan_id, refusal)
    result = tool_result(answer, now().isoformat(timespec="seconds"))
    return JSONResponse(
        envelope | {"result": result.model_dump(mode="json", by_alias=True, exclude_none=True)}
    )


def _status_and_headers(refusal: ToolStop) -> tuple[int, dict[str, str]]:
    seconds = refusal.result.data.get("retry_after_seconds", _OUTAGE_RETRY_SECONDS)
    return 429 if isinstance(refusal, RateLimited) else 503, {"Retry-After": str(seconds)}
