"""The mirror's folder: which copies it holds, and the syncs that are under way."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Literal

import anyio
from anyio.abc import TaskGroup

from adapters.account.protocol import Account
from adapters.mirror import files, store
from adapters.mirror.changes_ahead import ChangesAhead
from adapters.mirror.checks import Checks
from adapters.mirror.fingerprint import cache_fingerprint
from adapters.mirror.index import Index
from adapters.mirror.rows import card_row, event_row
from adapters.mirror.sync import Progress, Source, Sync, is_current
from guards.model.calendars import Calendar, Collection

RETRY_SECONDS = 60  # between requests for an object that the server does not hand over
_ATTEMPTS = 3


class _Next(Enum):
    """What a call has to do that has no up-to-date copy yet."""

    SYNC = auto()  # wait for a sync
    RETRY = auto()  # the sync that it waited for may be outdated, so look again


@dataclass
class _Job:
    """A sync that runs in the background, for every call that waits for it."""

    sync: Sync
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    ended: anyio.Event = field(default_factory=anyio.Event)
    outcome: Index | Exception = field(default_factory=store.Lost)


class Mirror:
    """Keeps one SQLite copy of each collection, and syncs it before it is read.

    A file's name is a hash of all that its rows depend on, so a reader finds only what suits its policy.
    """

    def __init__(self, folder: Path, background: TaskGroup) -> None:
        self._folder = folder.resolve() / files.FOLDER
        self._background = background
        self._threads = anyio.CapacityLimiter(1)  # parsing holds the interpreter's lock anyway
        self._room = defaultdict[str, anyio.Semaphore](lambda: anyio.Semaphore(3))  # by account
        self._jobs: dict[Path, _Job] = {}
        self._retry_after: dict[Path, float] = {}
        self._stalled_at: dict[Path, int] = {}  # the objects that a sync had copied by then
        self._kept: dict[tuple[str, str], set[Path]] = {}
        self._checks = Checks(background, self._sync)
        self.changes_ahead = ChangesAhead(background)

    def calendar(self, account: Account, calendar: Calendar) -> Source:
        """Describe the copy of a calendar, for `current`."""
        path, row = self._calendar_path(calendar), partial(event_row, calendar)
        return Source(
            account, calendar.me.user, calendar.url, calendar.version, path, row, owned=calendar.owned
        )

    def address_book(self, account: Account, book: Collection) -> Source:
        """Describe the copy of an address book, for `current`."""
        user = account.me.user
        path = self._path(user, "cards", book.url)
        return Source(account, user, book.url, book.version, path, partial(card_row, user), cards=True)

    def keep_calendars(self, user: str, calendars: Sequence[Calendar]) -> None:
        """Drop what is held of calendars that are gone or hidden, and the text of busy-only ones."""
        self._keep(user, "events", {self._calendar_path(c) for c in calendars if c.rights.read})
        with suppress(OSError):
            os.utime(files.folder_of(self._folder, user))  # for remove_unused

    def keep_address_books(self, user: str, books: Sequence[Source]) -> None:
        """Drop the copies of the user's other address books."""
        self._keep(user, "cards", {book.path for book in books})

    async def current(self, source: Source) -> Index:
        """Return the copy, at least as new as `source`. If the caller stops waiting, the sync goes on."""
        called_at = time.time()
        index = await self.caught_up(source)
        self._checks.owe(source, called_at)
        return index

    def as_stored(self, source: Source) -> Index | None:
        """Return the copy without a sync. It may be outdated or incomplete, so no answer may rest on it."""
        state = store.state(source.path)
        return Index(source.path, state.file_id) if isinstance(state, store.State) else None

    def progress(self, source: Source) -> Progress | None:
        """Return how far the sync of `source` has come, if one is under way."""
        return job.sync.progress if (job := self._jobs.get(source.path)) else None

    def copied(self, source: Source) -> int:
        """Return how many objects the sync of `source` has copied, which is none unless one is under way."""
        return (self.progress(source) or Progress()).done

    def note_stalled(self, source: Source) -> None:
        """Note that the sync of `source` is getting no further. That holds until one does, or succeeds."""
        self._stalled_at[source.path] = self.copied(source)

    def is_stalled(self, source: Source) -> bool:
        return self.copied(source) <= self._stalled_at.get(source.path, -1)

    def close(self) -> None:
        """Cancel the syncs and checks that are under way."""
        self._checks.close()
        for job in self._jobs.values():
            job.scope.cancel()

    async def caught_up(self, source: Source) -> Index:
        """Sync the copy as `current` does, but for no call, so that no check is owed."""
        earlier, losses = self._jobs.get(source.path), 0
        while (stored := self._stored(source)) is _Next.SYNC:
            outcome = await self._await_sync(source, earlier)
            if isinstance(outcome, Index):
                return outcome
            if outcome is not _Next.RETRY:
                losses += 1
                if not isinstance(outcome, store.Lost) or losses == _ATTEMPTS:
                    raise outcome
        return stored

    def _stored(self, source: Source) -> Index | Literal[_Next.SYNC]:
        """Return the copy as it is, if that is up to date."""
        state = store.state(source.path)
        if isinstance(state, store.NoState) or not is_current(state.marks, source.version):
            return _Next.SYNC
        if state.lacks_objects and self._may_retry(source):
            return _Next.SYNC
        return Index(source.path, state.file_id)

    async def _await_sync(
        self, source: Source, earlier: _Job | None
    ) -> Index | Exception | Literal[_Next.RETRY]:
        """Join or start a sync, and return its outcome. `earlier` was under way before this call began."""
        job = self._jobs.get(source.path) or self._start(source)
        await job.ended.wait()
        if job.scope.cancel_called:
            raise store.Lost
        if job is earlier or job.sync.source.version != source.version:
            return _Next.RETRY  # it may have asked the server before the last edit
        return job.outcome

    def _may_retry(self, source: Source) -> bool:
        return time.monotonic() >= self._retry_after.get(source.path, 0)

    def _sync(self, source: Source) -> Sync:
        room = self._room[source.user]
        return Sync(source, self._threads, room, self._may_retry(source), self.changes_ahead.take)

    def _start(self, source: Source) -> _Job:
        job = self._jobs[source.path] = _Job(self._sync(source))
        self._background.start_soon(self._run, job)
        return job

    async def _run(self, job: _Job) -> None:
        path = job.sync.source.path
        try:
            with job.scope:
                for folder in (self._folder.parent, self._folder, path.parent):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                # Another process that needs the same sync waits for this one, and finds it done.
                async with files.lock(path, ".lock"):
                    job.outcome = Index(path, await job.sync.run())
                self._stalled_at.pop(path, None)
                if job.sync.found_edits:
                    self.changes_ahead.note_edit(job.sync.source)
                if job.sync.retried:
                    self._retry_after[path] = time.monotonic() + RETRY_SECONDS
        except Exception as error:  # it is the waiting calls' to report, and must not end the server
            job.outcome = error
        finally:
            del self._jobs[path]
            job.ended.set()

    def _calendar_path(self, calendar: Calendar) -> Path:
        shown = "busy" if calendar.access == "busy" else "own" if calendar.owned else "shared"
        return self._path(calendar.me.user, "events", calendar.url, shown, *calendar.me.addresses)

    def _path(self, user: str, kind: files.Kind, *parts: str) -> Path:
        return files.copy_path(files.folder_of(self._folder, user), kind, cache_fingerprint(), *parts)

    def _keep(self, user: str, kind: files.Kind, wanted: set[Path]) -> None:
        """Remove the user's copies of this kind that are not `wanted`.

        It acts only when `wanted` changes, or processes with different policies would undo each other.
        """
        if self._kept.get((user, kind)) == wanted:
            return
        stems = {path.stem for path in wanted}
        for file in files.ours_in(files.folder_of(self._folder, user)):
            if file.name.startswith(kind) and file.stem not in stems:
                if job := self._jobs.get(file.with_suffix(".sqlite3")):
                    job.scope.cancel()
                files.remove(file)
        self._kept[user, kind] = wanted
