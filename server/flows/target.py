"""Fetches the event that an id names, or the events that a description may mean."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from zoneinfo import ZoneInfo

from guards import times
from guards.model.events import Contact, Span
from guards.model.i18n import say, sentences
from guards.model.results import Blocked, NeedsClarification, Question
from guards.model.text import brief
from guards.query.agenda import Event
from guards.request.arguments import Target
from guards.resolve import matching, meeting_copies
from guards.resolve.matching import Candidates
from guards.resolve.meeting_copies import Purpose
from guards.resolve.questions import incomplete, purpose_of
from server.flows.call import Call
from server.runtime.snapshot import Snapshot

_YEAR = timedelta(days=366)
_WEEK = timedelta(days=7)
_MARGIN = timedelta(seconds=1)  # makes a range of a single moment


def by_id(call: Call, snapshot: Snapshot, event_id: str, zone: ZoneInfo) -> Event:
    if event := snapshot.event(event_id, zone):
        call.real_ids.add(event_id)
        return event
    if any(gap.ref == event_id for gap in snapshot.gaps()):
        raise Blocked("unsupported", say("That object cannot be read. Open it in your calendar app."))
    question = say("No event has that id. Take one from list_events.")
    raise NeedsClarification(
        Question("event_id", "not_found", incomplete(question) if snapshot.outages else question)
    )


def to_change(call: Call, snapshot: Snapshot, event_id: str, purpose: Purpose, zone: ZoneInfo) -> Event:
    """The event that an id names, in the copy of the meeting through which the change has to be made."""
    named = by_id(call, snapshot, event_id, zone)
    if named.concealed:  # its other copies would tell what it is
        return named
    entry = meeting_copies.right_copy(named.entry, snapshot.copies_of(named.entry), purpose)
    if entry is named.entry:
        if purpose == "organize" and not entry.calendar.owned:
            gaps = (gap for gap in snapshot.gaps() if gap.may_touch(named.occurrence.when.span(zone), zone))
            meeting_copies.check_not_a_guests_copy(entry, gaps, hidden=snapshot.hides_calendars)
        return named
    if event := snapshot.event(entry.ref + named.occurrence.key, zone):
        return event
    message = say(
        "This is a copy of a meeting that is kept in “{calendar}”, and that date is not there.",
        calendar=brief(entry.calendar.name),
    )
    raise Blocked("changed_since", message)


async def by_description(call: Call, snapshot: Snapshot, request: Target, zone: ZoneInfo) -> Candidates:
    """At least one event, or else a question."""
    if call.questions.about("event_id", "match_date", "match_person", "match_text"):
        raise NeedsClarification()
    near = [Span(call.now, call.now + _WEEK)]
    if not (request.match_date or request.match_person or request.match_text):
        coming = await call.service.run_in_thread(lambda: _offered(snapshot, near, request, zone))
        raise NeedsClarification(
            matching.which_event("missing", say("Which event do you mean?"), coming, zone)
        )
    searches = [[Span(call.now, call.now + _YEAR)], [Span(call.now - _YEAR, call.now)]]
    if request.match_date:
        near = times.read_match(request.match_date, zone=zone, now=call.now)
        searches = [near]
    contacts = (await snapshot.people()).contacts if request.match_person else []
    theirs: Sequence[Event] = ()  # matches in others' calendars do not end the search for the user's own
    # What the calendar holds now comes first: "swap the 10:00 and the 15:00" speaks of both as they are.
    for looked_at in (snapshot.before(), snapshot) if snapshot.pending else (snapshot,):
        for spans in searches:
            found = await call.service.run_in_thread(
                partial(_search, looked_at, snapshot, spans, request, contacts, zone)
            )
            if any(event.entry.calendar.owned for event in found.events):
                return found.beside(theirs)
            theirs = theirs or found.events
    if theirs:
        return Candidates(theirs, certain=False)
    nearby = await call.service.run_in_thread(lambda: _offered(snapshot, near, request, zone))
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
    gaps = [gap for gap in snapshot.gaps() if gap.busy_rule != "my_meetings"]  # nothing is chosen from those
    # Of an event that is known by its time alone, the one that cannot be read may be the one that is meant.
    unseen = not (request.match_person or request.match_text) and any(
        gap.span and gap.may_touch(span, zone) for gap in gaps for span in spans
    )
    is_down = any(gap in gaps for gap in snapshot.outages)
    return replace(found, certain=False) if is_down or unseen else found


def _during(
    snapshot: Snapshot, spans: Sequence[Span], zone: ZoneInfo, words: Sequence[str] = ()
) -> list[Event]:
    window = Span(min(span.start for span in spans), max(span.end for span in spans) + _MARGIN)
    times.check_range(window)
    events = snapshot.agenda(window, zone, all_of=words).events
    return [event for event in events if not event.concealed and matching.on_date(event, spans, zone)]


def _offered(snapshot: Snapshot, spans: Sequence[Span], request: Target, zone: ZoneInfo) -> list[Event]:
    return meeting_copies.without_lesser_copies(_during(snapshot, spans, zone), purpose_of(request))
