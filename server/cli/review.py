"""`calwarden review`: the waiting plans and recent changes, on the approval page."""

from pathlib import Path

import anyio
import typer

from adapters import browser
from guards.model.i18n import say
from guards.model.results import Blocked
from server.config.settings import Settings
from server.flows.review import PlanReview
from server.runtime.context import Service
from server.runtime.logs import log_as_text
from server.web.loopback import Loopback


async def review(settings: Settings, folder: Path) -> None:
    """Open the page in a browser, and serve it until interrupted.

    The URL is never printed, since an agent may be reading this output.
    """
    log_as_text()
    async with anyio.create_task_group() as background:
        service = Service(settings, folder, background)
        try:
            if browser.may_exist() and await Loopback(PlanReview(service, "page", operator=True)).open():
                typer.echo(say("Your plans are open in your browser. Press Ctrl+C here when you are done."))
                await anyio.sleep_forever()
        finally:
            background.cancel_scope.cancel()
            with anyio.CancelScope(shield=True):
                await service.aclose()
    message = say("No browser could be opened. Set BROWSER, or decide here with: calwarden approve")
    raise Blocked("unsupported", message)
