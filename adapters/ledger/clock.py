"""The clock for leases and expiries. It follows the database's, since replicas' clocks may differ."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

_ahead = timedelta()  # the database's lead on this machine; a process has at most one database


def now() -> datetime:
    return datetime.now(UTC) + _ahead


def follow(ask: Callable[[], datetime]) -> None:
    """Adjust `now` to the database's time, which `ask` fetches.

    The offset moves only as far as the answer proves it wrong, so a slow answer changes nothing.
    """
    global _ahead
    before, told, after = datetime.now(UTC), ask(), datetime.now(UTC)
    _ahead = min(max(_ahead, told - after), told - before)
