"""The occurrence that a revision is about, before and after, read from the plan's bytes."""

from dataclasses import dataclass
from datetime import tzinfo

from guards.model.calendars import Calendar, CalendarRef, Rights
from guards.model.events import Details, Person, Scope
from guards.plans.plan import ObjectChange, Step, item_in
from guards.query.agenda import AgendaEntry, Event, others


@dataclass(frozen=True)
class Effect:
    before: Event | None
    after: Event | None
    scope: Scope | None  # None for a single event, and for the half of a split series that only ends earlier


def effect_of(step: Step, revision: ObjectChange, zone: tzinfo) -> Effect:
    old = _entry(revision.before, step.moves_from or step.calendar, step.url)
    new = _entry(revision.after, step.final_place, step.final_url)
    if revision.remainder:
        return Effect(_first(old, zone), _first(new, zone), None)
    before, after = _event(old, revision.key_before, zone), _event(new, revision.key_after, zone)
    recurring = any(event and event.entry.item.recurring for event in (before, after))
    return Effect(before, after, (revision.scope or "all") if recurring else None)


def on_other_dates(revision: ObjectChange, zone: tzinfo) -> list[tuple[Details, Details]]:
    """All that an edit changes in a series, before and after. The chosen occurrence may be an exception."""
    old, new = item_in(revision.before), item_in(revision.after)
    if revision.remainder or revision.scope == "this" or revision.actions.isdisjoint({"update", "respond"}):
        return []
    if not (old and new and old.recurring and new.recurring):
        return []
    pairs = [(old.series.details, new.series.details)] if old.series and new.series else []
    earlier = {override.slot: override.details for override in old.overrides}
    for override in new.overrides:
        if override.slot in earlier and not override.cancelled:
            pairs.append((earlier[override.slot], override.details))
        elif plain := next(old.by_slot(override.slot, override.slot, zone), None):
            pairs.append((plain[1].details, override.details))
    return [(before, after) for before, after in dict.fromkeys(pairs) if before != after]


def _entry(data: bytes | None, place: CalendarRef, url: str) -> AgendaEntry | None:
    item = item_in(data)
    # A plan holds only objects whose text its user may see.
    rights = Rights(read=True, create=False, edit=False, delete=False)
    calendar = Calendar(place.url, place.name, place.server_name, place.me, "read", rights, True, "")
    return AgendaEntry(calendar, url, item) if item else None


def _event(entry: AgendaEntry | None, key: str, zone: tzinfo) -> Event | None:
    if entry is None or not key:
        return _first(entry, zone)
    occurrence = entry.item.occurrence(key, zone)
    if occurrence is None and not entry.item.recurring:
        return _first(entry, zone)
    return Event(entry, occurrence) if occurrence else None


def _first(entry: AgendaEntry | None, zone: tzinfo) -> Event | None:
    occurrence = entry.item.first(zone) if entry else None
    return Event(entry, occurrence) if entry and occurrence else None


def people_in(data: bytes | None, place: CalendarRef) -> dict[str, Person]:
    """Everyone but the user, in any occurrence of an object."""
    item = item_in(data)
    versions = [details for details in item.versions if details.attendees] if item else []
    return {person.email: person for details in versions for person in others(details, place)}


def is_meeting(step: Step) -> bool:
    versions = (data for revision in step.revisions for data in (revision.before, revision.after))
    return any(people_in(data, step.calendar) for data in {step.before, step.after, *versions})


def newcomers(step: Step) -> list[Person]:
    """Those whom the step adds to any occurrence."""
    earlier = people_in(step.revisions[0].before, step.moves_from or step.calendar)
    return [person for email, person in people_in(step.after, step.calendar).items() if email not in earlier]
