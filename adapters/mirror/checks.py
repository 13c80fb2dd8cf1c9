"""Compares copies with whole listings after calls, since a collection can change while its version does not.

A restored backup does that, and so does a server's clock that steps back.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import anyio
from anyio.abc import TaskGroup
from anyio.lowlevel import RunVar

from adapters.mirror import files, store
from adapters.mirror.sync import Source, Sync

log = logging.getLogger(__name__)

EVERY_SECONDS = 45.0  # leaves the listing itself time to end within a minute of the call
LULL_SECONDS = 2.0  # without a call, which a check waits for if it can
_REST = 20  # times as long as a check took, from its start to the next of that copy
_LONGEST_REST = 900.0

_turns: RunVar[defaultdict[str, anyio.Lock]] = RunVar("turns")


class Checks:
    """Schedules one user's checks in the background. One check covers all the calls that came before it."""

    def __init__(self, background: TaskGroup, sync: Callable[[Source], Sync]) -> None:
        self._background = background
        self._sync = sync
        self._owed: dict[Path, tuple[Source, float]] = {}  # each with the time of the last call
        self._running: dict[Path, anyio.CancelScope] = {}
        self._rest_until: dict[Path, float] = {}
        self._lull_at = 0.0

    def owe(self, source: Source, called_at: float) -> None:
        """Schedule a full listing of the collection, unless some process makes one after `called_at`."""
        self._lull_at = anyio.current_time() + LULL_SECONDS
        self._owed[source.path] = source, called_at
        if source.path not in self._running:
            self._running[source.path] = anyio.CancelScope()
            self._background.start_soon(self._run, source.path)

    def close(self) -> None:
        """Cancel the checks that are waiting or under way."""
        for scope in self._running.values():
            scope.cancel()

    async def _run(self, path: Path) -> None:
        with self._running[path]:
            while listed_at := self._listed_before_a_call(path):
                await self._wait(path, listed_at)
                async with _turn_at(self._owed[path][0].url):
                    took = await self._try(path, listed_at)
                    await anyio.sleep(min(took, EVERY_SECONDS))  # the server has half its time to itself
        del self._running[path]

    def _listed_before_a_call(self, path: Path) -> float | None:
        """Return when the copy was last listed, if a call has come since and so a check is owed.

        A copy without a sync state is owed none, because every call lists it.
        """
        if path in self._owed and isinstance(state := store.state(path), store.State):
            _, called_at = self._owed[path]
            if state.marks.listed_at and not called_at <= state.marks.listed_at <= time.time():
                return state.marks.listed_at
        self._owed.pop(path, None)
        return None

    async def _wait(self, path: Path, listed_at: float) -> None:
        with anyio.move_on_after(EVERY_SECONDS):  # however the clock steps, and however many calls come
            await anyio.sleep(max(0, listed_at + EVERY_SECONDS - time.time()))
            while anyio.current_time() < self._lull_at:  # noqa: ASYNC110
                await anyio.sleep_until(self._lull_at)
        await anyio.sleep_until(self._rest_until.get(path, 0))

    async def _try(self, path: Path, listed_at: float) -> float:
        """Check the copy, unless it has gone or been listed meanwhile. Return the seconds that this took."""
        # Taking the lock would bring back a folder that was deleted.
        if isinstance(store.state(path), store.NoState):
            return 0
        began = anyio.current_time()
        try:
            async with files.lock(path, ".check"):
                state = store.state(path)
                if isinstance(state, store.NoState) or state.marks.listed_at != listed_at:
                    return 0
                source, _ = self._owed.pop(path)
                await self._sync(source).check(state)
        except Exception as error:  # it must not end the server, and only a further call has it tried again
            log.info("a check of the mirror failed: %s", type(error).__name__)
            self._owed.pop(path, None)
        took = anyio.current_time() - began
        self._rest_until[path] = began + min(max(_REST * took, EVERY_SECONDS), _LONGEST_REST)
        return took


def _turn_at(url: str) -> anyio.Lock:
    """Return the lock that lets this process check one collection of a server at a time, for all users."""
    if not _turns.get(None):
        _turns.set(defaultdict(anyio.Lock))
    return _turns.get()[urlsplit(url).netloc]
