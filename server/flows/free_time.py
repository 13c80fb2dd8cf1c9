"""Free slots: the tool, and the options of a question about a start."""

from collections.abc import Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

from adapters.dav.freebusy import busy_times
from guards import availability, requests, times
from guards.agenda import Agenda, Event
from guards.events import Person, Span
from guards.hours import WAKING_HOURS
from guards.language import say, sentences
from guards.resolve import people, suggestions
from guards.resolve.suggestions import Taken
from guards.results import Question, Result
from guards.showing import report
from server.flows.read import check_range, found, zone_of
from server.flows.service import Call
from server.flows.view import View, look, survey

_MAX_RANGE = timedelta(days=366)


async def _taken(
    view: View, window: Span, zone: ZoneInfo, guests: Sequence[Person], moving: Event | None
) -> Taken:
    agenda = await view.agenda_aside(window, zone)
    rest = [event for event in agenda.events if moving is None or event.id != moving.id]
    spans = availability.taken(Agenda(rest, agenda.gaps), zone)
    sessions = view.service.sessions.values()
    unchecked = {g.email: g for g in guests if not any(g.email in s.me.addresses for s in sessions)}
    own = moving.occurrence.when.span(zone) if moving else None  # the guests are busy with this very meeting
    for session in sessions:
        if unchecked and session.principal.outbox:
            theirs = await busy_times(
                session.connection, session.principal, session.me.addresses[0], [*unchecked], window
            )
            spans += [span for busy in theirs.values() for span in busy if span != own]
            unchecked = {email: guest for email, guest in unchecked.items() if email not in theirs}
    return Taken(spans, agenda.gaps, list(unchecked.values()))


async def find_free_slots(call: Call, request: requests.FindFreeSlots) -> Result:
    zone, preferences = zone_of(call, request.timezone), call.settings.preferences
    with call.questions.gathering():
        window = times.read_range(request.start, request.end, zone=zone, now=call.now)
        check_range(window, _MAX_RANGE)
    minutes = request.duration_minutes or preferences.duration_minutes or 0
    if not minutes:
        call.questions.add(times.how_long())
    view = await look(call.service, await survey(call.service))
    guests: list[Person] = []
    if request.attendees:
        known = await view.people()
        guests = people.resolve(
            request.attendees, known.contacts, "attendees", call.questions, complete=not known.gaps
        )
    call.questions.ask()

    taken = await _taken(view, window, zone, guests, None)
    periods = availability.free_periods(
        suggestions.still_ahead(window, call.now), taken.spans, preferences.hours or WAKING_HOURS, zone
    )
    length = timedelta(minutes=minutes)
    slots = availability.slots(periods, length, request.limit)
    notes = [say("Free slots of {minutes} minutes: {count}.", minutes=minutes, count=len(slots))]
    if any(gap.may_touch(slot.span) for gap in taken.gaps for slot in slots):
        notes = [
            say(
                "Slots of {minutes} minutes: {count}. Those marked uncertain may be taken.",
                minutes=minutes,
                count=len(slots),
            )
        ]
    if window.end <= call.now:
        notes.append(say("That time is over."))
    if sum(period.end - period.start >= length for period in periods) > request.limit:
        notes.append(say("Later in the range there are more."))
    if preferences.hours:
        notes.append(say("Only your working hours ({hours}) were searched.", hours=preferences.working_hours))
    return found(
        sentences(*notes, *suggestions.caveats(taken, waking_hours=preferences.hours is None)),
        taken.gaps,
        zone,
        slots=[report.slot(slot, taken.gaps, zone) for slot in slots],
        unchecked=[person.email for person in taken.unchecked],
    )


async def with_free_slots(
    call: Call,
    view: View,
    timing: times.Timing,
    zone: ZoneInfo,
    guests: Sequence[Person],
    moving: Event | None,
) -> list[Question]:
    """The questions of `timing`, with free slots as options where the start is a day or a part of one."""
    if timing.window is None:
        return timing.questions
    taken = await _taken(view, timing.window, zone, guests, moving)
    hours, current = call.settings.preferences.hours, moving.occurrence.when if moving else None
    return suggestions.with_options(timing, taken, hours, current, zone, call.now)
