"""Whom a change concerns, and whom the server tells (RFC 6638, 3.2). The RFC leaves servers much room.

DAViCal tells everyone of every write, and Cyrus only those whose own occurrences change. Any other server is
taken to do as Xandikos does: to name someone who hears nothing is the smaller fault.
"""

from dataclasses import replace

from guards import ical
from guards.model.calendars import CalendarRef
from guards.model.events import Details, Person
from guards.plans.effects import people_in
from guards.plans.plan import ObjectChange, Step, item_in
from guards.query.agenda import Event, is_guest_copy


def recipients(
    step: Step, revision: ObjectChange, before: Event | None, after: Event | None, people: list[Person]
) -> list[Person]:
    """`people` are the guests of the occurrences that the revision is about."""
    shown = after or before
    if shown is None or step.method == "move" or step.moves_from or step.moves_to:
        return []
    details = shown.occurrence.details
    if is_guest_copy(details, step.calendar):
        replies = "respond" in revision.actions or step.calendar.profile.notifies == "every_write"
        return [details.organizer] if details.organizer and replies else []
    earlier = people_in(revision.before, step.calendar) if step.before else {}
    later = people_in(revision.after, step.calendar)
    everyone = list((earlier | later).values())
    if not (before and after and step.before):
        return people if step.calendar.profile.notifies == "affected_guests" else everyone
    if step.calendar.profile.notifies == "every_write":
        return everyone
    if step.calendar.profile.notifies == "affected_guests":
        return [p for p in people if _seen_by(p, before) != _seen_by(p, after)]
    return everyone if _public(before.entry.item) != _public(after.entry.item) else []


def told_anyway(revision: ObjectChange, place: CalendarRef) -> set[str]:
    """Those with a SCHEDULE-AGENT other than the server, where the server may pay no heed to that."""
    if place.profile.heeds_schedule_agent:
        return set()
    items = filter(None, map(item_in, (revision.before, revision.after)))
    return {address for item in items for details in item.versions for address in details.left_to_client}


def _texts(details: Details) -> tuple[str, ...]:
    return details.title, details.location, details.description


def _seen_by(guest: Person, event: Event) -> object:
    def invited(details: Details) -> bool:
        return any(person.email == guest.email for person in details.attendees)

    item, occurrence = event.entry.item, event.occurrence
    own = invited(occurrence.details) and (occurrence.when, _texts(occurrence.details))
    series = item.series and invited(item.series.details) and item.rule
    return own, series, {_texts(details) for details in item.versions if invited(details)}


def _public(item: ical.CalendarObject) -> ical.CalendarObject:
    """All but the reminders, which are the user's own."""
    return item.redacted(lambda details: replace(details, reminders=(), reminders_at=()))
