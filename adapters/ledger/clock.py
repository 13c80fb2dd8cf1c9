"""The time by which leases and expiries are judged. Replicas' clocks may differ, so it is the database's."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

_ahead = timedelta()  # of this machine; a process has one database server at most


def now() -> datetime:
    return datetime.now(UTC) + _ahead


def follow(ask: Callable[[], datetime]) -> None:
    """Correct the clock by no more than the answer proves, so that a slow answer moves nothing."""
    global _ahead
    before, told, after = datetime.now(UTC), ask(), datetime.now(UTC)
    _ahead = min(max(_ahead, told - after), told - before)
