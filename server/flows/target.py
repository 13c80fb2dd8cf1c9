"""Finds the event that a request is about, by its id or by a description."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from zoneinfo import ZoneInfo

from guards import times
from guards.checks import permission
from guards.model.events import Contact, Scope, Span, When
from guards.model.i18n import say, sentences
from guards.model.results import Blocked, NeedsClarification, Question, Source
from guards.model.text import brief
from guards.plans.plan import Purpose
from guards.query.agenda import Event
from guards.request.arguments import Target
from guards.resolve import matching, meeting_copies
from guards.resolve.matching import Candidates
from guards.resolve.questions import about_scope, about_scope_of_any, incomplete, purpose_of
from server.flows.call import Call
from server.flows.threads import RunInThread
from server.runtime.snapshot import Snapshot

_YEAR = timedelta(days=366)
_WEEK = timedelta(days=7)
_MARGIN = timedelta(seconds=1)  # makes a range of a single moment


@dataclass(frozen=True)
class Choice:
    """Which event a request is about, and how much of its series."""

    event: Event | None = None  # None while that is an open question
    scope: Scope | None = None
    sources: dict[str, Source] = field(default_factory=dict)
    likely_time: When | None = None  # stands in for the event's time while the event is in question


async def choose(
    call: Call, snapshot: Snapshot, run_in_thread: RunInThread, request: Target, zone: ZoneInfo
) -> Choice:
    """Find the event to change, and add what is unclear about it to the call's questions.

    If the user may not change it, the call ends here, before anything more is asked.
    """
    purpose = purpose_of(request)
    try:
        event_id = request.event_id  # wins over a description, since it answers "which of these?"
        if not event_id:
            found = await _by_description(call, snapshot, run_in_thread, request, zone)
            sole = found.sole(whole_series=request.scope == "all")
            if sole is None:
                call.questions.add(found.question(zone), *about_scope_of_any(found.events, request.scope))
                return Choice(likely_time=found.likely_time(zone))
            event_id = sole.id  # looked up again below, to get it as an extended plan leaves it
        event = _to_change(call, snapshot, event_id, purpose, zone)
    except NeedsClarification as unclear:
        call.questions.add(*unclear.questions)
        return Choice()
    permission.check_role(purpose, event.entry.item, event.occurrence, event.entry.calendar)
    call.questions.add(*about_scope(event, request.scope, zone))
    sources: dict[str, Source] = {"event": "request" if request.event_id else "context"}
    if scope := request.scope if event.entry.item.recurring else None:
        sources["scope"] = "request"
    return Choice(event, scope, sources)


def by_id(call: Call, snapshot: Snapshot, event_id: str, zone: ZoneInfo) -> Event:
    """Return the event that an id names. Raises NeedsClarification if there is none."""
    if event := snapshot.event(event_id, zone):
        call.real_ids.add(event_id)
        return event
    if any(source.ref == event_id for source in snapshot.gaps()):
        raise Blocked("unsupported", say("That object cannot be read. Open it in your calendar app."))
    question = say("No event has that id. Take one from list_events.")
    raise NeedsClarification(
        Question("event_id", "not_found", incomplete(question) if snapshot.outages else question)
    )


def _to_change(call: Call, snapshot: Snapshot, event_id: str, purpose: Purpose, zone: ZoneInfo) -> Event:
    """Return the event that an id names, in the copy of the meeting that the change must be made to."""
    named = by_id(call, snapshot, event_id, zone)
    if named.concealed:  # its other copies would tell what it is
        return named
    entry = meeting_copies.right_copy(named.entry, snapshot.copies_of(named.entry), purpose)
    if entry is named.entry:
        if purpose == "organize" and not entry.calendar.owned:
            gaps = (
                source
                for source in snapshot.gaps()
                if source.may_touch(named.occurrence.when.span(zone), zone)
            )
            meeting_copies.check_not_a_guests_copy(entry, gaps, hidden=snapshot.hides_calendars)
        return named
    if event := snapshot.event(entry.ref + named.occurrence.key, zone):
        return event
    message = say(
        "This is a copy of a meeting that is kept in “{calendar}”, and that date is not there.",
        calendar=brief(entry.calendar.name),
    )
    raise Blocked("changed_since", message)


async def _by_description(
    call: Call, snapshot: Snapshot, run_in_thread: RunInThread, request: Target, zone: ZoneInfo
) -> Candidates:
    """Return the events that a description may mean. Raises NeedsClarification if there are none."""
    if call.questions.about("event_id", "match_date", "match_person", "match_text"):
        raise NeedsClarification  # with no new question: the one that is open has to be answered first
    near = [Span(call.now, call.now + _WEEK)]
    if not (request.match_date or request.match_person or request.match_text):
        coming = await run_in_thread(lambda: _offered(snapshot, near, request, zone))
        raise NeedsClarification(
            matching.which_event("missing", say("Which event do you mean?"), coming, zone)
        )
    searches = [[Span(call.now, call.now + _YEAR)], [Span(call.now - _YEAR, call.now)]]
    if request.match_date:
        near = times.read_match(request.match_date, zone=zone, now=call.now)
        searches = [near]
    contacts = (await snapshot.people()).contacts if request.match_person else []
    in_shared: Sequence[Event] = ()  # matches in others' calendars do not end the search for the user's own
    # What the calendar holds now comes first: "swap the 10:00 and the 15:00" speaks of both as they are.
    for searched in (snapshot.before(), snapshot) if snapshot.pending else (snapshot,):
        for spans in searches:
            found = await run_in_thread(partial(_search, searched, snapshot, spans, request, contacts, zone))
            if any(event.entry.calendar.owned for event in found.events):
                return found.beside(in_shared)
            in_shared = in_shared or found.events
    if in_shared:
        return Candidates(in_shared, certain=False)
    nearby = await run_in_thread(lambda: _offered(snapshot, near, request, zone))
    question = say("No event matches. Do you mean one of these?") if nearby else say("No event matches.")
    if not request.match_date:
        question = sentences(
            question, say("Without a date, only a year on either side of today is searched.")
        )
    question = incomplete(question) if snapshot.gaps() else question
    raise NeedsClarification(matching.which_event("not_found", question, nearby, zone))


def _search(
    snapshot: Snapshot,
    planned: Snapshot,
    spans: Sequence[Span],
    request: Target,
    contacts: Sequence[Contact],
    zone: ZoneInfo,
) -> Candidates:
    """Match the description in `snapshot`. `planned` is the calendar as the extended plan leaves it."""
    events = _during(snapshot, spans, zone, matching.key_words(request.match_text))
    if planned is not snapshot:  # what the plan already cancels is no candidate
        events = [
            event
            for event in events
            if event.entry.url not in planned.pending or planned.event(event.id, zone)
        ]
    found = matching.candidates(
        events, request.match_person, request.match_text, contacts, purpose_of(request)
    )
    gaps = [
        source for source in snapshot.gaps() if source.busy_rule != "my_meetings"
    ]  # nothing is chosen from those
    # If only a time was given, an unreadable object at that time may be the event that is meant.
    unseen = not (request.match_person or request.match_text) and any(
        source.span and source.may_touch(span, zone) for source in gaps for span in spans
    )
    is_down = any(source in gaps for source in snapshot.outages)
    return replace(found, certain=False) if is_down or unseen else found


def _during(
    snapshot: Snapshot, spans: Sequence[Span], zone: ZoneInfo, words: Sequence[str] = ()
) -> list[Event]:
    window = Span(min(span.start for span in spans), max(span.end for span in spans) + _MARGIN)
    times.check_range(window)
    events = snapshot.agenda(window, zone, all_of=words).events
    return [event for event in events if not event.concealed and matching.on_date(event, spans, zone)]


def _offered(snapshot: Snapshot, spans: Sequence[Span], request: Target, zone: ZoneInfo) -> list[Event]:
    """Return the events in `spans`, to be the options when the description is missing or matches none."""
    return meeting_copies.without_lesser_copies(_during(snapshot, spans, zone), purpose_of(request))
