"""Times as people write them, in English and Chinese. What has one reading resolves; the rest is asked."""

from guards.times.draft import Timing, how_long
from guards.times.ranges import check_range, read_match, read_range
from guards.times.timing import read_timing
from guards.times.wording import describe, iso
from guards.times.zones import read_zone

__all__ = [
    "Timing",
    "check_range",
    "describe",
    "how_long",
    "iso",
    "read_match",
    "read_range",
    "read_timing",
    "read_zone",
]
