"""The health check and the metrics endpoint."""

import hmac

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from adapters.ledger.database import Database, Unavailable
from server.hosted.core import paths
from server.hosted.core.parsing import bearer_token
from server.hosted.mcp.metrics import Monitor

_UNCACHED = {"Cache-Control": "no-store"}


def routes(database: Database, monitor: Monitor, metrics_token: str | None) -> list[Route]:
    """Return both routes. Metrics need a token even from loopback, where a proxy's requests come from."""

    async def health(request: Request) -> Response:
        """Check the database. The calendar server is left out: another replica would not reach it."""
        try:
            await database.check()
        except Unavailable as outage:
            request.state.refusal = outage.result
            return JSONResponse({"status": "unavailable", "cause": "database"}, 503, _UNCACHED)
        return JSONResponse({"status": "ok"}, 200, _UNCACHED)

    async def metrics(request: Request) -> Response:
        given = bearer_token(request).encode("latin-1")
        if not (metrics_token and hmac.compare_digest(given, metrics_token.encode())):
            refusal = {"error": "Send the value of CALWARDEN_METRICS_TOKEN as a bearer token"}
            return JSONResponse(refusal, 401, {"WWW-Authenticate": "Bearer"})
        return Response(generate_latest(monitor.registry), 200, _UNCACHED, CONTENT_TYPE_PLAIN_0_0_4)

    return [Route(paths.HEALTH, health), Route(paths.METRICS, metrics)]
