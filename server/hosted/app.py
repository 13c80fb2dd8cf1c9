"""The routes."""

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
async def application(site: Deployment) -> AsyncIterator[ASGIApp]:
    await preload()
    await site.ledger.database.check()
    await site.reseal()
    monitor = Monitor(site.seats)
    endpoint = Endpoint(site, monitor)
    routes = [Route(paths.MCP, endpoint), Route(f"{paths.MCP}/", endpoint)]
    routes += [*OAuth(site).routes(), *Pages(site).routes()]
    routes += health.routes(site.ledger.database, monitor, site.metrics_token)
    app = Starlette(
        routes=routes, exception_handlers=dict.fromkeys(error_responses.REFUSALS, error_responses.to_browser)
    )
    app.router.redirect_slashes = False  # behind a proxy, it would redirect to the inner address
    async with site.seats.running(), endpoint.running(), cleanup.regularly(site, monitor.swept):
        yield monitor.requests(HostOriginMiddleware(app, site.settings))
