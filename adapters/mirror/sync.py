"""Brings the mirror's copy of a collection up to date with the server."""

import json
from collections.abc import Callable, Sequence
from functools import partial

from anyio import to_thread
from filelock import AsyncFileLock

from adapters.dav import reads
from adapters.dav.connection import Connection
from adapters.mirror.index import Copy, Index
from adapters.mirror.rows import Row, card_row, event_row
from guards.calendars import Calendar, Collection, Stored

_BATCH = 500
_CARDS = "cards"
_BUSY = "busy"


async def calendar(index: Index, connection: Connection, calendar: Calendar) -> int:
    shown = _BUSY if calendar.access == "busy" else "own" if calendar.owned else "shared"
    find = partial(index.copy, calendar.me.user, calendar.url, f"{shown} {json.dumps(calendar.me.addresses)}")
    return await _sync(index, connection, calendar, find, partial(event_row, calendar))


async def address_book(index: Index, connection: Connection, user: str, book: Collection) -> int:
    return await _sync(index, connection, book, partial(index.copy, user, book.url, _CARDS), card_row)


def forget_unseen(index: Index, user: str, calendars: Sequence[Calendar]) -> None:
    """Drop what was kept of calendars that are now gone or hidden, and the text of busy-only ones."""
    access = {calendar.url: calendar.access for calendar in calendars}
    unseen = [
        copy
        for copy, url, lens in index.copies(user)
        if lens != _CARDS and (url not in access or (access[url] == "busy" and not lens.startswith(_BUSY)))
    ]
    if unseen:
        index.drop(unseen)


async def _sync(
    index: Index,
    connection: Connection,
    collection: Calendar | Collection,
    find: Callable[[], Copy],
    row: Callable[[Stored], Row],
) -> int:
    copy = find()
    if collection.version and collection.version == copy.version:
        return copy.id
    # One sync at a time, or a slow one could put back an object that a quicker one has updated.
    async with AsyncFileLock(index.folder / f"mirror-{copy.id}.lock", mode=0o600, run_in_executor=False):
        copy = find()
        if not collection.version or collection.version != copy.version:
            await _catch_up(index, connection, collection, copy, row)
    return copy.id


async def _catch_up(
    index: Index,
    connection: Connection,
    collection: Calendar | Collection,
    copy: Copy,
    row: Callable[[Stored], Row],
) -> None:
    listing = await reads.changes(connection, collection.url, copy.token)
    held = index.etags(copy, None if listing.whole else listing.etags)
    if gone := held.keys() - listing.etags.keys() if listing.whole else listing.removed:
        index.store(copy, [], gone)
    stale = [url for url, etag in listing.etags.items() if held.get(url) != etag]
    cards = isinstance(collection, Collection)
    settled = True
    for offset in range(0, len(stale), _BATCH):
        fetched = await reads.multiget(
            connection, collection.url, stale[offset : offset + _BATCH], cards=cards
        )
        settled &= all(s and s.data and s.etag in ("", listing.etags[s.url]) for s in fetched.values())
        # An object that did not arrive keeps no ETag, so that it is asked for again.
        objects = [
            Stored(s.url, s.etag or listing.etags[s.url], s.data) if s.data else s
            for s in fetched.values()
            if s
        ]
        rows = await to_thread.run_sync(list, map(row, objects))
        index.store(copy, rows, [url for url, stored in fetched.items() if stored is None])
    # What changed again under the sync is not what the listing's token stands for.
    index.seal(copy, *((collection.version, listing.token) if settled else ("", "")))
