"""Finds the event that a preview is about."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from zoneinfo import ZoneInfo

from guards import times
from guards.agenda import Event
from guards.cursor import MAX_RANGE
from guards.events import Contact, Span
from guards.language import say
from guards.requests import Target
from guards.resolve import matching
from guards.results import Unclear
from server.flows.read import check_range, event_by_id, incomplete
from server.flows.service import Call
from server.flows.view import View

_YEAR = timedelta(days=366)
_WEEK = timedelta(days=7)
_MARGIN = timedelta(seconds=1)  # makes a range of a single moment


async def find_event(call: Call, view: View, request: Target, zone: ZoneInfo) -> Event:
    """An id wins over a description, since it is the answer to "which of these?"."""
    if request.event_id:
        return event_by_id(call, view, request.event_id, zone)
    if call.questions.about("event_id", "match_date", "match_person", "match_text"):
        raise Unclear()
    if not (request.match_date or request.match_person or request.match_text):
        coming = (await view.agenda_aside(Span(call.now, call.now + _WEEK), zone)).events
        raise Unclear(matching.which_event("missing", say("Which event do you mean?"), coming, zone))
    if request.match_date:
        searches = [times.read_match(request.match_date, zone=zone, now=call.now)]
    else:
        searches = [[Span(call.now, call.now + _YEAR)], [Span(call.now - _YEAR, call.now)]]
    contacts = (await view.people()).contacts if request.match_person else []
    # What the calendar holds now comes first: "swap the 10:00 and the 15:00" speaks of both as they are.
    for looked_at in (view.before(), view) if view.pending else (view,):
        for spans in searches:
            if event := await call.service.aside(
                partial(_sole, looked_at, view, spans, request, contacts, zone)
            ):
                return event_by_id(call, view, event.id, zone)
    near = searches[0] if request.match_date else [Span(call.now, call.now + _WEEK)]
    nearby = await call.service.aside(lambda: _during(view, near, zone, ()))
    question = say("No event matches. Do you mean one of these?") if nearby else say("No event matches.")
    if view.gaps():
        question = incomplete(question)
    raise Unclear(matching.which_event("not_found", question, nearby, zone))


def _sole(
    view: View,
    planned: View,
    spans: Sequence[Span],
    request: Target,
    contacts: Sequence[Contact],
    zone: ZoneInfo,
) -> Event | None:
    events = _during(view, spans, zone, matching.key_words(request.match_text))
    if planned is not view:  # what the plan already cancels is no candidate
        events = [
            event
            for event in events
            if event.entry.url not in planned.pending or planned.event(event.id, zone)
        ]
    found = matching.candidates(events, request.match_person, request.match_text, contacts)
    if not found.events:
        return None
    # The event that is meant may be the very one that cannot be read.
    unseen = any(
        gap.span and gap.may_touch(span) for gap in view.gaps() for span in spans if request.match_date
    )
    if view.outages or (unseen and not (request.match_person or request.match_text)):
        found = matching.Candidates(found.events, certain=False)
    return matching.choose(found, request.scope == "all", zone)


def _during(view: View, spans: Sequence[Span], zone: ZoneInfo, words: Sequence[str]) -> list[Event]:
    window = Span(min(span.start for span in spans), max(span.end for span in spans) + _MARGIN)
    check_range(window, MAX_RANGE)
    events = view.agenda(window, zone, all_of=words).events
    return [event for event in events if not event.concealed and matching.on_date(event, spans, zone)]
