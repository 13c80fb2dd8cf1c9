"""Each person's connection and mirror in this process, kept while they are in use."""

import copy
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import anyio
from anyio.abc import TaskStatus

from adapters.ledger.store import Ledger
from guards.model.calendars import Collection
from guards.model.results import Failed
from server.config.settings import Account, Settings
from server.flows import audit
from server.runtime.context import Service

IDLE_SECONDS = 20 * 60.0  # longer than a form stays open by default


class HostedService(Service):
    refused = False  # the calendar server turned the password down

    async def calendars(self, account: Account) -> list[Collection]:
        try:
            return await super().calendars(account)
        except Failed as failure:
            self.refused = self.refused or failure.reason == "auth_failed"
            raise

    async def erase_old_text(self) -> None:
        """Done for everyone at once, and not in the course of a call."""


@dataclass
class _UserContext:
    service: HostedService
    left_at: float
    requests: int = 0


class UserContextPool:
    """A seat belongs to an account with its password, so no sign-in ever works on another's password."""

    def __init__(self, folder: Path, ledger: Ledger) -> None:
        self._folder, self._ledger = folder, ledger
        self._seats: dict[Account, _UserContext] = {}
        self._opening = anyio.Lock()

    def __len__(self) -> int:
        return len(self._seats)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._keepers:
            yield
            self._keepers.cancel_scope.cancel()

    @asynccontextmanager
    async def taken(self, settings: Settings) -> AsyncIterator[HostedService]:
        """The seat's service under `settings`, which differ between tokens and may change at any time."""
        (account,) = settings.accounts
        async with self._opening:
            seat = self._seats.get(account) or await self._keepers.start(self._keep, settings)
            seat.requests += 1
        try:
            service = copy.copy(seat.service)
            service.settings = settings
            yield service
        finally:
            seat.requests -= 1
            seat.left_at = anyio.current_time()

    async def _keep(self, settings: Settings, task_status: TaskStatus[_UserContext]) -> None:
        (account,) = settings.accounts
        background = anyio.create_task_group()
        seat = _UserContext(
            HostedService(settings, self._folder, background, self._ledger), anyio.current_time()
        )
        try:
            async with background:
                self._seats[account] = seat
                task_status.started(seat)
                while seat.requests or anyio.current_time() < seat.left_at + IDLE_SECONDS:  # noqa: ASYNC110
                    await anyio.sleep(IDLE_SECONDS / 4)
                background.cancel_scope.cancel()
                del self._seats[account]
        except Exception as error:  # one person's fault must not end the others' service
            audit.result_of(error, seat.service)
            if self._seats.get(account) is seat:
                del self._seats[account]
        finally:
            with anyio.CancelScope(shield=True):
                await seat.service.aclose()
