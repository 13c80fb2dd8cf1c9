"""Reading objects, and finding out which have changed."""

import re
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import anyio
from anyio import to_thread

from adapters.dav import properties, urls
from adapters.dav.connection import REPLY_BYTES, Connection
from adapters.dav.multistatus import CALDAV, CARDDAV, DAV, Entry, Multistatus, document, propfind, report
from adapters.dav.replies import Reply, Unreadable, garbled, refusal
from guards.calendars import Stored
from guards.language import say
from guards.results import Failed

MAX_SYNC_PAGES = 2000

_ETAG = DAV + "getetag"
_GONE = (404, 410)
# Answers that say nothing about the request itself, so that asking in another way cannot help.
_OUTAGES = (401, 429, 502, 503, 504)
_DAVICAL_TOKEN = re.compile(r"data:,\d+")


@dataclass(frozen=True)
class Listing:
    """A value in `etags` stays equal only while the object does. It may be unfit for If-Match."""

    etags: dict[str, str]
    removed: frozenset[str]
    whole: bool  # `etags` has every member, so what is absent is gone
    token: str
    mark: str = ""  # the server's own name for the state that is listed

    def stands_for(self, version: str) -> bool:
        """Whether the collection is as listed whenever it shows `version`, which was seen before.

        A time never comes back. A hash of the contents does, and may have been left in between.
        """
        return properties.is_time(version) or f" {self.mark} " in f" {version} "


async def fetch(connection: Connection, url: str) -> Stored | None:
    """The object as it is now, or None if it is surely gone."""
    reply = await _get(connection, url)
    if reply.status in _GONE:
        await _check_served(connection, urls.parent(url))
        return None
    if reply.status in (403, 405, 501):  # Feishu
        return await _fetch_by_report(connection, url, reply)
    stored = _stored(url, reply)
    if stored.etag:
        return stored
    # The body comes again with the ETag: asked for alone, the ETag could be that of a later edit.
    return (await _batch(connection, urls.parent(url), [url], cards=False)).get(url, stored)


async def changes(connection: Connection, collection_url: str, token: str) -> Listing:
    """What differs from the listing that gave `token`, or everything."""
    await anyio.sleep(max(0, connection.list_after - time.monotonic()))
    if collection_url not in connection.without_sync:
        for since in dict.fromkeys((token, "")):
            listing = await _sync(connection, collection_url, since)
            # Some servers answer every report with nothing, so an empty calendar is looked at twice.
            if listing is not None and listing.whole and not listing.etags:
                members = await _list(connection, collection_url)
                return members if members.etags else listing
            if listing is not None:
                return listing
    members = await _list(connection, collection_url)
    connection.without_sync.add(collection_url)
    return members


async def multiget(
    connection: Connection, collection_url: str, urls: Sequence[str], *, cards: bool = False
) -> dict[str, Stored | None]:
    """Every one of `urls`: None if it is surely gone, and without data if it cannot be handed over."""
    if not urls:
        return {}
    found = await _batch(connection, collection_url, urls, cards=cards)
    rest = [url for url in urls if url not in found]
    if len(urls) == 1 and rest:
        found[urls[0]] = await _salvage(connection, collection_url, urls[0])
    elif rest:
        # Halving finds the object that spoils a reply, and also ends where replies are cut short.
        middle = (len(rest) + 1) // 2
        for half in (rest[:middle], rest[middle:]):
            found |= await multiget(connection, collection_url, half, cards=cards)
    return found


async def _get(connection: Connection, url: str) -> Reply:
    return await connection.read("GET", url, b"", {"Cache-Control": "no-cache"})


def _is_object(reply: Reply) -> bool:
    return reply.status == 200 and not reply.is_page and b"BEGIN:" in reply.body[:1000].upper()


def _stored(url: str, reply: Reply) -> Stored:
    if not _is_object(reply):
        raise refusal(reply)
    return Stored(url, _strong(reply.headers.get("etag", "")), reply.body)


def _strong(etag: str) -> str:
    """Fit for If-Match (RFC 9110, 13.1.1), less the mark that Apache and Caddy add when they compress."""
    if etag.startswith("W/") or etag in ("*", '""') or not (etag.isascii() and etag.isprintable()):
        return ""
    return re.sub(r'-(gzip|br|deflate|zstd)"$', '"', etag)


async def _fetch_by_report(connection: Connection, url: str, refused: Reply) -> Stored | None:
    found = await _batch(connection, urls.parent(url), [url], cards=False)
    if url in found:
        return found[url]
    if url in (await _list(connection, urls.parent(url))).etags:
        raise refusal(refused)
    return None


async def _check_served(connection: Connection, collection_url: str) -> None:
    """A front end whose server is away answers 404 too. Only a DAV server's own is believed."""
    reply = await propfind(connection, collection_url, [DAV + "resourcetype"])
    if reply.status in _GONE:  # the calendar may have gone with its objects
        reply = await propfind(connection, urls.parent(collection_url), [DAV + "resourcetype"])
    _expect_listing(reply)


def _expect_listing(reply: Reply) -> None:
    """Even an empty collection lists itself."""
    if not list(Multistatus(reply)):
        raise garbled()


async def _batch(
    connection: Connection, collection_url: str, wanted: Sequence[str], *, cards: bool
) -> dict[str, Stored | None]:
    """Those of `wanted` that one report settles (RFC 4791, 7.9; RFC 6352, 8.7)."""
    root = CARDDAV + "addressbook-multiget" if cards else CALDAV + "calendar-multiget"
    content = CARDDAV + "address-data" if cards else CALDAV + "calendar-data"
    by_path = {urls.path(url): url for url in wanted}
    request = document(root, [_ETAG, content], after=[(DAV + "href", path) for path in by_path])
    found: dict[str, Stored | None] = {}
    try:
        reply = await report(connection, collection_url, request)
        if reply.status >= 400 and reply.status not in _OUTAGES:
            return {}
        for entry in Multistatus(reply):
            url, text = by_path.get(entry.path), entry.text(content)
            if url and entry.status in _GONE:
                found[url] = None
            elif url and text:
                # XML turns every CRLF into LF.
                data = (text.replace("\r\n", "\n") + "\n").replace("\n", "\r\n").encode()
                if len(data) <= REPLY_BYTES:
                    found[url] = Stored(url, _strong(entry.text(_ETAG)), data)
    except Unreadable:
        return {}
    return found


async def _salvage(connection: Connection, collection_url: str, url: str) -> Stored | None:
    """An object that no report delivers. DAViCal leaves out the deleted, and XML cannot carry every byte."""
    result: Stored | None = Stored(url, "", b"")
    try:
        reply = await _get(connection, url)
        if reply.status in _GONE:
            result = None
        elif reply.status in _OUTAGES or _is_object(reply):
            return _stored(url, reply)
    except Unreadable:
        pass
    # Blame the object only while its calendar answers.
    _expect_listing(await propfind(connection, collection_url, [DAV + "resourcetype"]))
    return result


async def _sync(connection: Connection, collection_url: str, since: str) -> Listing | None:
    """RFC 6578. None where the report or the token is refused, or the answer cannot be trusted."""
    etags: dict[str, str] = {}
    removed: set[str] = set()
    token = since
    for _ in range(MAX_SYNC_PAGES):
        request = document(
            DAV + "sync-collection", [_ETAG], before=[(DAV + "sync-token", token), (DAV + "sync-level", "1")]
        )
        reply = await report(connection, collection_url, request)
        if reply.status >= 400 and reply.status not in _OUTAGES:
            return None
        page = Multistatus(reply)
        cut, _ = await to_thread.run_sync(_gather, page, collection_url, etags, removed)
        if _DAVICAL_TOKEN.fullmatch(page.token):
            # It answers a forgotten token with everything and no sign of that, so deletions would be
            # missed. Its tokens are therefore never kept.
            return (
                None if since or cut else Listing(etags, frozenset(), whole=True, token="", mark=page.token)
            )
        if not page.token or (cut and page.token == token):
            return None
        token = page.token
        if not cut:
            return Listing(
                etags, frozenset(removed if since else ()), whole=not since, token=token, mark=token
            )
    return None


async def _list(connection: Connection, collection_url: str) -> Listing:
    reply = await propfind(connection, collection_url, [_ETAG, *properties.VERSION], depth=1, bulk=True)
    etags: dict[str, str] = {}
    cut, version = await to_thread.run_sync(_gather, Multistatus(reply), collection_url, etags, set[str]())
    if cut:
        message = say("The calendar server lists only part of a calendar. Ask its administrator to list all.")
        raise Failed("refused", message)
    if not etags:
        _expect_listing(reply)
    return Listing(etags, frozenset(), whole=True, token="", mark=version)


def _gather(
    page: Multistatus, collection_url: str, etags: dict[str, str], removed: set[str]
) -> tuple[bool, str]:
    """Add a page of members to `etags` and `removed`. Gives whether it was cut short, and its version."""
    own = urls.path(urls.as_collection(page.reply.url))
    cut, version = False, ""
    for entry in page:
        cut |= entry.status == 507
        if entry.path.rstrip("/") == own.rstrip("/"):
            if entry.status not in (200, 507):
                raise refusal(Reply(collection_url, entry.status, {}, b""))
            version = properties.version(entry)
        if entry.status == 507 or entry.path.endswith("/") or entry.path + "/" == own:
            continue
        url = collection_url + _member_name(entry, own)
        if entry.status in _GONE:
            removed.add(url)
            etags.pop(url, None)
        else:
            removed.discard(url)
            etag = entry.text(_ETAG)
            # Without an ETag nothing shows that an object is unchanged.
            etags[url] = _strong(etag) or etag or f"W/{uuid.uuid4()}"
    return cut, version


def _member_name(entry: Entry, collection_path: str) -> str:
    """Only the path counts, so a member is never asked for at another host than its calendar."""
    folder, _, name = entry.path.rpartition("/")
    if folder + "/" != collection_path or name in (".", ".."):
        message = say(
            "The calendar server listed objects outside the calendar that was asked for. "
            "If it is behind a reverse proxy, check its base path."
        )
        raise Failed("refused", message)
    return name
