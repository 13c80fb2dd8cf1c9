"""Lists the calendars or address books in an account's home collections."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from caldav.elements import dav

from adapters.account.errors import Garbled
from adapters.dav import etags, properties, urls
from adapters.dav.connection import Connection
from adapters.dav.multistatus import DavResponse, Multistatus, path_of, propfind
from adapters.dav.replies import GONE, Reply
from guards.model.calendars import Collection
from guards.model.profiles import ServerProfile

_KIND = dav.ResourceType.tag
_LONGEST_NAME = 300  # whoever shares a calendar chooses its name, which is in every result
_NOT_OURS = (403, *GONE)


@dataclass(frozen=True)
class Homes:
    """Reads the home collections of one principal."""

    connection: Connection
    principal_url: str
    profile: ServerProfile

    async def collections(
        self, homes: Sequence[str], wanted: Callable[[DavResponse], object], *, optional: bool = False
    ) -> list[Collection]:
        """List the `wanted` collections in `homes`, sorted by URL. An `optional` home need not exist."""
        version = (etags.LAST_MODIFIED,) if self.profile.versions_by_time else etags.VERSION_PROPERTIES
        asked = properties.DESCRIPTION + version
        found: dict[str, Collection] = {}
        for home in homes:
            reply = await propfind(self.connection, home, asked, depth=1)
            if not (optional and reply.status in _NOT_OURS):
                listed = [self._collection(entry, reply) for entry in _members(reply) if wanted(entry)]
                found |= {collection.url: collection for collection in listed}
        return [found[url] for url in sorted(found)]

    def _collection(self, entry: DavResponse, reply: Reply) -> Collection:
        if entry.failed(*properties.ACCESS):
            raise Garbled
        connection, profile = self.connection, self.profile
        url = urls.as_collection(connection.resolve(reply.url, entry.href))
        owned = properties.is_owned(entry, self.principal_url, profile)
        by_time = profile.versions_by_time
        return Collection(
            url=url,
            name=(entry.text(dav.DisplayName.tag) or urls.last_segment(url))[:_LONGEST_NAME],
            rights=properties.rights(entry, profile, owned=owned),
            owned=owned,
            version=etags.settled_time(connection, entry, reply) if by_time else etags.version_of(entry),
            holds=properties.holds(entry),
            owner="" if owned else properties.owner(entry, self.principal_url),
            transparent=properties.is_transparent(entry),
        )


def _members(reply: Reply) -> list[DavResponse]:
    """Return a home's members. Raises unless each has a kind: a skipped calendar would pass for free time."""
    entries = list(Multistatus(reply))
    # Even an empty home lists itself.
    if not any(entry.status == 200 for entry in entries) or any(entry.failed(_KIND) for entry in entries):
        raise Garbled
    home = path_of(reply.url, reply.url).rstrip("/")
    told = {entry.path for entry in entries if _says_its_kind(entry)}
    if any(entry.path not in told and entry.path.rstrip("/") != home for entry in entries):
        raise Garbled
    return entries


def _says_its_kind(entry: DavResponse) -> bool:
    """Return whether `entry` gives its resourcetype, or is one that the user may not see.

    Every resource has one (RFC 4918, 15.9). A plain file's is empty, which some servers report as missing.
    """
    if entry.status in _NOT_OURS or entry.denied.get(_KIND) == 403 or entry.tags(_KIND):
        return True
    return not entry.path.endswith("/") and (_KIND in entry.props or _KIND in entry.denied)
