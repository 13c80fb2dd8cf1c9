"""Which calendars the entries of `[access]` limit. An entry stays on every calendar that it has named."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from guards.model.calendars import CalendarRef
from guards.model.policy import LEVELS, Access, Level, Limit, Origin, bans
from guards.model.text import fold


def name_digest(name: str) -> str:
    """Stands for a name or an entry in the ledger, which keeps no text of a hidden calendar."""
    return hashlib.sha256(fold(name).encode(errors="replace")).hexdigest()[:32]


@dataclass(frozen=True, order=True)
class Binding:
    """Records that an entry once named the calendar at `url`. It counts only for a reader with that entry."""

    origin: Origin
    entry: str  # its digest
    url: str


@dataclass(frozen=True)
class Known:
    """What the ledger remembers of one user's calendars."""

    bindings: frozenset[Binding] = frozenset()
    names: frozenset[str] = frozenset()  # their digests, as the server last listed them

    def urls(self, limit: Limit) -> set[str]:
        entry = name_digest(limit.entry)
        return {each.url for each in self.bindings if (each.origin, each.entry) == (limit.origin, entry)}

    def after_listing(self, places: Sequence[CalendarRef], access: Access) -> "Known":
        """With the user's present calendars. No binding is dropped: another process may have its entry."""
        fresh = {
            Binding(limit.origin, name_digest(limit.entry), place.url)
            for limit in access.limits()
            for place in places
            if bans([limit.entry], place)
        }
        return Known(self.bindings | fresh, frozenset(name_digest(place.server_name) for place in places))

    def after_choosing(self, places: Sequence[CalendarRef], own: Access) -> "Known":
        """With a person's new settings, which give each of `places` its level by its present name.

        A binding goes only where it would hold a calendar tighter than they chose. The others stay for the
        requests that began under the former settings.
        """
        by_name = Limits(own)
        loosened = {
            Binding("settings", name_digest(limit.entry), place.url)
            for limit in own.limits()
            for place in places
            if not by_name.reaches(limit.level, place)
        }
        return Known(self.bindings - loosened, self.names)


@dataclass(frozen=True)
class Limits:
    """One reader's `access`, with what is `known` of each user's calendars."""

    access: Access
    known: Mapping[str, Known] = field(default_factory=dict)

    @cached_property
    def _urls(self) -> dict[Limit, set[str]]:
        return {
            limit: {url for known in self.known.values() for url in known.urls(limit)}
            for limit in self.access.limits()
        }

    def on(self, place: CalendarRef) -> list[Limit]:
        """The entries that limit a calendar, by its name or by its URL."""
        return [
            limit for limit, urls in self._urls.items() if place.url in urls or bans([limit.entry], place)
        ]

    def reaches(self, level: Level, place: CalendarRef) -> bool:
        """Whether a calendar is limited at least as far as `level`."""
        return any(LEVELS.index(limit.level) >= LEVELS.index(level) for limit in self.on(place))

    def hides(self, place: CalendarRef) -> bool:
        return self.reaches("hidden", place)

    def conceals(self, place: CalendarRef) -> bool:
        return self.reaches("busy_only", place)

    @property
    def concealed(self) -> frozenset[str]:
        """The URLs that `hidden` and `busy_only` are bound to, whether or not they are listed now."""
        return frozenset(url for limit, urls in self._urls.items() if limit.conceals for url in urls)

    def stray(self, places: Sequence[CalendarRef], down: Collection[str]) -> list[Limit]:
        """The entries that limit none of `places`, and are not known to be meant for an account that is down.

        `down` holds the names of accounts.
        """
        matched = {limit for place in places for limit in self.on(place)}
        users = {place.me.user for place in places}
        absent = [known for user, known in self.known.items() if down and user not in users]
        prefixes = tuple(fold(f"{account}/") for account in down)

        def is_elsewhere(limit: Limit) -> bool:
            return fold(limit.entry).startswith(prefixes) or any(
                known.urls(limit) or name_digest(limit.entry) in known.names for known in absent
            )

        return [limit for limit in self._urls if limit not in matched and not is_elsewhere(limit)]


def strictest(limits: Iterable[Limit]) -> Limit | None:
    return max(limits, key=lambda limit: LEVELS.index(limit.level), default=None)
