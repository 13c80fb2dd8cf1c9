"""Finds the event that a request is about, by its id or by a description."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

from guards.checks import permission
from guards.model.events import Scope, When
from guards.model.i18n import say
from guards.model.results import Blocked, NeedsClarification, Question
from guards.model.text import brief
from guards.plans.plan import Purpose
from guards.query.agenda import Event
from guards.request.arguments import Target
from guards.resolve import meeting_copies
from guards.resolve.questions import about_scope, about_scope_of_any, incomplete, purpose_of
from guards.resolve.several import about_exceptions
from server.flows.call import Call
from server.flows.event_search import begin_search
from server.flows.threads import RunInThread
from server.runtime.discovery import check_none_overdue
from server.runtime.snapshot import Snapshot


@dataclass(frozen=True)
class Choice:
    """Which event a request is about, and how much of its series."""

    event: Event | None = None  # None while that is an open question
    scope: Scope | None = None
    likely_time: When | None = None  # stands in for the event's time while the event is in question


async def choose(
    call: Call, snapshot: Snapshot, run_in_thread: RunInThread, request: Target, zone: ZoneInfo
) -> Choice:
    """Find the event to change, and add what is unclear about it to the call's questions.

    If the user may not change it, the call ends here, before anything more is asked.
    """
    purpose = purpose_of(request)
    scope = request.scope or ("this" if request.which not in (None, "all") else None)
    if request.except_text or request.except_ids:
        call.questions.add(about_exceptions(request))
        return Choice()
    try:
        event_id = request.event_id  # wins over a description, since it answers "which of these?"
        if not event_id:
            search = await begin_search(call, snapshot, request, zone)
            found = await run_in_thread(search.at_its_place if request.which else search.described)
            sole = found.sole(whole_series=request.scope == "all" and not request.which)
            if sole is None:
                call.questions.add(found.question(zone), *about_scope_of_any(found.events, scope))
                return Choice(likely_time=found.likely_time(zone))
            event_id = sole.id  # looked up again below, to get it as an extended plan leaves it
        event = to_change(snapshot, by_id(call, snapshot, event_id, zone), purpose, zone)
    except NeedsClarification as unclear:
        call.questions.add(*unclear.questions)
        return Choice()
    permission.check_role(purpose, event.entry.item, event.occurrence, event.entry.calendar)
    call.questions.add(*about_scope(event, scope, zone))
    return Choice(event, scope if event.entry.item.recurring else None)


def by_id(call: Call, snapshot: Snapshot, event_id: str, zone: ZoneInfo) -> Event:
    """Return the event that an id names. Raises NeedsClarification if there is none."""
    if event := snapshot.event(event_id, zone):
        call.real_ids.add(event_id)
        return event
    if any(source.ref == event_id for source in snapshot.gaps()):
        raise Blocked("unsupported", say("That object cannot be read. Open it in your calendar app."))
    check_none_overdue(snapshot.directory)
    question = say("No event has that id. Take one from list_events.")
    raise NeedsClarification(
        Question("event_id", "not_found", incomplete(question) if snapshot.outages else question)
    )


def to_change(snapshot: Snapshot, named: Event, purpose: Purpose, zone: ZoneInfo) -> Event:
    """Return the `named` event in the copy of the meeting that the change must be made to."""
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
