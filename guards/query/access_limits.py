"""Works out which calendars each `[access]` entry limits. An entry follows a calendar that is renamed."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from guards.model.calendars import CalendarRef
from guards.model.policy import LEVELS, Access, Level, Limit, Origin, bans
from guards.model.text import fold


def name_digest(name: str) -> str:
    """Hash a calendar's name or an entry for the ledger, which must keep no text of a hidden calendar."""
    return hashlib.sha256(fold(name).encode(errors="replace")).hexdigest()[:32]


@dataclass(frozen=True, order=True)
class Binding:
    """Records that an entry once matched the calendar at `url`. It applies only while the policy has it."""

    origin: Origin
    entry: str  # its `name_digest`
    url: str


@dataclass(frozen=True)
class Known:
    """What the ledger remembers of one user's calendars."""

    bindings: frozenset[Binding] = frozenset()
    names: frozenset[str] = frozenset()  # the `name_digest` of each calendar that the server last listed

    def urls(self, limit: Limit) -> set[str]:
        """Return the URLs of the calendars that an entry has ever matched."""
        entry = name_digest(limit.entry)
        return {each.url for each in self.bindings if (each.origin, each.entry) == (limit.origin, entry)}

    def after_listing(self, places: Sequence[CalendarRef], access: Access) -> "Known":
        """Return this with the names and bindings of the calendars that the server lists now.

        No binding is dropped, since another process may still have its entry.
        """
        fresh = {
            Binding(limit.origin, name_digest(limit.entry), calendar.url)
            for limit in access.limits()
            for calendar in places
            if bans([limit.entry], calendar)
        }
        return Known(
            self.bindings | fresh, frozenset(name_digest(calendar.server_name) for calendar in places)
        )

    def after_choosing(self, places: Sequence[CalendarRef], own: Access) -> "Known":
        """Return this without the bindings that would limit a calendar more than the new settings `own` do.

        The settings give each calendar its level by its present name. The other bindings stay, for requests
        that began under the former settings.
        """
        by_name = Limits(own)
        loosened = {
            Binding("settings", name_digest(limit.entry), calendar.url)
            for limit in own.limits()
            for calendar in places
            if not by_name.reaches(limit.level, calendar)
        }
        return Known(self.bindings - loosened, self.names)


@dataclass(frozen=True)
class Limits:
    """Applies one policy's `access` to calendars, by their names and by the `known` bindings of each user."""

    access: Access
    known: Mapping[str, Known] = field(default_factory=dict)

    @cached_property
    def _urls(self) -> dict[Limit, set[str]]:
        return {
            limit: {url for known in self.known.values() for url in known.urls(limit)}
            for limit in self.access.limits()
        }

    def on(self, calendar: CalendarRef) -> list[Limit]:
        """Return the entries that limit a calendar, by its name or by its URL."""
        return [
            limit
            for limit, urls in self._urls.items()
            if calendar.url in urls or bans([limit.entry], calendar)
        ]

    def reaches(self, level: Level, calendar: CalendarRef) -> bool:
        """Whether a calendar is limited at least as far as `level`."""
        return any(LEVELS.index(limit.level) >= LEVELS.index(level) for limit in self.on(calendar))

    def hides(self, calendar: CalendarRef) -> bool:
        return self.reaches("hidden", calendar)

    def conceals(self, calendar: CalendarRef) -> bool:
        """Whether a calendar is busy-only or hidden."""
        return self.reaches("busy_only", calendar)

    @property
    def concealed(self) -> frozenset[str]:
        """The URLs that `hidden` and `busy_only` are bound to, whether or not they are listed now."""
        return frozenset(url for limit, urls in self._urls.items() if limit.conceals for url in urls)

    def stray(self, calendars: Sequence[CalendarRef], down: Collection[str]) -> list[Limit]:
        """Return the entries that match none of `calendars`.

        `down` names the accounts that did not answer. An entry that is known to be theirs is left out.
        """
        matched = {limit for calendar in calendars for limit in self.on(calendar)}
        users = {calendar.me.user for calendar in calendars}
        absent = [known for user, known in self.known.items() if down and user not in users]
        prefixes = tuple(fold(f"{account}/") for account in down)

        def is_elsewhere(limit: Limit) -> bool:
            return fold(limit.entry).startswith(prefixes) or any(
                known.urls(limit) or name_digest(limit.entry) in known.names for known in absent
            )

        return [limit for limit in self._urls if limit not in matched and not is_elsewhere(limit)]


def strictest(limits: Iterable[Limit]) -> Limit | None:
    return max(limits, key=lambda limit: LEVELS.index(limit.level), default=None)
