"""Free slots: the tool, and the options of a question about a start."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from adapters.dav.freebusy import busy_times
from guards import availability, people, report, requests, times
from guards.agenda import Agenda, Event, Gap
from guards.events import Person, Span, When
from guards.hours import WAKING_HOURS
from guards.language import say
from guards.results import Option, Question, Result
from server.flows.read import check_range, found, zone_of
from server.flows.service import Call
from server.flows.view import View, look, survey

_MAX_RANGE = timedelta(days=366)
_OPTIONS = 6
_USUAL = timedelta(hours=1)  # while the length is still open


@dataclass(frozen=True)
class Taken:
    spans: Sequence[Span]
    gaps: Sequence[Gap]
    unchecked: Sequence[Person]


async def _taken(
    view: View, window: Span, zone: ZoneInfo, guests: Sequence[Person], moving: Event | None
) -> Taken:
    agenda = view.agenda(window, zone)
    rest = [event for event in agenda.events if moving is None or event.id != moving.id]
    spans = availability.taken(Agenda(rest, agenda.gaps), zone)
    sessions = view.service.sessions.values()
    unchecked = {g.email: g for g in guests if not any(g.email in s.me.addresses for s in sessions)}
    for session in sessions:
        if unchecked and session.principal.outbox:
            theirs = await busy_times(
                session.connection, session.principal, session.me.addresses[0], [*unchecked], window
            )
            own = (
                moving.occurrence.when.span(zone) if moving else None
            )  # the guests are busy with this very meeting
            spans += [span for busy in theirs.values() for span in busy if span != own]
            unchecked = {email: guest for email, guest in unchecked.items() if email not in theirs}
    return Taken(spans, agenda.gaps, list(unchecked.values()))


def _caveats(call: Call, taken: Taken) -> list[str]:
    notes = []
    if call.settings.preferences.hours is None:
        notes.append(say("No working hours are set, so slots lie between 08:00 and 20:00."))
    if taken.unchecked:
        who = ", ".join(map(people.label, taken.unchecked))
        notes.append(say("The calendars of {people} could not be checked.", people=who))
    return notes


def _still_ahead(call: Call, window: Span) -> Span:
    soon = call.now.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return Span(min(max(window.start, soon), window.end), window.end)


async def find_free_slots(call: Call, request: requests.FindFreeSlots) -> Result:
    zone, preferences = zone_of(call, request.timezone), call.settings.preferences
    with call.questions.gathering():
        window = times.read_range(request.start, request.end, zone=zone, now=call.now)
        check_range(window, _MAX_RANGE)
    minutes = request.duration_minutes or preferences.duration_minutes or 0
    if not minutes:
        options = [Option(say("{minutes} minutes", minutes=length), length) for length in (30, 60, 90)]
        call.questions.add(Question("duration_minutes", "missing", say("How long?"), options))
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
        _still_ahead(call, window), taken.spans, preferences.hours or WAKING_HOURS, zone
    )
    length = timedelta(minutes=minutes)
    slots = availability.slots(periods, length, request.limit)
    notes = [say("Free slots of {minutes} minutes: {count}.", minutes=minutes, count=len(slots))]
    if window.end <= call.now:
        notes.append(say("That time is over."))
    if sum(period.end - period.start >= length for period in periods) > request.limit:
        notes.append(say("Later in the range there are more."))
    if preferences.hours:
        notes.append(say("Only your working hours ({hours}) were searched.", hours=preferences.working_hours))
    return found(
        " ".join(notes + _caveats(call, taken)),
        taken.gaps,
        zone,
        slots=[
            report.period(slot.span, zone) | {"free_until": times.iso(slot.free.end, zone)} for slot in slots
        ],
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
    window, hours = _still_ahead(call, timing.window), call.settings.preferences.hours
    taken = await _taken(view, timing.window, zone, guests, moving)
    notes = _caveats(call, taken)
    # Someone who asks for Saturday, or for the evening, is not after working hours.
    usable = (h for h in (hours, None if hours and timing.part_of_day else WAKING_HOURS) if h)
    limits = next((h for h in usable if any(h.within(timing.window, zone))), None)
    if hours and limits is not hours:
        notes.append(say("That is outside your working hours."))
    elif limits is None:
        notes = notes[1:]
    periods = availability.free_periods(window, taken.spans, limits, zone)
    length = timedelta(minutes=timing.minutes) if timing.minutes else _USUAL
    if not timing.minutes and all(period.end - period.start < _USUAL for period in periods):
        length /= 2
    slots = availability.slots(periods, length, _OPTIONS + 1)
    slots = [slot for slot in slots if moving is None or slot.span.start != moving.occurrence.when.start][
        :_OPTIONS
    ]
    if taken.gaps:
        notes.append(say("Some events could not be read, so this time may not be free."))
    notes.insert(0, say("The options are free.") if slots else say("No slot is free then; name a time."))
    options = [
        Option(_label(slot, zone, bool(timing.minutes)), times.iso(slot.span.start, zone)) for slot in slots
    ]
    return [
        replace(
            q, question=" ".join([q.question, *notes]), options=_merged(q.options, options, taken, length)
        )
        if q.field == "start"
        else q
        for q in timing.questions
    ]


def _merged(
    offered: Sequence[Option], free: Sequence[Option], taken: Taken, length: timedelta
) -> list[Option]:
    """What the phrase itself suggests, such as the same clock time, stays on offer if it is free too."""

    def is_free(option: Option) -> bool:
        start = datetime.fromisoformat(str(option.value)).astimezone(UTC)
        return not any(Span(start, start + length).overlaps(span) for span in taken.spans)

    return list({option.value: option for option in (*filter(is_free, offered), *free)}.values())


def _label(slot: availability.Slot, zone: ZoneInfo, length_is_known: bool) -> str:
    if length_is_known:
        return times.describe(When(slot.span.start, slot.span.end), zone)
    return say("{time} is free", time=times.describe(When(slot.span.start, slot.free.end), zone))
