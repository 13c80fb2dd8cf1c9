"""Removes from the ledger what has been kept long enough, whether or not anyone calls a tool."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from adapters.ledger import clock
from adapters.tasks import task_group
from server.config.settings import Settings, database_url
from server.runtime.preload import preload

if TYPE_CHECKING:
    from adapters.ledger.store import Ledger

log = logging.getLogger(__name__)

EVERY_SECONDS = 3600.0

_START_UP_SECONDS = 5.0  # left to the client's first requests


class Schedule:
    """Spaces out the erasing that is done in the course of calls."""

    def __init__(self) -> None:
        self._started_at: datetime | None = None

    def start_if_due(self) -> bool:
        """Return whether it is time to erase. If so, the next interval begins now."""
        if self._started_at and (clock.now() - self._started_at).total_seconds() <= EVERY_SECONDS:
            return False
        self._started_at = clock.now()
        return True


async def erase(ledger: "Ledger", settings: Settings) -> None:
    """Erase the text of old plans, and the audit entries that are older than `audit_days`."""
    from guards.plans.lifecycle import KEEP_BODIES

    await ledger.erase(clock.now() - KEEP_BODIES)
    if settings.audit_days:
        await ledger.shorten_trail(clock.now() - timedelta(days=settings.audit_days))


@asynccontextmanager
async def hourly(settings: Settings, folder: Path) -> AsyncIterator[None]:
    """Erase every hour while the block runs. A client may keep a stdio server for weeks without a call."""
    async with task_group() as group:
        group.start_soon(_keep_erasing, settings, folder)
        yield
        group.cancel_scope.cancel()


async def _keep_erasing(settings: Settings, folder: Path) -> None:
    await preload(delay=_START_UP_SECONDS)
    from adapters.ledger.store import Ledger

    ledger = Ledger(folder, database_url())
    while True:
        try:
            if ledger.database.exists:
                await erase(ledger, settings)
        except Exception as error:  # the next round tries again
            log.warning("Old text could not be erased: %s", type(error).__name__)
        await anyio.sleep(EVERY_SECONDS)
