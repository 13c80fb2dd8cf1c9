"""Chooses among the copies of a meeting that is in several calendars: which to show, and which to change."""

from collections.abc import Iterable, Sequence

from guards.model.calendars import Calendar
from guards.model.events import Person
from guards.model.i18n import say
from guards.model.results import Blocked, Failed
from guards.model.text import fold
from guards.plans.plan import Purpose
from guards.query.agenda import (
    AgendaEntry,
    Event,
    UnreadableSource,
    is_guest_copy,
    my_response,
    organizes,
    others,
)


def is_owner(person: Person, calendar: Calendar) -> bool:
    """Whether someone else's calendar is evidently this person's. Servers give a name or a login for it."""
    names = {fold(name) for name in (person.name, person.email, person.email.partition("@")[0])}
    return bool(calendar.owner) and fold(calendar.owner) in names


def _is_held_by_a_guest(entry: AgendaEntry) -> bool:
    return any(
        is_owner(person, entry.calendar)
        and not (details.organizer and details.organizer.email == person.email)
        for details in entry.item.versions
        for person in others(details, entry.calendar)
    )


def _rank(entry: AgendaEntry, purpose: Purpose) -> tuple[bool, ...]:
    """Return a sort key, lowest for the copy from which a change reaches everyone whom it concerns."""
    calendar = entry.calendar
    invitations = [details for details in entry.item.versions if is_guest_copy(details, calendar)]
    unfit = {
        "organize": bool(invitations),
        "respond": not any(my_response(details, calendar) for details in invitations),
        "personal": False,
    }[purpose]
    # The user's copy in a busy-only calendar names nobody, and is theirs all the same.
    return unfit and calendar.access != "busy", not calendar.owned, _is_held_by_a_guest(entry)


def right_copy(named: AgendaEntry, copies: Iterable[AgendaEntry], purpose: Purpose) -> AgendaEntry:
    """Return the copy that best serves `purpose`. It is `named` unless another is better."""
    return min([named, *copies], key=lambda entry: _rank(entry, purpose))


def check_not_a_guests_copy(
    entry: AgendaEntry, unreadable: Iterable[UnreadableSource], *, hidden: bool
) -> None:
    """Refuse a change to the user's meeting in someone else's calendar, if their own copy may be unseen.

    It may be among the `unreadable` at the meeting's time, or in a calendar that is `hidden`.
    """
    if not (entry.meeting and organizes(entry.item, entry.calendar)):
        return
    own = [source for source in unreadable if source.may_be_own]
    if any(not source.ref for source in own):  # a whole calendar, so a later try can tell
        message = say(
            "This copy of your meeting is in someone else's calendar. Your own may be in one that cannot be "
            "reached just now, so try again later."
        )
        raise Failed("unreachable", message)
    if (hidden or own) and _is_held_by_a_guest(entry):
        message = say(
            "This is a guest's copy of your meeting, and a change to it would reach nobody else. "
            "Your own copy is not available here."
        )
        raise Blocked("unsupported", message)


def without_lesser_copies(events: Sequence[Event], purpose: Purpose) -> list[Event]:
    """Return `events` without the occurrences of which they also hold a better copy for `purpose`."""
    ranks = [_rank(event.entry, purpose) if event.entry.meeting else () for event in events]
    best: dict[tuple[str, str], tuple[bool, ...]] = {}
    for event, rank in zip(events, ranks, strict=True):
        best[event.identity] = min(best.get(event.identity, rank), rank)
    return [event for event, rank in zip(events, ranks, strict=True) if rank == best[event.identity]]


def merged(events: Sequence[Event]) -> list[tuple[Event, Sequence[Calendar]]]:
    """Return each occurrence once, with the other calendars that hold it at the same time.

    A concealed copy stays apart, since joining it would tell what it is.
    """
    groups, copied = dict[object, list[Event]](), _in_several_objects(events)
    for event in events:
        if event.entry.meeting in copied and not event.concealed:
            groups.setdefault((event.identity, event.occurrence.when), []).append(event)
    also_in, left_out = dict[str, Sequence[Calendar]](), set[str]()
    for copies in groups.values():
        if len(copies) > 1:
            first, *rest = sorted(copies, key=_showing_order)
            also_in[first.id] = [event.entry.calendar for event in rest]
            left_out |= {event.id for event in rest} - {first.id}
    return [(event, also_in.get(event.id, ())) for event in events if event.id not in left_out]


def _in_several_objects(events: Sequence[Event]) -> set[str]:
    """Return the meetings that `events` has from more than one object. Most have only one."""
    first: dict[str, AgendaEntry] = {}
    entries = (event.entry for event in events if event.entry.meeting)
    return {entry.meeting for entry in entries if first.setdefault(entry.meeting, entry) is not entry}


def _showing_order(event: Event) -> tuple[bool, ...]:
    return not event.entry.calendar.owned, *_rank(event.entry, "organize")
