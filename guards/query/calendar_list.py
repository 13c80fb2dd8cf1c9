"""Which calendars the user has, what they are called, and how far each may be used."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from guards.model.calendars import Calendar, CalendarRef, Collection, Identity, Rights
from guards.model.i18n import say, sentences
from guards.model.policy import Access, Limit, Preferences, bans, with_account, with_folder
from guards.model.results import Failed, NeedsClarification, Option, Question, QuestionReason, Source
from guards.model.text import brief, fold
from guards.query.access_limits import Known, Limits, strictest
from guards.query.busy_rules import with_busy_rules

Listed = Sequence[tuple[Identity, Collection]]


@dataclass(frozen=True)
class CalendarList:
    calendars: Sequence[Calendar]  # without the hidden ones
    concealed: frozenset[str]  # the addresses of hidden and busy-only calendars
    outages: Mapping[str, Failed]  # by account
    task_lists: Sequence[Calendar] = ()  # those that hold no events
    writes_stopped: Failed | None = None  # by a `read_only` entry that may be meant for any calendar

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


def _which(
    field: str, reason: QuestionReason, question: str, calendars: Sequence[Calendar]
) -> NeedsClarification:
    return NeedsClarification(Question(field, reason, question, [Option(c.name, c.name) for c in calendars]))


def places_in(listed: Listed) -> list[CalendarRef]:
    return [CalendarRef(collection.url, collection.name, collection.name, me) for me, collection in listed]


def calendar_list(
    listed: Listed,
    outages: Mapping[str, Failed],
    access: Access,
    preferences: Preferences | None = None,
    known: Mapping[str, Known] | None = None,
) -> CalendarList:
    """Apply the user's `access` and `preferences` to what the servers list.

    An entry that limits no calendar may be misspelt, or meant for one that was renamed before it was ever
    seen. So it withholds from every calendar what it would have withheld from that one.
    """
    limits = Limits(access, known or {})
    found = replace(arranged(listed, limits, preferences or Preferences()), outages=outages)
    stray = strictest(each for each in limits.stray(places_in(listed), outages) if access.unmatched(each))
    if stray is None or not listed:
        return found
    cause = _why_stopped(stray, access, outages)
    if not stray.conceals:
        # An account that has never answered may well have that calendar, and no text is given away.
        seen = {user for user, each in limits.known.items() if each.names} - {me.user for me, _ in listed}
        return found if len(outages) > len(seen) else replace(found, writes_stopped=cause)
    return CalendarList([], found.concealed, {me.account: cause for me, _ in listed} | dict(outages))


def _why_stopped(stray: Limit, access: Access, outages: Mapping[str, Failed]) -> Failed:
    if not outages:
        return Failed("not_configured", access.unmatched(stray) or "")
    account, outage = next(iter(outages.items()))
    why = say(  # the entry is not quoted, since it may well be the name of a hidden calendar
        "Until the account “{account}” answers, nobody can tell which calendar an entry of access.{key} is "
        "meant for. Run `calwarden doctor` to see how the other accounts can go on.",
        account=brief(account),
        key=stray.level,
    )
    return Failed(outage.reason, sentences(outage.result.message, why))


def arranged(listed: Listed, limits: Limits, preferences: Preferences) -> CalendarList:
    """The listed calendars, named apart and limited. Entries that limit none of them are passed over."""
    collections = {collection.url: collection for _, collection in listed}
    everything = places_in(listed)
    # A list of tasks does not lengthen the name of a calendar.
    for_events = [place for place in everything if "events" in collections[place.url].holds]
    places = _named_apart(for_events, limits)
    places += [p for p in _named_apart(everything, limits) if "events" not in collections[p.url].holds]
    concealed = limits.concealed | {place.url for place in places if limits.conceals(place)}
    shown = [_narrowed(place, collections[place.url], limits) for place in places if not limits.hides(place)]
    calendars = with_busy_rules(
        [each for each in shown if "events" in each.holds],
        preferences,
        busy_only=concealed,
        transparent={url for url, collection in collections.items() if collection.transparent},
    )
    task_lists = [replace(each, busy_rule="never") for each in shown if "events" not in each.holds]
    return CalendarList(calendars, concealed, {}, task_lists)


def _named_apart(places: Sequence[CalendarRef], limits: Limits) -> list[CalendarRef]:
    """Namesakes become `account/Name`, and then gain the last part of their address.

    A hidden calendar is no namesake, unless its own entry calls it by its address.
    """
    places = sorted({place.url: place for place in places}.values(), key=lambda p: (fold(p.name), p.url))
    entries = set(map(fold, limits.access.hidden))
    unseen = {p.url for p in places if limits.hides(p) and fold(with_folder(p)) not in entries}
    for longer in (with_account, with_folder):
        counts = Counter(fold(p.name) for p in places if p.url not in unseen)
        places = [replace(p, name=longer(p)) if counts[fold(p.name)] > 1 else p for p in places]
    return places


def _narrowed(place: CalendarRef, collection: Collection, limits: Limits) -> Calendar:
    rights = collection.rights
    level: Literal["write", "read", "busy"] = "write"
    if limits.conceals(place) or not rights.read:
        level = "busy"
    elif limits.on(place) or not (rights.create or rights.edit or rights.delete):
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
