"""Asks several accounts for their calendars at once, so that a silent one does not hold up the others.

A request that a call stops waiting for goes on, and its answer shows that the account is back.
"""

import math
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import anyio
from anyio.abc import TaskGroup

from guards.model.calendars import Collection
from guards.model.i18n import say
from guards.model.results import Failed
from server.config.settings import Account as AccountSettings

# Seconds for which a call waits for an account once another has answered.
PATIENCE = 2.0  # or twice as long as the account took last time
FIRST_PATIENCE = 3.0  # the password has to be read, and a connection made
PATIENCE_WITH_SILENT = 0.1

WaitsFor = Literal["prompt", "all_but_silent", "all"]  # the accounts that a call does not give up on
Ask = Callable[[AccountSettings], Awaitable[list[Collection]]]


class Overdue(Failed):
    """An account had not answered when a call stopped waiting for it."""


@dataclass(eq=False)
class _Request:
    account: AccountSettings
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    ended: anyio.Event = field(default_factory=anyio.Event)
    outcome: list[Collection] | Exception | None = None


@dataclass
class _Record:
    """How an account has answered lately."""

    patience: float = field(default_factory=lambda: FIRST_PATIENCE)
    is_silent: bool = False  # it has kept a call waiting too long, and has not listed its calendars since
    left: list[_Request] = field(default_factory=list)  # the requests that no call waits for any more

    def leave(self, request: _Request) -> None:
        """Let the oldest request go on, as the server may be slow, and the newest, as it may be back."""
        self.is_silent = True
        running = [each for each in self.left if not each.ended.is_set()]
        for each in running[1:]:
            each.scope.cancel()
        self.left = [*running[:1], request]

    def cancel(self) -> None:
        while self.left:
            self.left.pop().scope.cancel()


class Listings:
    """One user's requests for calendars. Every call sends its own, so that no answer is older than it."""

    def __init__(self, background: TaskGroup, heard_at: Mapping[str, float]) -> None:
        """`heard_at` tells, by account, when its server last answered a request to sign in."""
        self._background, self._heard_at = background, heard_at
        self._records: defaultdict[str, _Record] = defaultdict(_Record)

    def is_silent(self, name: str) -> bool:
        return self._records[name].is_silent

    async def of(
        self, accounts: Sequence[AccountSettings], ask: Ask, waits_for: WaitsFor
    ) -> list[tuple[AccountSettings, list[Collection] | Failed]]:
        """Return each account with its calendars or its failure, which is `Overdue` if it took too long."""
        requests, settled = [_Request(account) for account in accounts], anyio.Event()
        for request in requests:
            self._background.start_soon(self._run, request, ask, requests, settled)
        try:
            await settled.wait()
            since = anyio.current_time()
            for request in requests:
                record = self._records[request.account.name]
                patience = PATIENCE_WITH_SILENT if record.is_silent else record.patience
                is_needed = waits_for == "all" or (waits_for == "all_but_silent" and not record.is_silent)
                await self._wait(request, math.inf if is_needed else since + patience)
        except anyio.get_cancelled_exc_class():
            for request in requests:
                request.scope.cancel()
            raise
        return [(request.account, self._answer(request)) for request in requests]

    def close(self) -> None:
        """Cancel the requests that no call waits for."""
        for record in self._records.values():
            record.cancel()

    async def _wait(self, request: _Request, deadline: float) -> None:
        """Wait for `request` until `deadline`, and beyond it while a sign-in goes on getting replies."""
        name = request.account.name
        while not request.ended.is_set():
            if not self.is_silent(name):
                deadline = max(deadline, self._heard_at.get(name, -math.inf) + PATIENCE)
            if anyio.current_time() >= deadline:
                return
            with anyio.CancelScope(deadline=deadline):
                await request.ended.wait()

    async def _run(
        self, request: _Request, ask: Ask, together: Sequence[_Request], settled: anyio.Event
    ) -> None:
        """Send one request. Sets `settled` once an account has listed its calendars, or all have failed."""
        record, began = self._records[request.account.name], anyio.current_time()
        with request.scope:
            try:
                request.outcome = await ask(request.account)
            except Exception as error:  # it is the waiting call's to report, and must not end the server
                request.outcome = error
                record.is_silent |= anyio.current_time() - began > record.patience
            else:
                record.is_silent, record.patience = False, max(PATIENCE, 2 * (anyio.current_time() - began))
                record.cancel()
        request.ended.set()
        if isinstance(request.outcome, list) or all(each.ended.is_set() for each in together):
            settled.set()

    def _answer(self, request: _Request) -> list[Collection] | Failed:
        if isinstance(request.outcome, list | Failed):
            return request.outcome
        if request.outcome:
            raise request.outcome
        name = request.account.name
        self._records[name].leave(request)
        return Overdue("unreachable", say("The account {name} cannot be reached. Try again.", name=name))
