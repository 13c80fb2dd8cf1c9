"""Waits for syncs up to a deadline, and reports their progress meanwhile."""

from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from typing import TypeVar

import anyio

from adapters.mirror.mirror import Mirror
from adapters.mirror.sync import Progress, Source
from adapters.tasks import task_group
from guards.model.i18n import say, sentences
from guards.model.results import Failed

T = TypeVar("T")

Listener = Callable[[float, float | None, str | None], Awaitable[None]]  # done, total, message

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)

_EVERY_SECONDS = 0.2


class Watch:
    """Follows the syncs that one call waits for. They run in the background, and outlast the call."""

    def __init__(self, mirror: Mirror, sources: Sequence[Source]) -> None:
        self._mirror = mirror
        self._sources = sources
        self._seen: dict[str, Progress] = {}
        self._has_told = False

    async def wait_for(self, work: Callable[[], Awaitable[T]], seconds: float) -> T:
        """Return the result of `work`, reporting progress to the `listener`. Raises after `seconds`."""
        results: list[T] = []
        async with task_group() as group:
            group.cancel_scope.deadline = anyio.current_time() + seconds
            group.start_soon(self._keep_telling)
            results.append(await work())
            group.cancel_scope.cancel()
        if not results:
            raise still_syncing(self._count())
        if self._has_told:
            await self._tell()
        return results[0]

    async def _keep_telling(self) -> None:
        while True:
            await anyio.sleep(_EVERY_SECONDS)
            await self._tell()

    async def _tell(self) -> None:
        so_far, tell = self._count(), listener.get()
        if tell:
            self._has_told = True
            await tell(so_far.done, so_far.total or None, say("Reading the calendar."))

    def _count(self) -> Progress:
        for source in self._sources:
            if (progress := self._mirror.progress(source)) and progress.total:
                self._seen[source.url] = progress
        seen = self._seen.values()
        return Progress(sum(each.done for each in seen), sum(each.total for each in seen))


def still_syncing(so_far: Progress | None = None) -> Failed:
    """Return the failure of a call that has stopped waiting for a sync."""
    message = say("The calendar is still being read from its server, and that goes on. Try again shortly.")
    if so_far and so_far.total:
        message = sentences(
            message, say("So far: {done} of {total} objects.", done=so_far.done, total=so_far.total)
        )
    return Failed("syncing", message)
