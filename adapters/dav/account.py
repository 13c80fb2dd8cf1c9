"""An account on a CalDAV server, with its CardDAV address books."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from adapters.account.errors import Unauthorized
from adapters.account.protocol import Account, Listing
from adapters.dav import discovery, freebusy, listing, reads
from adapters.dav.connection import Connection
from adapters.dav.homes import Homes
from guards.model.calendars import Collection, Identity, PassedOver, Resource, Subscription
from guards.model.events import Span

DISTANT_SECONDS = 0.03


@dataclass(eq=False)
class CalDavAccount(Account):
    """The `Account` of a principal that discovery has found."""

    connection: Connection
    principal: discovery.Principal
    me: Identity
    _own: set[str] = field(default_factory=set, init=False)  # the URLs of the user's own calendars

    @property
    def passed_over(self) -> list[PassedOver]:
        """The collections that the last call of `calendars` did not use."""
        return self.connection.learnt.passed_over

    @property
    def is_distant(self) -> bool:
        return self.connection.learnt.quickest_reply > DISTANT_SECONDS

    async def calendars(self) -> list[Collection]:
        """List the calendars. Refused credentials are renewed, and tried again only if they have changed."""
        try:
            found = await discovery.calendars(self.connection, self.principal)
        except Unauthorized:
            if not await self.connection.credentials.renew():
                raise
            found = await discovery.calendars(self.connection, self.principal)
        self._own = {calendar.url for calendar in found if calendar.owned}
        return found

    async def subscriptions(self) -> list[Subscription]:
        """List the feeds that the user's calendar apps have noted on the server."""
        homes = Homes(self.connection, self.principal.url, self.profile)
        return await homes.subscriptions(self.principal.calendar_homes)

    async def changes(self, collection_url: str, token: str, *, whole: bool = False) -> Listing:
        stamped = not self.profile.etags_are_hashes
        # In someone else's calendar, only a multiget is known to withhold what is private.
        with_objects = self.profile.reports_contents and collection_url in self._own
        found = await listing.changes(
            self.connection,
            collection_url,
            "" if whole else token,
            stamped=stamped,
            with_objects=with_objects,
        )
        if whole and token:  # the sync report has worked before, so one refusal is no reason to give it up
            self.connection.learnt.without_sync.discard(collection_url)
            if stamped and not found.stamps:
                return await listing.stamped_by_report(self.connection, collection_url, found, token)
        return found

    async def fetch(self, url: str) -> Resource | None:
        return await reads.fetch(self.connection, url)

    async def fetch_many(
        self, collection_url: str, urls: Sequence[str], *, cards: bool = False
    ) -> dict[str, Resource | None]:
        return await reads.multiget(self.connection, collection_url, urls, cards=cards)

    async def address_books(self) -> list[Collection]:
        return await discovery.address_books(self.connection, self.principal)

    async def busy_times(self, emails: Sequence[str], window: Span) -> dict[str, list[Span]]:
        return await freebusy.busy_times(
            self.connection, self.principal, self.me.addresses[0], emails, window
        )

    async def aclose(self) -> None:
        await self.connection.aclose()
