"""The limit on each user's requests. Each replica counts for itself, so a refusal costs no write."""

import math
from collections.abc import Hashable
from time import monotonic

from guards.model.i18n import say
from guards.model.results import Blocked

_MINUTE = 60.0


class RateLimited(Blocked):
    def __init__(self, per_minute: int, seconds: int) -> None:
        message = say(
            "This account has made more than {count} requests a minute, so this one was not carried out. "
            "Wait {seconds} s, and go on more slowly.",
            count=per_minute,
            seconds=seconds,
        )
        super().__init__("rate_limited", message)
        self.result.data["retry_after_seconds"] = seconds


class RateLimiter:
    """A token bucket: a minute's requests may come at once, and are earned back evenly."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._paid_until: dict[Hashable, float] = {}

    def admit(self, who: Hashable) -> None:
        """Count a request, or raise `RateLimited`."""
        now, cost = monotonic(), _MINUTE / self._per_minute
        owed = max(self._paid_until.get(who, now) - now, 0)
        if (wait := owed - (_MINUTE - cost)) > 0:
            raise RateLimited(self._per_minute, math.ceil(wait))
        self._paid_until[who] = now + owed + cost
