"""Reads from a plan's bytes which occurrence a change is about, what it changes, and who takes part."""

from dataclasses import dataclass
from datetime import tzinfo

from guards import ical
from guards.model.calendars import CalendarRef
from guards.model.events import Person, Scope
from guards.model.memo import Memo
from guards.plans.plan import VERSIONS_KEPT, ObjectChange, Step, item_in, versions_in
from guards.query.agenda import object_ref, others
from guards.query.planned_event import PlannedEntry, PlannedEvent

_cached_change_set = Memo(ical.change_set, 16_000_000, at_least=VERSIONS_KEPT)


@dataclass(frozen=True)
class Effect:
    """The chosen occurrence before and after. A side is None where it does not take place."""

    before: PlannedEvent | None
    after: PlannedEvent | None
    scope: Scope | None  # None for a single event, and for the half of a split series that only ends earlier


def effect_of(step: Step, revision: ObjectChange, zone: tzinfo) -> Effect:
    """Find the occurrence that `revision` is about in both of its versions."""
    old_key, new_key = ("", "") if revision.remainder else (revision.key_before, revision.key_after)
    before = _event(revision.before, step.moves_from or step.calendar, step.url, old_key, zone)
    after = _event(revision.after, step.final_place, step.final_url, new_key, zone)
    recurring = not revision.remainder and any(e and e.entry.item.recurring for e in (before, after))
    return Effect(before, after, (revision.scope or "all") if recurring else None)


def change_set_of(revision: ObjectChange, effect: Effect, zone: tzinfo) -> ical.ChangeSet:
    """Return all that `revision` changes. Every guard asks for the same few, so they are cached."""
    old_key, new_key = (event.occurrence.key if event else None for event in (effect.before, effect.after))
    split_key = revision.key_before if revision.remainder else ""
    focus = ical.Focus(old_key, new_key, effect.scope, "reschedule" in revision.actions, split_key)
    return _cached_change_set(revision.before, revision.after, focus, zone)


def _event(
    data: bytes | None, calendar: CalendarRef, url: str, key: str, zone: tzinfo
) -> PlannedEvent | None:
    """The occurrence at `key`. Without a key, or in a single event, the first."""
    item = item_in(data)
    if item is None:
        return None
    occurrence = item.occurrence(key, zone) if key and item.recurring else item.first(zone)
    if occurrence is None:
        return None
    event_id = object_ref(calendar.me.user, url) + occurrence.key
    return PlannedEvent(event_id, PlannedEntry(calendar, url, item), occurrence)


def people_in(data: bytes | None, calendar: CalendarRef) -> dict[str, Person]:
    """Return everyone but the user who is in any occurrence of an object, by address."""
    versions = [details for details in versions_in(data) if details.attendees]
    return {person.email: person for details in versions for person in others(details, calendar)}


def is_meeting(step: Step) -> bool:
    """Whether anyone but the user takes part in any version of the step's object."""
    versions = (data for revision in step.revisions for data in (revision.before, revision.after))
    return any(people_in(data, step.calendar) for data in {step.before, step.after, *versions})


def newcomers(step: Step) -> list[Person]:
    """Return the people whom the step invites to any occurrence. An import invites nobody."""
    earlier = people_in(step.revisions[0].before, step.moves_from or step.calendar)
    for revision in step.revisions:
        earlier |= people_in(revision.after, step.calendar) if "import" in revision.actions else {}
    return [person for email, person in people_in(step.after, step.calendar).items() if email not in earlier]
