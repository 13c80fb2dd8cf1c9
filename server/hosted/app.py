"""Puts the routes and background work of a deployment together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.routing import Route
from starlette.types import ASGIApp

from server.hosted.auth.routes import OAuth
from server.hosted.core import paths
from server.hosted.core.deployment import Deployment
from server.hosted.mcp import error_responses
from server.hosted.mcp.endpoint import Endpoint
from server.hosted.mcp.metrics import Monitor
from server.hosted.middleware import HostOriginMiddleware
from server.hosted.ops import cleanup, health
from server.hosted.pages.routes import Pages
from server.runtime.preload import preload


@asynccontextmanager
async def application(deployment: Deployment) -> AsyncIterator[ASGIApp]:
    """Yield the ASGI application, and run its user pool, MCP endpoint and clean-up meanwhile."""
    await preload()
    await deployment.ledger.database.check()
    await deployment.reseal()
    monitor = Monitor(deployment.user_pool)
    endpoint = Endpoint(deployment, monitor)
    routes = [Route(paths.MCP, endpoint), Route(f"{paths.MCP}/", endpoint)]
    routes += [*OAuth(deployment).routes(), *Pages(deployment).routes()]
    routes += health.routes(deployment.ledger.database, monitor, deployment.metrics_token)
    app = Starlette(
        routes=routes, exception_handlers=dict.fromkeys(error_responses.REFUSALS, error_responses.to_browser)
    )
    app.router.redirect_slashes = False  # behind a proxy, it would redirect to the internal URL
    async with (
        deployment.user_pool.running(),
        endpoint.running(),
        cleanup.regularly(deployment, monitor.swept),
    ):
        yield monitor.requests(HostOriginMiddleware(app, deployment.settings))
