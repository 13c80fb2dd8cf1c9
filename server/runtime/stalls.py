"""Remembers which side requests have just hung, so that later calls hardly wait for them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

import anyio

PATIENCE_WITH_STALLED = 1.0  # seconds
_REMEMBERED_SECONDS = 300.0  # after which it gets a full wait again, since it may only be slow

Subject = Literal["address_books", "busy_times"]


class Stalls:
    """One user's requests that an answer can do without, by account."""

    def __init__(self) -> None:
        self._until: dict[tuple[str, Subject], float] = {}
        self._reached: dict[tuple[str, Subject], int] = {}  # the progress when time last ran out

    @contextmanager
    def waiting(
        self, user: str, subject: Subject, seconds: float, progress: Callable[[], int] = lambda: 0
    ) -> Iterator[None]:
        """Leave the block after `seconds`, or sooner if it has lately run out of time without `progress`."""
        key = user, subject
        is_stalled = anyio.current_time() < self._until.get(key, 0)
        with anyio.move_on_after(min(seconds, PATIENCE_WITH_STALLED) if is_stalled else seconds) as scope:
            yield
        before, self._reached[key] = self._reached.get(key, 0), progress()
        if not scope.cancelled_caught or self._reached[key] > before:
            self._until.pop(key, None)
        elif not is_stalled:
            self._until[key] = anyio.current_time() + _REMEMBERED_SECONDS
