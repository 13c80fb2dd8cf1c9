"""What lasts from call to call: the accounts' connections, the ledger and the mirror. None holds state
that another process would need."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TypeVar

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup

from adapters.dav import discovery, reads
from adapters.dav.connection import Connection
from adapters.ledger import clock
from adapters.ledger.database import Unavailable
from adapters.ledger.store import Ledger
from adapters.mirror.files import remove_unused
from adapters.mirror.mirror import Mirror
from adapters.tasks import all_of
from guards.model.calendars import CalendarRef, Collection, Resource
from guards.model.i18n import say
from guards.model.results import Failed
from guards.plans.lifecycle import KEEP_BODIES
from server.config.settings import Account, Settings, database_url
from server.runtime import retention
from server.runtime.accounts import Session, password_of, sign_in

T = TypeVar("T")


def now() -> datetime:
    return clock.now()


class Service:
    def __init__(
        self, settings: Settings, folder: Path, background: TaskGroup, ledger: Ledger | None = None
    ) -> None:
        self.background = background  # for work that outlasts its call
        self.settings = settings
        self.folder = folder
        self.ledger = ledger or Ledger(folder, database_url())
        self.sessions: dict[str, Session] = {}  # by account name
        self.mirror = Mirror(folder, background)
        self._signing_in = {account.name: anyio.Lock() for account in settings.accounts}
        self._erased_at: datetime | None = None
        self._thread = anyio.CapacityLimiter(1)

    @property
    def sync_timeout(self) -> float:
        """The seconds for which a call waits for a sync. Clients give up on a call from 60."""
        return min(4 * self.settings.timeout_seconds, 30)

    @property
    def lease(self) -> timedelta:
        """How long a write may be on its way."""
        return timedelta(seconds=2 * self.settings.timeout_seconds)

    async def run_in_thread(self, work: Callable[[], T]) -> T:
        """For work that grows with a calendar. It takes this user's one thread, and holds up nobody else."""
        return await to_thread.run_sync(work, limiter=self._thread)

    async def session(self, account: Account) -> Session:
        async with self._signing_in[account.name]:
            if account.name not in self.sessions:
                session = await sign_in(account, self.settings.timeout_seconds)
                await self.ledger.remember_login(_login(account), session.me.user)
                self.sessions[account.name] = session
        return self.sessions[account.name]

    async def calendars(self, account: Account) -> list[Collection]:
        """A refused password may have been changed since it was read. Only a new one is tried at once."""
        session = await self.session(account)
        try:
            return await discovery.calendars(session.connection, session.principal)
        except Failed as failure:
            if failure.reason != "auth_failed":
                raise
            if not session.connection.change_password(await to_thread.run_sync(password_of, account)):
                raise
        return await discovery.calendars(session.connection, session.principal)

    def session_of(self, user: str) -> Session | None:
        return next((session for session in self.sessions.values() if session.me.user == user), None)

    def connection_to(self, place: CalendarRef) -> Connection:
        if session := self.session_of(place.me.user):
            return session.connection
        message = say("The account {name} cannot be reached. Try again.", name=place.me.account)
        raise Failed("unreachable", message)

    async def fetch(self, objects: Iterable[tuple[CalendarRef, str]]) -> dict[str, Resource | None]:
        """Objects by address, straight from the server. None for one that is gone."""
        places = {url: place for place, url in objects}
        return await all_of(lambda url: reads.fetch(self.connection_to(places[url]), url), places)

    async def users(self) -> list[str]:
        """Whose plans this process may see. An account that cannot sign in is whom it was the last time."""
        users = [
            self.sessions[account.name].me.user
            if account.name in self.sessions
            else await self.ledger.user_of(_login(account))
            for account in self.settings.accounts
        ]
        return [user for user in users if user]

    async def erase_old_text(self) -> None:
        """Also at a call, since some clients end the process after each. Only here are the users known whose
        mirrors may stay.
        """
        if self._erased_at is None or (now() - self._erased_at).total_seconds() > retention.EVERY_SECONDS:
            self._erased_at = now()
            with suppress(Unavailable, OSError):  # what that means for the call is for its own flow to say
                await retention.erase(self.ledger, self.settings)
                await to_thread.run_sync(remove_unused, self.folder, await self.users(), KEEP_BODIES)

    async def aclose(self) -> None:
        self.mirror.close()
        for session in self.sessions.values():
            await session.connection.aclose()


def _login(account: Account) -> str:
    return hashlib.sha256(f"{account.url} {account.username}".encode()).hexdigest()
