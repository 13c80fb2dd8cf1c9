"""Free slots: the tool, and the options of a question about a start."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

from adapters.dav.freebusy import busy_times
from guards import availability, requests, times
from guards.agenda import Event
from guards.events import Person, Span
from guards.hours import WAKING_HOURS
from guards.language import say, sentences
from guards.resolve import people, suggestions
from guards.resolve.suggestions import Taken
from guards.results import Question, Result
from guards.showing import report
from server.flows.read import found, zone_of
from server.flows.service import Call
from server.flows.survey import survey
from server.flows.view import View, look

_MAX_RANGE = timedelta(days=366)


async def _known(
    view: View, window: Span, zone: ZoneInfo, guests: Sequence[Person], moving: Event | None
) -> Taken:
    agenda = await view.agenda_aside(window, zone)
    spans = [
        span for span, event in availability.occupied(agenda, zone) if not moving or event.id != moving.id
    ]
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


async def _with_doubts(call: Call, known: Taken, window: Span, zone: ZoneInfo) -> Taken:
    if not known.gaps:
        return known
    doubts = await call.service.aside(lambda: availability.in_doubt(known.gaps, window, zone))
    return replace(known, spans=[*known.spans, *doubts])


def _headline(minutes: int, count: int, *, in_doubt: bool) -> str:
    if in_doubt:
        return say(
            "No slot is known to be free. Those under uncertain_slots clash with nothing that could be read, "
            "but may be taken."
        )
    return say("Free slots of {minutes} minutes: {count}.", minutes=minutes, count=count)


async def find_free_slots(call: Call, request: requests.FindFreeSlots) -> Result:
    zone, preferences = zone_of(call, request.timezone), call.settings.preferences
    with call.questions.gathering():
        window = times.read_range(request.start, request.end, zone=zone, now=call.now)
        times.check_range(window, _MAX_RANGE)
    minutes = request.duration_minutes or preferences.duration_minutes or 0
    if not minutes:
        call.questions.add(times.how_long())
    view = await look(call.service, await survey(call.service))
    guests: list[Person] = []
    if request.attendees:
        everyone = await view.people()
        guests = people.resolve(
            request.attendees, everyone.contacts, "attendees", call.questions, complete=not everyone.gaps
        )
    call.questions.ask()

    known = await _known(view, window, zone, guests, None)
    taken = await _with_doubts(call, known, window, zone)
    ahead, hours = suggestions.still_ahead(window, call.now), preferences.hours or WAKING_HOURS
    length = timedelta(minutes=minutes)
    periods = availability.free_periods(ahead, taken.spans, hours, zone)
    slots = availability.slots(periods, length, request.limit)
    possible = [] if slots else availability.free_periods(ahead, known.spans, hours, zone)
    uncertain = availability.slots(possible, length, request.limit)
    notes = [_headline(minutes, len(slots), in_doubt=bool(uncertain))]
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
        slots=[report.slot(slot, zone) for slot in slots],
        **report.uncertain(uncertain, zone),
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
    known = await _known(view, timing.window, zone, guests, moving)
    taken = await _with_doubts(call, known, timing.window, zone)
    hours, current = call.settings.preferences.hours, moving.occurrence.when if moving else None
    return suggestions.with_options(timing, taken, hours, current, zone, call.now)
