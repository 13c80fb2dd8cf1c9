"""What a connection has found out about its server."""

import math
from dataclasses import dataclass, field

from guards.model.calendars import PassedOver


@dataclass
class Learnt:
    """Kept for as long as the process runs."""

    address_book_homes: tuple[str, ...] | None = None
    passed_over: list[PassedOver] = field(default_factory=list)  # by the last listing of the calendars
    without_sync: set[str] = field(default_factory=set)  # the collections whose sync report is of no use
    without_multiget: set[str] = field(default_factory=set)  # those whose objects come only by GET
    refuses_versions: bool = False  # a PROPFIND fails if it asks for the sync token or the ctag
    quickest_reply: float = math.inf  # seconds
