"""The times of day at which an hourly, minutely or secondly rule fires (RFC 5545, 3.3.10)."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import gcd, prod

_UNITS = (3600, 60, 1)
_SIZES = (24, 60, 60)


@dataclass(frozen=True)
class Timetable:
    """A sub-daily rule's BY parts for the time of day. All times are in seconds.

    A part for the period's unit or a larger one filters the periods. A smaller one expands each period.
    """

    period: int
    interval: int
    parts: tuple[tuple[int, ...], ...]  # BYHOUR, BYMINUTE and BYSECOND, each empty where it is not given
    positions: tuple[int, ...]  # BYSETPOS

    @property
    def step(self) -> int:
        return self.period * self.interval

    @property
    def size(self) -> int:
        """The number of times that must be listed to evaluate it, as a measure of its cost."""
        return prod(map(len, _choices(self, 0)))

    @property
    def most_a_day(self) -> int:
        return max(map(len, _by_phase(self).values())) * len(self.offsets(0))

    def is_reached_from(self, start: int) -> bool:
        """Return whether stepping from the time of day `start` ever lands on a selected period."""
        return any((phase - start) % gcd(self.step, 86400) == 0 for phase in _by_phase(self))

    def periods(self, phase: int) -> list[int]:
        """Return the starts of the selected periods, on a day whose first step is `phase` after midnight."""
        return _by_phase(self).get(phase, [])

    def offsets(self, start: int) -> list[int]:
        """Return the instances' offsets within one period, for a series with the time of day `start`."""
        offsets = _sums(_choices(self, start)[_UNITS.index(self.period) + 1 :])
        chosen = {offsets[n - (n > 0)] for n in self.positions if abs(n) <= len(offsets)}
        return sorted(chosen) if self.positions else offsets


def _choices(table: Timetable, start: int) -> list[list[int]]:
    """Return the selected hours, minutes and seconds, as three lists of seconds."""
    return [
        [n * unit for n in part or (range(size) if unit >= table.period else [start // unit % size])]
        for part, unit, size in zip(table.parts, _UNITS, _SIZES, strict=True)
    ]


def _sums(choices: list[list[int]]) -> list[int]:
    return list(map(sum, product(*choices)))


@lru_cache(maxsize=4)
def _by_phase(table: Timetable) -> dict[int, list[int]]:
    """Group the starts of the selected periods by their remainder modulo the rule's step."""
    periods = defaultdict(list)
    for second in _sums(_choices(table, 0)[: _UNITS.index(table.period) + 1]):
        periods[second % table.step].append(second)
    return periods
