"""The `Service` that flows work with, and the parts of it that last from call to call.

No part holds state that another process would need: all such state is in the ledger.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TypeVar

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup

from adapters.account.protocol import Account
from adapters.ledger import clock
from adapters.ledger.database import Unavailable
from adapters.ledger.store import Ledger
from adapters.mirror.files import remove_unused
from adapters.mirror.mirror import Mirror
from adapters.tasks import all_of
from guards.model.calendars import CalendarRef, Collection, Resource, is_mail
from guards.model.i18n import say
from guards.model.results import Failed
from guards.plans.lifecycle import KEEP_BODIES
from guards.query.calendar_list import CalendarList, Listed
from server.config.settings import Account as AccountSettings
from server.config.settings import Settings, database_url
from server.runtime import retention
from server.runtime.accounts import SignedInAccounts
from server.runtime.failures import explained
from server.runtime.feeds import OpenFeeds
from server.runtime.listings import Listings
from server.runtime.stalls import Stalls

T = TypeVar("T")


def now() -> datetime:
    """Return the time by the ledger's clock, which all processes share."""
    return clock.now()


@dataclass(frozen=True)
class UserParts:
    """What a process keeps for one user. Services with different settings may share it."""

    accounts: SignedInAccounts
    mirror: Mirror
    erasing: retention.Schedule | None  # None where old text is erased for all users at once, not in calls
    feeds: OpenFeeds = field(default_factory=OpenFeeds)
    stalls: Stalls = field(default_factory=Stalls)
    thread: anyio.CapacityLimiter = field(default_factory=lambda: anyio.CapacityLimiter(1))


class Service:
    """One user's accounts, mirror and ledger, under one set of settings.

    Without `ledger` and `parts` it makes its own, as a process that serves a single user needs. A
    `patient` one waits for every account however slow it is, and sends no request on a guess.
    """

    def __init__(
        self,
        settings: Settings,
        folder: Path,
        background: TaskGroup,
        ledger: Ledger | None = None,
        parts: UserParts | None = None,
        *,
        patient: bool = True,
    ) -> None:
        self.background = background  # for work that outlasts its call
        self.settings = settings
        self.folder = folder
        self.ledger = ledger or Ledger(folder, database_url())
        self._parts = parts or UserParts(
            SignedInAccounts(self.ledger), Mirror(folder, background), retention.Schedule()
        )
        self.mirror = self._parts.mirror
        self.feeds = self._parts.feeds
        self.stalls = self._parts.stalls
        self.sessions: Mapping[str, Account] = self._parts.accounts.by_name  # the signed-in accounts
        self.refused = False  # a server has refused the credentials when this service asked for calendars
        self.is_patient = patient
        self.listings = Listings(background, self._parts.accounts.heard_at)
        self.last_listed: CalendarList | None = None  # for guessing what a call will need
        self.written: anyio.Event | None = None  # set after a write, where something waits for one

    @property
    def sync_timeout(self) -> float:
        """The seconds for which a call waits for a sync. Clients give up on a call after 60 or more."""
        return min(4 * self.settings.timeout_seconds, 30)

    @property
    def lease(self) -> timedelta:
        """How long a write may be on its way."""
        return timedelta(seconds=2 * self.settings.timeout_seconds)

    async def run_in_thread(self, work: Callable[[], T]) -> T:
        """Run work that grows with a calendar in this user's one thread, where it holds up nobody else."""
        return await to_thread.run_sync(work, limiter=self._parts.thread)

    async def calendars(self, configured: AccountSettings) -> list[Collection]:
        """Ask an account for its calendars, signing in first if need be."""
        try:
            account = await self._parts.accounts.get(configured, self.settings.timeout_seconds)
            with explained():
                return await account.calendars()
        except Failed as failure:
            self.refused = self.refused or failure.reason == "auth_failed"
            raise

    def listed_feeds(self) -> Listed:
        """List the feeds' calendars, which asks no server.

        The user has there the mail addresses of every signed-in account, so that their answers count.
        """
        mine = {a for account in self.sessions.values() for a in account.me.addresses if is_mail(a)}
        feeds = self.feeds.opened(self.settings, self.background)
        return [(replace(f.me, addresses=tuple(sorted(mine)) or f.me.addresses), f.collection) for f in feeds]

    def answering(self) -> list[Account]:
        """Return the signed-in accounts, less those that have fallen silent."""
        return [account for name, account in self.sessions.items() if not self.listings.is_silent(name)]

    def session_of(self, user: str) -> Account | None:
        """Return the account of `user`, if it is signed in."""
        return next((account for account in self.sessions.values() if account.me.user == user), None)

    def account_of(self, calendar: CalendarRef) -> Account:
        """Return the account that holds `calendar`. Raises `Failed` if it is not signed in."""
        if account := self.session_of(calendar.me.user) or self.feeds.by_user.get(calendar.me.user):
            return account
        message = say("The account {name} cannot be reached. Try again.", name=calendar.me.account)
        raise Failed("unreachable", message)

    async def fetch_one(self, calendar: CalendarRef, url: str) -> Resource | None:
        """Read an object from the server, not the mirror. None if it is gone."""
        with explained():
            return await self.account_of(calendar).fetch(url)

    async def fetch(self, objects: Iterable[tuple[CalendarRef, str]]) -> dict[str, Resource | None]:
        """Read several objects side by side, as `fetch_one` does, and return them by URL."""
        calendars = {url: calendar for calendar, url in objects}
        return await all_of(lambda url: self.fetch_one(calendars[url], url), calendars)

    async def users(self) -> list[str]:
        """Return the users whose plans this service may see, without asking a calendar server."""
        users = [await self._parts.accounts.user_of(configured) for configured in self.settings.accounts]
        return [user for user in users if user]

    async def erase_old_text(self) -> None:
        """Erase old plans' text and unused mirrors, if that is due.

        Calls do this besides the hourly task, since some clients end the process after each call, and only
        a service knows the users whose mirrors may stay.
        """
        if self._parts.erasing and self._parts.erasing.start_if_due():
            with suppress(Unavailable, OSError):  # what that means for the call is for its own flow to say
                await retention.erase(self.ledger, self.settings)
                present = [*await self.users(), *(me.user for me, _ in self.listed_feeds())]
                await to_thread.run_sync(remove_unused, self.folder, present, KEEP_BODIES)

    async def aclose(self) -> None:
        """Stop the syncs and close the connections, also for any service that shares the parts."""
        self.mirror.close()
        self.listings.close()
        await self.feeds.aclose()
        await self._parts.accounts.aclose()
