"""Brings the copy of one collection up to date, by difference."""

import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
from anyio import to_thread

from adapters.account.protocol import Account, Forbidden, Listing
from adapters.mirror import files, object_marks, store
from adapters.mirror.rows import Row, key_of
from adapters.mirror.store import State, SyncState, Writer
from adapters.tasks import task_group
from guards.model.calendars import Resource

T = TypeVar("T")

FIRST_BATCH = 100  # objects, whose size then tells how many fit the next
BATCH = 500
BATCH_BYTES = 2_000_000
_FEW = 50
# A restored backup can leave the version alone, and Nextcloud accepts a token whose changes it has pruned.
TRUST_MARKS_SECONDS = 24 * 3600


def is_current(marks: SyncState, version: str) -> bool:
    """Return whether a copy that has `marks` can be taken to match the collection at `version`."""
    return bool(version) and marks.version == version and _is_recent(marks)


def _is_recent(marks: SyncState) -> bool:
    return 0 <= time.time() - marks.listed_at < TRUST_MARKS_SECONDS


def _batch_after(fetched: Sequence[Resource]) -> int:
    """Return how many objects to fetch next, going by the size of those just `fetched`."""
    size = sum(len(each.data) for each in fetched)
    return min(BATCH, 1 + BATCH_BYTES * len(fetched) // size if size else FIRST_BATCH)


class _GivenUp(Resource):
    """A listed object that cannot be had, and no longer counts as unreadable."""


@dataclass(frozen=True)
class Source:
    """A calendar or an address book, as the server has just listed it and as one policy sees it."""

    account: Account
    user: str
    url: str
    version: str
    path: Path
    row: Callable[[Resource], Row]
    cards: bool = False
    owned: bool = False  # the user's own calendar, where nobody has private events


@dataclass
class Progress:
    """How many of a collection's objects have been copied."""

    done: int = 0
    total: int = 0


@dataclass
class Sync:
    """One attempt to bring one copy up to date."""

    source: Source
    threads: anyio.CapacityLimiter
    room: anyio.Semaphore  # for full batches in memory; a few changes never wait for it
    retry: bool  # ask again for the objects that the server did not hand over
    ahead: Callable[[Source, str], Awaitable[Listing | None]]  # the changes since a token, if they have come
    progress: Progress = field(default_factory=Progress)
    retried: bool = False
    found_edits: bool = False  # in a list of changes
    _began: float = field(default_factory=time.time)
    _overtaken: bool = False  # an object changed again after the listing
    _vanished: bool = False  # one was listed, and then said to be gone
    _not_found: set[str] = field(default_factory=set)  # the URLs that an earlier sync could not fetch either

    async def run(self) -> str:
        """Bring the copy up to date, and return its `file_id`."""
        writer = await self._in_thread(lambda: Writer(self.source.path))
        state = writer.state
        self.retried = self.retry and state.lacks_objects
        missing = await self._in_thread(writer.undelivered) if self.retried else []
        listing = await self._listing(state.marks, missing)
        if len(missing) <= _FEW:  # more are no stray entries, but a fault that must go on showing
            keys = {row.key for row in missing}
            self._not_found = {url for url in listing.etags if keys and key_of(self.source.user, url) in keys}
        await self._follow(writer, listing, missing)
        await self._look_for_the_vanished(writer)
        return state.file_id

    async def check(self, state: State) -> None:
        """Compare the copy, which has `state`, with a whole listing, and mend what differs.

        The lock is taken only once the listing has come, so that no call waits for that.
        """
        source = self.source = replace(self.source, version=state.marks.version)
        listing = await source.account.changes(source.url, state.marks.token, whole=True)
        async with files.lock(source.path, ".lock"):
            if store.state(source.path) != state:  # a sync came between, and may be newer than the listing
                return
            writer = await self._in_thread(lambda: Writer(source.path))
            await self._follow(writer, listing, [])
            await self._look_for_the_vanished(writer)

    async def _look_for_the_vanished(self, writer: Writer) -> None:
        """List again if a listed object was gone when fetched. Only that tells deleted from withheld."""
        if self._vanished:
            self._overtaken = False
            await self._follow(writer, await self.source.account.changes(self.source.url, ""), [])

    async def _follow(self, writer: Writer, listing: Listing, missing: Sequence[Row]) -> None:
        """Fetch and store what differs from `listing`, and the objects that are `missing`."""
        compare = partial(self._compare, writer, listing, missing)
        stale, gone = await self._in_thread(compare) if listing.whole else compare()
        self.progress.total = len(listing.etags)
        self.progress.done = len(listing.etags) - len(stale)
        reached = self._marks_after(listing, writer.state.marks)
        if (
            not self._not_found.issuperset(stale)
            and listing.whole
            and is_current(writer.state.marks, self.source.version)
        ):
            # The version has missed a change, so no call may go by it even if fetching fails.
            await self._in_thread(lambda: writer.write([], [], SyncState()))
        async with self.room if len(stale) > _FEW else nullcontext():
            last = await self._copy(writer, listing, stale)
            marks = SyncState() if self._overtaken else reached
            if last or gone or marks != writer.state.marks:
                await self._in_thread(lambda: writer.write(self._rows(last), gone, marks))
        self.progress.done = self.progress.total

    def _marks_after(self, listing: Listing, before: SyncState) -> SyncState:
        # A version that is a hash of the contents can come back, so it has to be that of these very rows.
        version = self.source.version if listing.stands_for(self.source.version) else ""
        if not (version or listing.token):
            return SyncState()
        return SyncState(version, listing.token, self._began if listing.whole else before.listed_at)

    async def _listing(self, marks: SyncState, missing: Sequence[Row]) -> Listing:
        """List what has changed, and the objects that are `missing`."""
        source = self.source
        if any(row.key != key_of(source.user, row.url) for row in missing):  # its URL was not kept
            return await source.account.changes(source.url, "")
        if is_current(marks, source.version):
            listing = Listing({}, whole=False, token=marks.token, version=marks.version)
        elif _is_recent(marks) and (early := await self.ahead(source, marks.token)):
            listing = early
        else:
            listing = await source.account.changes(source.url, marks.token, whole=not _is_recent(marks))
        if listing.whole:
            return listing
        self.found_edits = bool(listing.etags or listing.removed)
        again = {row.url: row.etag for row in missing if row.url not in listing.removed}
        return object_marks.added_to(listing, again)

    def _compare(
        self, writer: Writer, listing: Listing, missing: Sequence[Row]
    ) -> tuple[list[str], list[str]]:
        """Return the URLs to fetch, and the keys to remove.

        All that a list of changes names is fetched, because some servers use an ETag again.
        """
        user = self.source.user
        if not listing.whole:
            return list(listing.etags), [key_of(user, url) for url in listing.removed]
        listed = {key_of(user, url): url for url in listing.etags}
        held = writer.etags(None) | {row.key: "" for row in missing}
        self._not_found |= {url for key, url in listed.items() if held.get(key) == object_marks.NOT_FOUND}
        stale = [url for key, url in listed.items() if not object_marks.fits(held.get(key), listing, url)]
        return stale, list(held.keys() - listed.keys())

    async def _copy(self, writer: Writer, listing: Listing, stale: Sequence[str]) -> list[Resource]:
        """Store all batches but the last. That is returned, to go in with the removals and the new token.

        The server works on one batch while the one before is parsed and stored.
        """
        fetched, offset = list[Resource](), 0
        while urls := stale[offset : offset + _batch_after(fetched)]:
            async with task_group() as group:
                if fetched:
                    group.start_soon(self._in_thread, partial(self._store, writer, fetched))
                fetched = await self._fetch(listing, urls)
            offset += len(urls)
        return fetched

    async def _fetch(self, listing: Listing, urls: Sequence[str]) -> list[Resource]:
        """Fetch objects, each with the mark by which a later listing shows whether it has changed.

        One that the server lists but forbids, or twice does not find, is given up until it is listed again.
        In the user's own calendar a refusal is a fault that may pass, so each whole listing tries again.
        """
        source, found = self.source, list[Resource]()
        batch: dict[str, Resource | None] = {u: listing.objects[u] for u in urls if u in listing.objects}
        if rest := [url for url in urls if url not in batch]:
            batch |= await source.account.fetch_many(source.url, rest, cards=source.cards)
        for url, stored in batch.items():
            if isinstance(stored, Forbidden):
                for_today = object_marks.for_today(object_marks.of(listing, url))
                found.append(_GivenUp(url, object_marks.NOT_FOUND if source.owned else for_today, b""))
            elif stored is None and url in self._not_found:
                found.append(_GivenUp(url, object_marks.NOT_FOUND, b""))
            elif stored is None:
                self._vanished = self._overtaken = True
                found.append(Resource(url, object_marks.of(listing, url), b""))
            else:
                self._overtaken |= stored.etag not in ("", listing.etags[url])
                found.append(Resource(url, object_marks.of(listing, url, stored.etag), stored.data))
        return found

    def _rows(self, objects: Sequence[Resource]) -> list[Row]:
        source = self.source
        return [
            Row(key_of(source.user, each.url), each.etag) if isinstance(each, _GivenUp) else source.row(each)
            for each in objects
        ]

    def _store(self, writer: Writer, objects: Sequence[Resource]) -> None:
        """Store one batch, and clear the sync state.

        The rows no longer match the old version, and a server whose version is a hash may show it again.
        """
        writer.write(self._rows(objects), [], SyncState())
        self.progress.done += len(objects)

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await to_thread.run_sync(work, limiter=self.threads)
