"""Lists the objects that a collection holds, or those that have changed."""

import re
import time
import uuid
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import anyio
from caldav.elements import cdav, dav

from adapters.account.errors import Garbled, InvalidReply, PartialListing, StrayMember
from adapters.account.protocol import Listing
from adapters.dav import contents, urls
from adapters.dav.connection import BULK, BULK_BYTES, Connection
from adapters.dav.etags import ETAG, LAST_MODIFIED, VERSION_PROPERTIES, strong, version_of
from adapters.dav.multistatus import (
    DavResponse,
    Multistatus,
    document,
    list_members,
    parsed,
    propfind,
    report,
)
from adapters.dav.replies import GONE, OUTAGES, Reply, error_for
from adapters.tasks import all_of
from guards.model.calendars import Resource

MAX_SYNC_PAGES = 2000

_FEW_REMOVALS = 8
_SMALL_CHANGE_BYTES = 1_000_000  # of a report with contents; more are fetched in batches
_CONTENTS = cdav.CalendarData.tag
_CUT_SHORT = 507  # RFC 6578, 3.6
# DAViCal answers a forgotten token with everything and no sign of that, so deletions would be missed. Its
# tokens go by their form and not by the profile, which misses a DAViCal whose URLs are rewritten.
_UNRELIABLE_TOKEN = re.compile(r"data:,\d+")


async def changes(
    connection: Connection,
    collection_url: str,
    token: str,
    *,
    stamped: bool = False,
    with_objects: bool = False,
) -> Listing:
    """List what differs from the listing that gave `token`, or else everything.

    A `stamped` listing also has each object's time of last change. `with_objects` has a small change come
    with its contents, which spares the request for them.
    """
    await anyio.sleep(max(0, connection.list_after - time.monotonic()))
    asked = [ETAG, LAST_MODIFIED] if stamped else [ETAG]
    if collection_url in connection.learnt.without_sync:
        return await members(connection, collection_url, asked)
    difference = None
    if token and with_objects:
        with suppress(InvalidReply):  # it is too large, or an object has bytes that XML cannot carry
            difference = await _sync(connection, collection_url, token, [*asked, _CONTENTS])
    if token and not difference:
        difference = await _sync(connection, collection_url, token, asked)
    # A new token with no change to show for it: the server was restored, or has pruned its history.
    explains = difference and (difference.etags or difference.removed or difference.token == token)
    if difference and explains and await _are_gone(connection, difference.removed):
        return difference
    everything = await _sync(connection, collection_url, "", asked)
    if everything and everything.etags:
        return everything
    # Some servers answer every report with nothing, so an empty calendar is looked at twice.
    listed = await members(connection, collection_url, asked)
    if everything is None:
        connection.learnt.without_sync.add(collection_url)
    return listed if listed.etags or everything is None else everything


async def stamped_by_report(
    connection: Connection, collection_url: str, whole: Listing, since: str
) -> Listing:
    """Give a `whole` listing that has no times of last change a stamp for each object changed `since`."""
    if whole.token in ("", since) or not (named := await _sync(connection, collection_url, since, [ETAG])):
        return whole
    return replace(whole, stamps=dict.fromkeys(named.etags, named.token))


async def _are_gone(connection: Connection, removed: Collection[str]) -> bool:
    """Return whether the server confirms each removal. For many, a whole listing is the quicker check.

    Nextcloud and Synology report an object that was deleted and then restored as deleted.
    """

    async def is_gone(url: str) -> bool:
        reply = await propfind(connection, url, [ETAG])
        statuses = {entry.status for entry in Multistatus(reply)} if reply.status == 207 else {reply.status}
        return bool(statuses) and statuses <= set(GONE)

    return len(removed) <= _FEW_REMOVALS and all((await all_of(is_gone, removed)).values())


async def members(connection: Connection, collection_url: str, asked: Sequence[str] = (ETAG,)) -> Listing:
    """List everything with PROPFIND, the one request that every server answers."""
    reply = await list_members(connection, collection_url, asked, VERSION_PROPERTIES, allowed=BULK)
    page = await parsed(reply, partial(_read_page, reply, collection_url))
    if page.is_cut:
        raise PartialListing
    if not (page.etags or page.itself):  # even an empty collection lists itself
        raise Garbled
    version = version_of(page.itself) if page.itself else ""
    return Listing(page.etags, version=version, stamps=page.stamps)


async def _sync(
    connection: Connection, collection_url: str, since: str, asked: Sequence[str]
) -> Listing | None:
    """List with a sync-collection report (RFC 6578). None if there is no such listing that can be trusted."""
    etags: dict[str, str] = {}
    stamps: dict[str, str] = {}
    removed: set[str] = set()
    token = since
    for _ in range(MAX_SYNC_PAGES):
        request = document(
            dav.SyncCollection.tag, asked, before=[(dav.SyncToken.tag, token), (dav.SyncLevel.tag, "1")]
        )
        limit = _SMALL_CHANGE_BYTES if _CONTENTS in asked else BULK_BYTES
        reply = await report(connection, collection_url, request, of_few=bool(since), limit=limit)
        if reply.status >= 400 and reply.status not in OUTAGES:
            return None
        page = await parsed(reply, partial(_read_page, reply, collection_url))
        if not page.token or (page.is_cut and page.token == token):
            return None
        if _UNRELIABLE_TOKEN.fullmatch(page.token):
            if token or page.is_cut:
                return None
            return Listing(page.etags, version=page.token, stamps=page.stamps)
        for url in page.removed:
            etags.pop(url, None)
        etags |= page.etags
        stamps |= page.stamps
        removed |= page.removed
        token = page.token
        if not page.is_cut:
            gone = frozenset(removed - etags.keys() if since else ())
            objects = {url: each for url, each in page.objects.items() if each.etag == etags[url]}
            return Listing(
                etags, gone, whole=not since, token=token, version=token, stamps=stamps, objects=objects
            )
    return None


@dataclass
class _Page:
    """What one reply says of a collection."""

    etags: dict[str, str] = field(default_factory=dict)
    stamps: dict[str, str] = field(default_factory=dict)
    objects: dict[str, Resource] = field(default_factory=dict)
    removed: set[str] = field(default_factory=set)
    itself: DavResponse | None = None
    is_cut: bool = False
    token: str = ""


def _read_page(reply: Reply, collection_url: str) -> _Page:
    entries, page = Multistatus(reply), _Page()
    own = urls.path(urls.as_collection(reply.url))
    for entry in entries:
        if entry.status == _CUT_SHORT:
            page.is_cut = True
            folder, _, name = entry.path.rpartition("/")
            if name and folder + "/" == own:  # a member's own fault, which no later page makes up for
                _add_member(page, collection_url + _member_name(entry, own), entry)
        elif entry.path.rstrip("/") + "/" == own:
            if entry.status != 200:
                raise error_for(Reply(collection_url, entry.status, {}, b""))
            page.itself = entry
        elif not entry.path.endswith("/"):
            _add_member(page, collection_url + _member_name(entry, own), entry)
    page.token = entries.token
    return page


def _add_member(page: _Page, url: str, entry: DavResponse) -> None:
    """Add an object to `page`. If its ETag is missing or contradicted, it gets one that equals no other."""
    etag = entry.text(ETAG)
    etag = strong(etag) or etag
    is_gone = entry.status in GONE
    if is_gone and not etag and url not in page.etags:
        page.removed.add(url)
    elif etag and not is_gone and url not in page.removed and page.etags.get(url, etag) == etag:
        page.etags[url] = etag
        if stamp := entry.text(LAST_MODIFIED):
            page.stamps[url] = stamp
        if (text := entry.text(_CONTENTS)) and (data := contents.from_xml(text)):
            page.objects[url] = Resource(url, etag, data)
    else:
        page.etags[url] = f"W/{uuid.uuid4()}"


def _member_name(entry: DavResponse, collection_path: str) -> str:
    """Return an object's name. Its host is ignored, so it is always fetched from its calendar's host.

    SOGo lists a slash in a name as it is, and serves the object only with the slash escaped.
    """
    parts = entry.path.removeprefix(collection_path).split("/")
    if not entry.path.startswith(collection_path) or {".", ".."} & set(parts):
        raise StrayMember
    return "%2F".join(parts)
