"""Events and changes as results carry them. The model pays for every byte, so what is empty is left out."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Any

from guards import ical, times
from guards.model.calendars import Calendar
from guards.model.events import SHOWN_DESCRIPTION, Contact, Person, Span, When
from guards.plans.changes import Change
from guards.query.agenda import Event, UnreadableSource, is_guest_copy, my_response, others
from guards.query.availability import Slot
from guards.query.labels import person_label, shown_address
from guards.request.arguments import MAX_PEOPLE

_SHOWN_LINE = 1_000
_SHOWN_PEOPLE = 10
_SHOWN_GAPS = 20
_SHOWN_WHOLE_DAYS = 20
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

Json = dict[str, Any]


def _present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def period(when: When | Span, zone: tzinfo) -> Json:
    start, end = when.start, when.end
    if isinstance(start, datetime):
        start = start.astimezone(zone)
    else:
        end -= timedelta(days=1)
    return {"start": times.iso(start, zone), "end": times.iso(end, zone), "day": _WEEKDAYS[start.weekday()]}


def owner(calendar: Calendar) -> str:
    """Whose a calendar is. Empty for the user's own."""
    return "" if calendar.owned else _cut(calendar.owner, 100) or "someone else"


def calendar(shown: Calendar) -> Json:
    counts = shown.busy_rule == "every_event"
    described = {"name": shown.name, "access": shown.access, "counts_as_busy": counts}
    return described | {"holds": list(shown.holds)} | _present(owner=owner(shown))


def listed(event: Event, zone: tzinfo, also_in: Sequence[Calendar] = ()) -> Json:
    """`also_in` are the other calendars that hold a copy of the meeting."""
    details, calendar = event.occurrence.details, event.entry.calendar
    people = [_cut(person.name or person.email, 100) for person in others(details, calendar)]
    return {
        "id": event.id,
        "title": _cut(details.title, _SHOWN_LINE),
        **period(event.occurrence.when, zone),
        "calendar": calendar.name,
        **_present(
            all_day=event.occurrence.when.all_day,
            recurring=event.entry.item.recurring,
            location=_cut(details.location, _SHOWN_LINE),
            people=people[:_SHOWN_PEOPLE],
            more_people=len(people[_SHOWN_PEOPLE:]),
            response=is_guest_copy(details, calendar) and my_response(details, calendar),
            busy_only=event.concealed,
            owner=owner(calendar),
            also_in=[each.name for each in also_in],
        ),
    }


def detailed(event: Event, zone: tzinfo) -> Json:
    details, rule = event.occurrence.details, event.entry.item.rule
    guests = () if event.concealed else details.attendees
    return listed(event, zone) | {
        "attendees": [person(guest) | {"response": guest.response} for guest in guests[:MAX_PEOPLE]],
        "description": _cut(details.description, SHOWN_DESCRIPTION),
        "reminders": list(details.reminders),
        **_present(
            more_attendees=len(guests[MAX_PEOPLE:]),
            organizer=details.organizer and person(details.organizer),
            reminders_at=[times.iso(moment, zone) for moment in details.reminders_at],
            description_cut=len(details.description) > SHOWN_DESCRIPTION,
            recurrence=rule and {"rule": _cut(rule, _SHOWN_LINE), "text": ical.describe_rule(rule, zone)},
        ),
    }


def person(someone: Person | Contact) -> Json:
    return {"name": _cut(someone.name, 100), "email": _cut(someone.email, 320)}


def change(change: Change, zone: tzinfo) -> Json:
    def side(event: Event | None) -> Json | None:
        return listed(event, zone) | _present(**detailed(event, zone)) if event else None

    series = change.series and {
        "scope": change.series.scope,
        "occurrences": change.series.reach.count,  # null: without end
        "first": [times.iso(when.start, zone) for when in change.series.reach.first],
    }
    return {
        "action": change.action,
        "calendar": change.calendar.name,
        "before": side(change.before),
        "after": side(change.after),
        "people": [person_label(person) for person in change.people[:MAX_PEOPLE]],
        "notifies": [shown_address(person.email) for person in change.notifies],
        "sources": change.sources,
        **_present(more_people=len(change.people[MAX_PEOPLE:]), series=series, notes=change.notes),
    }


def slot(found: Slot, zone: tzinfo, home: tzinfo | None) -> Json:
    """With `home`, the user's own zone, the start is given on their clock too."""
    local = _present(local_start=home and times.iso(found.span.start, home))
    return period(found.span, zone) | {"free_until": times.iso(found.free.end, zone)} | local


def not_counted(calendars: Sequence[Calendar]) -> Json:
    return _present(not_counted=[each.name for each in calendars if each.busy_rule != "every_event"])


def whole_days(events: Sequence[Event], zone: tzinfo) -> Json:
    """Whole-day events, each with what it does to the user's time. Where some are cut, the free go first."""
    shown = sorted(events, key=lambda event: not event.takes_time)[:_SHOWN_WHOLE_DAYS]
    shown.sort(key=lambda event: event.position(zone))
    return _present(
        all_day=[listed(event, zone) | {"show_as": _show_as(event)} for event in shown],
        more_all_day=len(events) - len(shown),
    )


def _show_as(event: Event) -> str:
    details = event.occurrence.details
    if not event.takes_time:
        return "free"
    is_unsure = details.tentative or my_response(details, event.entry.calendar) == "tentative"
    return "tentative" if is_unsure else "busy"


def uncertain(slots: Sequence[Slot], zone: tzinfo) -> Json:
    """Under a name of their own, so that nothing that reads `slots` can take them for free time."""
    return _present(uncertain_slots=[period(each.span, zone) for each in slots])


def unreadable(gaps: Sequence[UnreadableSource], zone: tzinfo) -> Json:
    def one(gap: UnreadableSource) -> Json:
        start = gap.span and gap.span.start.year > 1 and times.iso(gap.span.start, zone)
        return {"calendar": gap.source, "reason": gap.reason, **_present(id=gap.ref, not_before=start)}

    return _present(
        unreadable=[one(gap) for gap in gaps[:_SHOWN_GAPS]], more_unreadable=len(gaps[_SHOWN_GAPS:])
    )
