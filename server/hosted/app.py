"""The routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.routing import Route
from starlette.types import ASGIApp

from server.hosted import paths
from server.hosted.endpoint import Endpoint
from server.hosted.gate import Gate
from server.hosted.oauth import OAuth
from server.hosted.pages import Pages
from server.hosted.site import Site
from server.operations import probes, refusals, sweeping
from server.operations.monitor import Monitor
from server.preload import preload


@asynccontextmanager
async def application(site: Site) -> AsyncIterator[ASGIApp]:
    await preload()
    await site.ledger.database.check()
    await site.reseal()
    monitor = Monitor(site.seats)
    endpoint = Endpoint(site, monitor)
    routes = [Route(paths.MCP, endpoint), Route(f"{paths.MCP}/", endpoint)]
    routes += [*OAuth(site).routes(), *Pages(site).routes()]
    routes += probes.routes(site.ledger.database, monitor, site.metrics_token)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(refusals.REFUSALS, refusals.to_browser))
    app.router.redirect_slashes = False  # behind a proxy, it would redirect to the inner address
    async with site.seats.running(), endpoint.running(), sweeping.regularly(site, monitor.swept):
        yield monitor.requests(Gate(app, site.settings))
