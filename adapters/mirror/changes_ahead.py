"""Asks a distant server for one calendar's changes while the calendars are still being listed.

That spares a round trip if the calendar has changed, and wastes a small request if not. So it is done only
for the calendar that was edited last, and only for a while.
"""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup

from adapters.account.protocol import Listing
from adapters.mirror import store
from adapters.mirror.sync import Source

log = logging.getLogger(__name__)

EXPECTED_SECONDS = 600.0  # after an edit, for which more are expected
QUIET_SECONDS = 1.0  # after a listing, in which an edit is unlikely
PATIENCE_SECONDS = 2.0


@dataclass
class _Request:
    path: Path
    since: str = ""  # the copy's sync token
    listing: Listing | None = None
    ended: anyio.Event = field(default_factory=anyio.Event)


class ChangesAhead:
    """One user's early requests for changes. No call waits for one unless its calendar has changed."""

    def __init__(self, background: TaskGroup) -> None:
        self._background = background
        self._edited: Source | None = None
        self._expected_until = self._quiet_until = 0.0
        self._latest: _Request | None = None

    def note_edit(self, source: Source) -> None:
        """Note that a sync has found a change. Servers with `versions_by_time` work hard for each report."""
        if source.account.is_distant and not (source.cards or source.account.profile.versions_by_time):
            self._edited, self._expected_until = source, anyio.current_time() + EXPECTED_SECONDS

    def ask(self) -> None:
        """Send the request in the background as a listing begins, if an edit is expected."""
        now, is_under_way = anyio.current_time(), self._latest and not self._latest.ended.is_set()
        if self._edited and self._quiet_until <= now < self._expected_until and not is_under_way:
            self._latest = _Request(self._edited.path)
            self._background.start_soon(self._run, self._edited, self._latest)
        self._quiet_until = now + QUIET_SECONDS

    async def take(self, source: Source, since: str) -> Listing | None:
        """Return the changes from the token `since` up to the very version of `source`, if they have come."""
        if not (source.version and (request := self._latest) and request.path == source.path):
            return None
        await request.ended.wait()
        listing = request.listing
        return listing if listing and request.since == since and listing.names(source.version) else None

    async def _run(self, source: Source, request: _Request) -> None:
        try:
            with anyio.fail_after(PATIENCE_SECONDS):
                state = await to_thread.run_sync(store.state, source.path)
                if isinstance(state, store.State) and state.marks.token:
                    request.since = state.marks.token
                    listing = await source.account.changes(source.url, request.since)
                    request.listing = None if listing.whole else listing
        except Exception as error:  # it must not end the server, and a sync reports a fault that lasts
            log.debug("no changes came ahead: %s", type(error).__name__)
        finally:
            if request.listing is None:
                self._edited = None
            request.ended.set()
