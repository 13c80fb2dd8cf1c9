"""Brings the copy of one collection up to date, by difference."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
from anyio import to_thread

from adapters.dav import reads
from adapters.dav.connection import Connection
from adapters.mirror.rows import Row, key_of
from adapters.mirror.store import State, Writer
from adapters.tasks import task_group
from guards.calendars import Stored

T = TypeVar("T")

BATCH = 500
_FEW = 50


@dataclass(frozen=True)
class Source:
    """A calendar or an address book, as the server has just listed it and as one policy sees it."""

    connection: Connection
    user: str
    url: str
    version: str
    path: Path
    row: Callable[[Stored], Row]
    cards: bool = False


@dataclass
class Progress:
    done: int = 0
    total: int = 0


@dataclass
class Sync:
    source: Source
    threads: anyio.CapacityLimiter
    room: anyio.Semaphore  # for full batches in memory; a few changes never wait for it
    retry: bool  # ask again for the objects that the server did not hand over
    progress: Progress = field(default_factory=Progress)
    retried: bool = False
    _overtaken: bool = False  # an object changed again after the listing

    async def run(self) -> str:
        """Gives the birth of the file that is now up to date."""
        source = self.source
        writer = await self._aside(lambda: Writer(source.path))
        state = writer.state
        self.retried = self.retry and state.lacks_objects
        missing = await self._aside(writer.undelivered) if self.retried else []
        listing = await self._listing(state, missing)
        stale, gone = await self._aside(lambda: self._compare(writer, listing, missing))
        self.progress.total = len(listing.etags)
        self.progress.done = len(listing.etags) - len(stale)
        # A version that is a hash of the contents can come back, so it has to be that of these very rows.
        version = source.version if listing.stands_for(source.version) else ""
        async with self.room if len(stale) > _FEW else nullcontext():
            rows = await self._copy(writer, listing, stale, gone)
            marks = ("", "") if self._overtaken else (version, listing.token)
            if rows or gone or marks != (state.version, state.token):
                await self._aside(lambda: writer.write(rows, gone, *marks))
        self.progress.done = self.progress.total
        return state.birth

    async def _listing(self, state: State, missing: Sequence[Row]) -> reads.Listing:
        """What has changed, and the objects that are `missing`."""
        source = self.source
        if any(row.key != key_of(source.user, row.url) for row in missing):  # busy-only: no address is kept
            return await reads.changes(source.connection, source.url, "")
        if source.version and source.version == state.version:
            listing = reads.Listing({}, frozenset(), whole=False, token=state.token, mark=state.version)
        else:
            listing = await reads.changes(source.connection, source.url, state.token)
        if listing.whole:
            return listing
        again = {row.url: row.etag for row in missing if row.url not in listing.removed}
        return replace(listing, etags=again | listing.etags)

    def _compare(
        self, writer: Writer, listing: reads.Listing, missing: Sequence[Row]
    ) -> tuple[list[str], list[str]]:
        """The addresses to fetch, and the keys to remove."""
        listed = {key_of(self.source.user, url): url for url in listing.etags}
        held = writer.etags(None if listing.whole else listed) | {row.key: "" for row in missing}
        stale = [url for key, url in listed.items() if held.get(key) != listing.etags[url]]
        if listing.whole:
            return stale, list(held.keys() - listed.keys())
        return stale, [key_of(self.source.user, url) for url in listing.removed]

    async def _copy(
        self, writer: Writer, listing: reads.Listing, stale: Sequence[str], gone: list[str]
    ) -> list[Row]:
        """Store all but the last batch, which goes in with the removals and the new token.

        The server works on one batch while the one before is parsed and stored.
        """
        fetched: list[Stored] = []
        for offset in range(0, len(stale), BATCH):
            async with task_group() as group:
                if fetched:
                    group.start_soon(self._aside, partial(self._store, writer, fetched))
                fetched = await self._fetch(listing, stale[offset : offset + BATCH], gone)
        return await self._aside(lambda: list(map(self.source.row, fetched)))

    async def _fetch(self, listing: reads.Listing, urls: Sequence[str], gone: list[str]) -> list[Stored]:
        source, found = self.source, []
        batch = await reads.multiget(source.connection, source.url, urls, cards=source.cards)
        for url, stored in batch.items():
            self._overtaken |= stored is None or stored.etag not in ("", listing.etags[url])
            if stored is None:
                gone.append(key_of(source.user, url))
            else:
                found.append(Stored(url, stored.etag or listing.etags[url], stored.data))
        return found

    def _store(self, writer: Writer, objects: Sequence[Stored]) -> None:
        writer.write(list(map(self.source.row, objects)), [])
        self.progress.done += len(objects)

    async def _aside(self, work: Callable[[], T]) -> T:
        return await to_thread.run_sync(work, limiter=self.threads)
