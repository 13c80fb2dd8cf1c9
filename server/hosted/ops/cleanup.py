"""Removes what has expired. Every replica does so, since each has mirrors of its own."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

import anyio
from anyio import to_thread
from prometheus_client import Gauge

from adapters.mirror.files import remove_unused
from server.hosted.core.allowlist import admits
from server.hosted.core.deployment import Deployment
from server.runtime.context import now
from server.runtime.logs import fields
from server.runtime.retention import EVERY_SECONDS, erase

log = logging.getLogger(__name__)

# A server over stdio may share the folder, and its user has no sign-in.
_KEEP_MIRRORS = timedelta(days=1)


@asynccontextmanager
async def regularly(deployment: Deployment, swept: Gauge) -> AsyncIterator[None]:
    """Sweep in the background while the context is open. `swept` gets the time of each success."""
    async with anyio.create_task_group() as group:
        group.start_soon(_keep_sweeping, deployment, swept)
        yield
        group.cancel_scope.cancel()


async def _keep_sweeping(deployment: Deployment, swept: Gauge) -> None:
    while True:
        try:
            await sweep(deployment)
            swept.set_to_current_time()
        except Exception as error:  # the next round tries again
            log.warning("sweep failed", extra=fields(kind=type(error).__name__))
        await anyio.sleep(EVERY_SECONDS)


async def sweep(deployment: Deployment) -> None:
    """Remove old plan text, expired credentials and entries, and the mirrors of users who have left."""
    await erase(deployment.ledger, deployment.settings)
    await deployment.sign_ins.remove_expired(now())
    await deployment.expiring.remove_expired(now())
    signed_in = await deployment.sign_ins.of(None, now())
    present = {each.user for each in signed_in if admits(deployment.settings, each.username)}
    await to_thread.run_sync(remove_unused, deployment.folder, present, _KEEP_MIRRORS)
