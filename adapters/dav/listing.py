"""Lists the objects that a collection holds, or those that have changed."""

import re
import time
import uuid
from dataclasses import dataclass, field

import anyio
from anyio import to_thread
from caldav.elements import dav

from adapters.account.errors import Garbled, PartialListing, StrayMember
from adapters.account.protocol import Listing
from adapters.dav import urls
from adapters.dav.connection import Connection
from adapters.dav.etags import ETAG, VERSION_PROPERTIES, strong, version_of
from adapters.dav.multistatus import DavResponse, Multistatus, document, propfind, report
from adapters.dav.replies import GONE, OUTAGES, Reply, error_for

MAX_SYNC_PAGES = 2000

_CUT_SHORT = 507  # RFC 6578, 3.6
# DAViCal answers a forgotten token with everything and no sign of that, so deletions would be missed. Its
# tokens go by their form and not by the profile, which misses a DAViCal whose URLs are rewritten.
_UNRELIABLE_TOKEN = re.compile(r"data:,\d+")


async def changes(connection: Connection, collection_url: str, token: str) -> Listing:
    """List what differs from the listing that gave `token`, or else everything."""
    await anyio.sleep(max(0, connection.list_after - time.monotonic()))
    if collection_url in connection.without_sync:
        return await members(connection, collection_url)
    difference = await _sync(connection, collection_url, token) if token else None
    # A new token with no change to show for it: the server was restored, or has pruned its history.
    if difference and (difference.etags or difference.removed or difference.token == token):
        return difference
    everything = await _sync(connection, collection_url, "")
    if everything and everything.etags:
        return everything
    # Some servers answer every report with nothing, so an empty calendar is looked at twice.
    listed = await members(connection, collection_url)
    if everything is None:
        connection.without_sync.add(collection_url)
    return listed if listed.etags or everything is None else everything


async def members(connection: Connection, collection_url: str) -> Listing:
    """List everything with PROPFIND, the one request that every server answers."""
    reply = await propfind(connection, collection_url, [ETAG, *VERSION_PROPERTIES], depth=1, bulk=True)
    page = await to_thread.run_sync(_read_page, reply, collection_url)
    if page.is_cut:
        raise PartialListing
    if not (page.etags or page.itself):  # even an empty collection lists itself
        raise Garbled
    version = version_of(page.itself) if page.itself else ""
    return Listing(page.etags, version=version)


async def _sync(connection: Connection, collection_url: str, since: str) -> Listing | None:
    """List with a sync-collection report (RFC 6578). None if there is no such listing that can be trusted."""
    etags: dict[str, str] = {}
    removed: set[str] = set()
    token = since
    for _ in range(MAX_SYNC_PAGES):
        request = document(
            dav.SyncCollection.tag, [ETAG], before=[(dav.SyncToken.tag, token), (dav.SyncLevel.tag, "1")]
        )
        reply = await report(connection, collection_url, request)
        if reply.status >= 400 and reply.status not in OUTAGES:
            return None
        page = await to_thread.run_sync(_read_page, reply, collection_url)
        if not page.token or (page.is_cut and page.token == token):
            return None
        if _UNRELIABLE_TOKEN.fullmatch(page.token):
            if token or page.is_cut:
                return None
            return Listing(page.etags, version=page.token)
        for url in page.removed:
            etags.pop(url, None)
        etags |= page.etags
        removed |= page.removed
        token = page.token
        if not page.is_cut:
            gone = frozenset(removed - etags.keys() if since else ())
            return Listing(etags, gone, whole=not since, token=token, version=token)
    return None


@dataclass
class _Page:
    """What one reply says of a collection."""

    etags: dict[str, str] = field(default_factory=dict)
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
    else:
        page.etags[url] = f"W/{uuid.uuid4()}"


def _member_name(entry: DavResponse, collection_path: str) -> str:
    """Return an object's name. Its host is ignored, so it is always fetched from its calendar's host."""
    folder, _, name = entry.path.rpartition("/")
    if folder + "/" != collection_path or name in (".", ".."):
        raise StrayMember
    return name
