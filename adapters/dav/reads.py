"""Fetches calendar objects and vCards, one at a time or in batches."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import anyio
from caldav.elements import cdav, dav

from adapters.account.errors import Garbled, InvalidReply
from adapters.account.protocol import Forbidden
from adapters.dav import contents, listing, urls
from adapters.dav.connection import Connection
from adapters.dav.etags import ETAG, strong
from adapters.dav.multistatus import CARDDAV, Multistatus, document, parsed, propfind, report
from adapters.dav.replies import GONE, OUTAGES, Reply, error_for
from adapters.tasks import all_of
from guards.model.calendars import Resource

_FEW = 100
_GETS_AT_ONCE = 4
_UNSUPPORTED = (403, 405, 501)


async def fetch(connection: Connection, url: str) -> Resource | None:
    """Return the object as it is now, or None if it is surely gone."""
    reply = await _get(connection, url)
    if reply.status in GONE:
        await _check_served(connection, urls.parent(url))
        return None
    if reply.status in _UNSUPPORTED:  # Feishu
        return await _fetch_by_report(connection, url, reply)
    stored = _stored(url, reply)
    if stored.etag:
        return stored
    # The body comes again with the ETag: asked for alone, the ETag could be that of a later edit.
    found = await _batch(connection, urls.parent(url), [url], cards=False)
    return found.delivered.get(url, None if found.gone else stored)


async def multiget(
    connection: Connection, collection_url: str, urls: Sequence[str], *, cards: bool = False
) -> dict[str, Resource | None]:
    """Fetch each of `urls`. One that is surely gone is None, and one that is withheld has no data."""
    if not urls:
        return {}
    if collection_url in connection.learnt.without_multiget:
        return await _get_each(connection, collection_url, urls)
    batch = await _batch(connection, collection_url, urls, cards=cards)
    found: dict[str, Resource | None] = dict(batch.delivered)
    # A name that is escaped otherwise than the server has it may be missing from a report alone.
    found |= await _get_each(connection, collection_url, [*batch.gone, *batch.forbidden], denied=True)
    rest = [url for url in urls if url not in found]
    if batch.is_useless or len(urls) == 1:
        found |= (singly := await _get_each(connection, collection_url, rest))
        if sum(bool(stored and stored.data) for stored in singly.values()) > 1:
            connection.learnt.without_multiget.add(collection_url)
    elif rest:
        # Halving finds the object that spoils a reply, and also ends where replies are cut short.
        middle = (len(rest) + 1) // 2
        for half in (rest[:middle], rest[middle:]):
            found |= await multiget(connection, collection_url, half, cards=cards)
    return found


async def _get_each(
    connection: Connection, collection_url: str, urls: Sequence[str], *, denied: bool = False
) -> dict[str, Resource | None]:
    """GET objects that no report delivers: DAViCal omits deleted ones, and XML cannot carry every byte.

    `denied` says that a report has called them missing or forbidden. One 403 alone may be a quota.
    """
    at_once = anyio.Semaphore(_GETS_AT_ONCE)

    async def get(url: str) -> Resource | None:
        with suppress(InvalidReply):
            async with at_once:
                reply = await _get(connection, url)
            # Apache answers 404 to an escaped slash, whatever is there.
            if reply.status in GONE and (denied or "%2F" not in url.removeprefix(collection_url)):
                return None
            if reply.status == 403 and denied:
                return Forbidden(url, "", b"")
            if reply.status in OUTAGES or _is_object(reply):
                return _stored(url, reply)
        return Resource(url, "", b"")

    found = await all_of(get, urls)
    if not all(stored and stored.data for stored in found.values()):
        # Blame the objects only while their calendar answers.
        _expect_listing(await propfind(connection, collection_url, [dav.ResourceType.tag]))
    return found


async def _get(connection: Connection, url: str) -> Reply:
    """GET an object. One that lacks its END line may have been cut short, so it has to come so twice."""
    get = partial(connection.read, "GET", url, b"", {"Cache-Control": "no-cache"})
    reply = await get()
    if _is_object(reply) and not contents.is_whole(reply.body) and (await get()).body != reply.body:
        raise Garbled
    return reply


def _is_object(reply: Reply) -> bool:
    return reply.status == 200 and not reply.is_page and b"BEGIN:" in reply.body[:1000].upper()


def _stored(url: str, reply: Reply) -> Resource:
    if not _is_object(reply):
        raise error_for(reply)
    return Resource(url, strong(reply.headers.get("etag", "")), reply.body)


async def _fetch_by_report(connection: Connection, url: str, refused: Reply) -> Resource | None:
    found = await _batch(connection, urls.parent(url), [url], cards=False)
    if found.delivered or found.gone:
        return found.delivered.get(url)
    if url in (await listing.members(connection, urls.parent(url))).etags:
        raise error_for(refused)
    return None


async def _check_served(connection: Connection, collection_url: str) -> None:
    """Raise unless a DAV server answers for the collection. A proxy whose server is down gives 404 too."""
    reply = await propfind(connection, collection_url, [dav.ResourceType.tag])
    if reply.status in GONE:  # the calendar may have gone with its objects
        reply = await propfind(connection, urls.parent(collection_url), [dav.ResourceType.tag])
    _expect_listing(reply)


def _expect_listing(reply: Reply) -> None:
    entries = list(Multistatus(reply))
    if not entries or any(entry.failed() for entry in entries):
        raise Garbled


@dataclass
class _Report:
    """What one multiget report settles."""

    delivered: dict[str, Resource] = field(default_factory=dict)
    gone: list[str] = field(default_factory=list)
    forbidden: list[str] = field(default_factory=list)
    is_useless: bool = False  # it was refused as such (WeCom) or empty (Zoho), so a smaller one is no better


async def _batch(
    connection: Connection, collection_url: str, wanted: Sequence[str], *, cards: bool
) -> _Report:
    """Ask for `wanted` in one multiget report (RFC 4791, 7.9; RFC 6352, 8.7)."""
    root = CARDDAV + "addressbook-multiget" if cards else cdav.CalendarMultiGet.tag
    content = CARDDAV + "address-data" if cards else cdav.CalendarData.tag
    by_path = {urls.path(url): url for url in wanted}
    request = document(root, [ETAG, content], after=[(dav.Href.tag, path) for path in by_path])
    try:
        reply = await report(connection, collection_url, request, of_few=len(wanted) <= _FEW)
        if reply.status >= 400 and reply.status not in OUTAGES:
            return _Report(is_useless=reply.status in _UNSUPPORTED)
        return await parsed(reply, partial(_read_batch, reply, by_path, content))
    except InvalidReply:
        return _Report()


def _read_batch(reply: Reply, by_path: Mapping[str, str], content: str) -> _Report:
    found = _Report(is_useless=True)
    for entry in Multistatus(reply):
        if not (url := by_path.get(entry.path)):
            continue
        found.is_useless, text = False, entry.text(content)
        if text and entry.status not in GONE:
            if data := contents.from_xml(text):
                found.delivered[url] = Resource(url, strong(entry.text(ETAG)), data)
        elif entry.status in GONE and not text:
            found.gone.append(url)
        elif 403 in (entry.status, entry.denied.get(content)):
            found.forbidden.append(url)
    return found
