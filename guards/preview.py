"""What a step does, read from its bytes. Every channel and every result shows these changes."""

from dataclasses import dataclass
from datetime import tzinfo

from guards import ical
from guards.agenda import Entry, Event, is_guest_copy, others
from guards.calendars import Calendar, Place, Rights
from guards.events import Details, Person, Scope
from guards.language import say
from guards.plan import Revision, Step
from guards.policy import Action
from guards.results import Source


@dataclass(frozen=True)
class Series:
    scope: Scope
    reach: ical.Reach


@dataclass(frozen=True)
class Change:
    action: Action
    calendar: Place
    before: Event | None
    after: Event | None
    series: Series | None
    people: list[Person]
    invited: list[Person]  # those who are sent the event for the first time
    notifies: list[Person]
    notes: list[str]
    sources: dict[str, Source]


def changes_in(step: Step, zone: tzinfo) -> list[Change]:
    return [_change(step, revision, zone) for revision in step.revisions]


def _change(step: Step, revision: Revision, zone: tzinfo) -> Change:
    old = _entry(revision.before, step.moves_from or step.calendar, step.url)
    new = _entry(revision.after, step.final_place, step.final_url)
    if revision.remainder:
        before, after = _first(old, zone), _first(new, zone)
    else:
        before, after = _event(old, revision.key_before, zone), _event(new, revision.key_after, zone)
    wide = revision.scope in ("following", "all")
    were, are = _guests(before, wide), _guests(after, wide)
    people = list((were | are).values())
    told = _told(step, revision, before, after, people)
    notifies = [person for person in told if step.calendar.me.schedules and person.scheduled]
    shown = after or before
    had_it = _guests(before, False) if step.before or step.moves_from else {}
    return Change(
        action=_action(revision, before, after),
        calendar=step.final_place,
        before=before,
        after=after,
        series=_series(revision, shown, zone) if shown and not revision.remainder else None,
        people=people,
        invited=[person for person in told if person.email in are and person.email not in had_it],
        notifies=notifies,
        notes=_notes(step, revision, told, notifies),
        sources=revision.sources,
    )


def _entry(data: bytes | None, place: Place, url: str) -> Entry | None:
    item = ical.read(data) if data else None
    # A plan holds only objects whose text its user may see.
    calendar = Calendar(
        place.url,
        place.name,
        place.server_name,
        place.me,
        "read",
        Rights(True, False, False, False),
        True,
        "",
    )
    return Entry(calendar, url, item) if item else None


def _event(entry: Entry | None, key: str, zone: tzinfo) -> Event | None:
    if entry is None or not key:
        return _first(entry, zone)
    occurrence = entry.item.occurrence(key, zone)
    if occurrence is None and not entry.item.recurring:
        return _first(entry, zone)
    return Event(entry, occurrence) if occurrence else None


def _first(entry: Entry | None, zone: tzinfo) -> Event | None:
    occurrence = entry.item.first(zone) if entry else None
    return Event(entry, occurrence) if entry and occurrence else None


def _action(revision: Revision, before: Event | None, after: Event | None) -> Action:
    if revision.remainder:
        return "update"
    if before is None or after is None:
        return "create" if after else "cancel"
    if before.occurrence.when != after.occurrence.when:
        return "reschedule"
    return "respond" if "respond" in revision.actions else "update"


def _series(revision: Revision, shown: Event, zone: tzinfo) -> Series | None:
    if not shown.entry.item.recurring:
        return None
    scope = revision.scope or "all"
    # The new half of a split is touched from its beginning, which is the chosen occurrence.
    return Series(scope, ical.reach(shown.entry.item, shown.occurrence.key, scope, zone))


def _guests(event: Event | None, whole_series: bool) -> dict[str, Person]:
    if event is None:
        return {}
    versions = (*event.entry.item.versions, event.occurrence.details) if whole_series else ()
    meetings = (details for details in versions or [event.occurrence.details] if details.attendees)
    return {person.email: person for details in meetings for person in others(details, event.entry.calendar)}


def _told(
    step: Step, revision: Revision, before: Event | None, after: Event | None, people: list[Person]
) -> list[Person]:
    """Whom the change concerns, by the rules of RFC 6638, 3.2."""
    shown = after or before
    if shown is None or step.method == "move":
        return []
    details = shown.occurrence.details
    if is_guest_copy(details, step.calendar):
        return [details.organizer] if details.organizer and "respond" in revision.actions else []
    if before and after and step.method == "replace" and _shared(before) == _shared(after):
        return []
    return people


def _shared(event: Event) -> tuple[object, ...]:
    """All of an event but its reminders, which are the user's own."""

    def public(details: Details) -> tuple[object, ...]:
        return details.title, details.location, details.description, details.attendees

    versions = frozenset(map(public, event.entry.item.versions))
    return event.occurrence.when, event.entry.item.rule, public(event.occurrence.details), versions


def _notes(step: Step, revision: Revision, told: list[Person], notifies: list[Person]) -> list[str]:
    notes = []
    if revision.remainder and "undo" in revision.actions:
        notes.append(say("The original series gets its later dates back."))
    elif revision.remainder:
        notes.append(say("The original series ends where the new one begins."))
    if step.method == "delete" and step.moves_to:
        notes.append(say("This removes the original, once its copy is safe in the other calendar."))
    if told and not step.calendar.me.schedules:
        notes.append(say("This server sends no mail, so nobody will be told. Let them know yourself."))
    elif silent := [person.email for person in told if person not in notifies]:
        notes.append(say("The server will not tell {addresses}.", addresses=", ".join(silent)))
    if notifies and "undo" in revision.actions:
        notes.append(say("Mail that was already sent cannot be taken back; a new notice follows it."))
    return notes
