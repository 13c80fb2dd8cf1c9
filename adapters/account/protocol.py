"""The interface through which the mirror and the flows read an account.

It has no method that writes. Writing goes through `adapters.writer`, which only the commit flow may import.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from adapters.account.errors import AccountError
from guards.model.calendars import Collection, Identity, Resource
from guards.model.events import Span
from guards.model.profiles import BY_NAME, UNKNOWN, ServerProfile


@dataclass(frozen=True)
class Listing:
    """The objects that a collection holds, or those that have changed since an earlier listing."""

    etags: dict[str, str]  # by URL; they may not suit If-Match
    removed: frozenset[str] = frozenset()
    whole: bool = True  # `etags` has every object, so what is absent is gone
    token: str = ""  # to ask for the changes since this listing
    version: str = ""  # the server's own name for the state that is listed
    stamps: dict[str, str] = field(default_factory=dict)  # times of last change, where an ETag can come back
    objects: dict[str, Resource] = field(default_factory=dict)  # those that came with it, and need no fetch

    def stands_for(self, version: str) -> bool:
        """Return whether the collection is as listed whenever it shows `version`, which was seen earlier.

        An HTTP date never comes back. A hash of the contents can, and the collection may have changed since
        it was seen, so the listing itself has to name it.
        """
        return version.endswith(" GMT") or self.names(version)

    def names(self, version: str) -> bool:
        """Return whether the listing itself says that it is of `version`."""
        return f" {self.version} " in f" {version} "


@dataclass(frozen=True, slots=True)
class Forbidden(Resource):
    """An object that is listed, but is not for this account to read. It has no data."""


@dataclass(frozen=True)
class Sent:
    """What became of one write request. One that is `lost` may or may not have been applied."""

    outcome: Literal["accepted", "stale", "refused", "not_sent", "lost"]
    error: AccountError | None = None  # None for `accepted` and `stale`
    etag: str = field(default="", compare=False)  # of what was stored, where the server gave one
    location: str = field(default="", compare=False)  # the URL that the reply named for the object, if any


class Account(Protocol):
    """A signed-in source of calendars. Its methods raise `AccountError`.

    A subclass needs `me`, `calendars`, `changes` and `fetch`. The other defaults suit a plain source.
    """

    me: Identity

    @property
    def profile(self) -> ServerProfile:
        """How the account's server behaves."""
        return BY_NAME.get(self.me.profile, UNKNOWN)

    @property
    def is_distant(self) -> bool:
        """Whether a round trip takes so long that it pays to send a request that may not be needed."""
        return False

    async def calendars(self) -> list[Collection]:
        """List the calendars and task lists, with the rights and the version that each has now."""

    async def changes(self, collection_url: str, token: str, *, whole: bool = False) -> Listing:
        """List what has changed since the listing that gave `token`.

        Lists everything if `whole` is set or `token` is empty, and may do so at any other time.
        """

    async def fetch(self, url: str) -> Resource | None:
        """Read an object from its source, never from a cache. None means that it is certainly gone."""

    async def fetch_many(
        self, collection_url: str, urls: Sequence[str], *, cards: bool = False
    ) -> dict[str, Resource | None]:
        """Read each of `urls`, as `fetch` does. One that the source withholds has no data."""
        return {url: await self.fetch(url) for url in urls}

    async def address_books(self) -> list[Collection]:
        """List the address books."""
        return []

    async def busy_times(self, emails: Sequence[str], window: Span) -> dict[str, list[Span]]:
        """Return other people's busy times. Never raises: anyone who is not answered for is left out."""
        return {}

    async def aclose(self) -> None:
        """Close the account's connections."""
        return
