"""Which calendars the user has, what they are called, and how far each may be used."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from guards.busy_rules import with_busy_rules
from guards.calendars import Calendar, Collection, Identity, Place, Rights
from guards.language import say
from guards.policy import Access, Preferences, bans
from guards.results import Failed, Option, Question, QuestionReason, Source, Unclear
from guards.text import brief, fold


@dataclass(frozen=True)
class Directory:
    calendars: Sequence[Calendar]  # without the hidden ones
    concealed: frozenset[str]  # the addresses of hidden and busy-only calendars
    outages: Mapping[str, Failed]  # by account
    task_lists: Sequence[Calendar] = ()  # those that hold no events

    def at(self, url: str) -> Calendar | None:
        return next((calendar for calendar in self.calendars if calendar.url == url), None)

    def knows(self, name: str) -> bool:
        return any(bans([name], calendar) for calendar in self.calendars)

    def named(self, name: str, field: str, *, writing: bool = False) -> Calendar:
        found = [c for c in self.calendars if fold(c.name) == fold(name)]
        found = found or [c for c in self.calendars if bans([name], c)]
        if len(found) == 1:
            return found[0]
        if found:
            raise _which(field, "ambiguous", say("Which calendar “{name}”?", name=brief(name)), found)
        if any(bans([name], each) for each in self.task_lists):
            question = say("“{name}” holds only tasks. Which calendar?", name=brief(name))
        elif self.outages:
            raise next(iter(self.outages.values()))
        else:
            question = say("There is no calendar called “{name}”. Which one?", name=brief(name))
        raise _which(field, "not_found", question, self._writable() if writing else self.calendars)

    def for_new_event(self, asked: str | None, preferred: str | None) -> tuple[Calendar, Source]:
        if asked:
            return self.named(asked, "calendar", writing=True), "request"
        if preferred and self.knows(preferred):
            return self.named(preferred, "calendar", writing=True), "preference"
        if preferred and self.outages:
            raise next(iter(self.outages.values()))
        choices = self._writable()
        if not choices:
            raise Failed("not_configured", say("This account has no calendar for events. Create one first."))
        if preferred:  # not named, since it may be a hidden one
            question = say("The calendar in your preferences is not available. Which calendar?")
            raise _which("calendar", "not_found", question, choices)
        if len(choices) == 1 and choices[0].owned and not self.outages:
            return choices[0], "context"
        raise _which("calendar", "missing", say("Which calendar?"), choices)

    def _writable(self) -> Sequence[Calendar]:
        """Where nothing can be written, any calendar will do for a preview."""
        return [c for c in self.calendars if c.rights.create] or self.calendars


def _which(field: str, reason: QuestionReason, question: str, calendars: Sequence[Calendar]) -> Unclear:
    return Unclear(Question(field, reason, question, [Option(c.name, c.name) for c in calendars]))


def directory(
    listed: Sequence[tuple[Identity, Collection]],
    outages: Mapping[str, Failed],
    access: Access,
    preferences: Preferences | None = None,
) -> Directory:
    """Apply the user's `access` and `preferences` to what the servers list."""
    collections = {collection.url: collection for _, collection in listed}
    everything = [Place(c.url, c.name, c.name, me) for me, c in listed]
    # A list of tasks does not lengthen the name of a calendar.
    for_events = [place for place in everything if "events" in collections[place.url].holds]
    places = _named_apart(for_events, access)
    places += [p for p in _named_apart(everything, access) if "events" not in collections[p.url].holds]
    if unmatched := _unmatched_ban(places, outages, access):
        # A ban that matches nothing may be meant for a calendar that was renamed, so nothing is shown.
        cause = next(iter(outages.values()), unmatched)
        return Directory([], frozenset(), {"": cause})
    shown = [_narrowed(p, collections[p.url], access) for p in places if not bans(access.hidden, p)]
    calendars = with_busy_rules(
        [each for each in shown if "events" in each.holds],
        preferences or Preferences(),
        busy_only={p.url for p in places if bans(access.busy_only, p)},
        transparent={url for url, collection in collections.items() if collection.transparent},
    )
    task_lists = [replace(each, busy_rule="never") for each in shown if "events" not in each.holds]
    return Directory(calendars, frozenset(p.url for p in places if access.conceals(p)), outages, task_lists)


def _named_apart(places: Sequence[Place], access: Access) -> list[Place]:
    """Namesakes become `account/Name`, and then gain the last part of their address."""
    places = sorted({place.url: place for place in places}.values(), key=lambda p: (fold(p.name), p.url))
    for longer in ("{account}/{name}", "{account}/{name} ({folder})"):
        counts = Counter(fold(p.name) for p in places if not bans(access.hidden, p))
        places = [_renamed(p, longer) if counts[fold(p.name)] > 1 else p for p in places]
    return places


def _renamed(place: Place, pattern: str) -> Place:
    folder = "/".join(place.url.split("/")[-3:-1])
    return replace(
        place, name=pattern.format(account=place.me.account, name=place.server_name, folder=folder)
    )


def _unmatched_ban(places: Sequence[Place], outages: Mapping[str, Failed], access: Access) -> Failed | None:
    """An entry that names an account which is down cannot be meant for any calendar in sight."""
    down = tuple(fold(f"{account}/") for account in outages)
    for key in ("read_only", "busy_only", "hidden"):
        for entry in getattr(access, key):
            is_matched = fold(entry).startswith(down) or any(bans([entry], place) for place in places)
            if not is_matched and (message := access.unmatched(key, entry)):
                return Failed("not_configured", message)
    return None


def _narrowed(place: Place, collection: Collection, access: Access) -> Calendar:
    rights = collection.rights
    level: Literal["write", "read", "busy"] = "write"
    if bans(access.busy_only, place) or not rights.read:
        level = "busy"
    elif bans(access.read_only, place) or not (rights.create or rights.edit or rights.delete):
        level = "read"
    if level != "write":
        rights = Rights(read=rights.read, create=False, edit=False, delete=False)
    return Calendar(
        **vars(place),
        access=level,
        rights=rights,
        owned=collection.owned,
        version=collection.version,
        holds=collection.holds,
        owner=collection.owner,
    )
