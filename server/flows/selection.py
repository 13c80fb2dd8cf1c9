"""Finds the events that a request with `which` "all" or with `event_ids` is about."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from guards.model.i18n import commas, say
from guards.model.results import Blocked, NeedsClarification, Question
from guards.model.text import brief
from guards.planner.limits import check_size
from guards.plans.skipping import skipped_for
from guards.query.agenda import Event, is_past
from guards.query.labels import CITED
from guards.request.arguments import PreviewCancel, PreviewReschedule, Target
from guards.resolve import several
from guards.resolve.questions import incomplete, purpose_of
from guards.resolve.several import Chosen, Selection
from server.flows import target
from server.flows.call import Call
from server.flows.event_search import EventSearch, as_planned, begin_search
from server.flows.threads import RunInThread
from server.runtime.discovery import check_none_overdue
from server.runtime.snapshot import Snapshot


def is_of_several(request: Target) -> bool:
    """Whether a request chooses several events. An id wins over a description, whose answer it is."""
    return bool(request.event_ids or (request.which == "all" and not request.event_id))


async def select(
    call: Call, snapshot: Snapshot, run_in_thread: RunInThread, request: Target, zone: ZoneInfo
) -> Selection:
    """Find the events to change, and add what is unclear about them to the call's questions."""
    try:
        if request.event_ids:
            return await run_in_thread(lambda: _by_ids(call, snapshot, request, zone))
        search = await begin_search(call, snapshot, request, zone)
        return await run_in_thread(lambda: _by_description(call, search))
    except NeedsClarification as unclear:
        call.questions.add(*unclear.questions)
        return Selection()


def _by_ids(call: Call, snapshot: Snapshot, request: Target, zone: ZoneInfo) -> Selection:
    ids = list(dict.fromkeys(filter(None, (request.event_id, *request.event_ids))))
    found = {each: snapshot.event(each, zone) for each in ids}
    gaps = snapshot.gaps()
    unreadable = [gap for gap in gaps if gap.ref in found and not found[gap.ref]]
    known = {gap.ref for gap in unreadable}
    if unknown := [each for each, event in found.items() if not event and each not in known]:
        check_none_overdue(snapshot.directory)
        question = say(
            "These ids name no event: {ids}. Take the ids from list_events.",
            ids=commas(say("“{text}”", text=brief(each, 40)) for each in unknown[:CITED]),
        )
        call.questions.add(
            Question("event_ids", "not_found", incomplete(question) if snapshot.outages else question)
        )
    events = sorted(filter(None, found.values()), key=lambda event: event.position(zone))
    excepted = several.left_out(events, request, call.questions, zone)
    selection = several.with_scopes(events, excepted, request.scope or "this", named=True)
    selection.skipped += several.unread(unreadable, snapshot.directory.calendars)
    return _narrowed(call, snapshot, request, selection, zone)


def _by_description(call: Call, search: EventSearch) -> Selection:
    request, zone, questions = search.request, search.zone, call.questions
    found, gaps = search.every_match()
    events = found.sure or found.resembling
    questions.add(*search.questions_about(found), *([] if found.sure else [found.question(zone)]))
    excepted = several.left_out([*found.sure, *found.resembling], request, questions, zone)
    kept = [event for event in events if event.id not in excepted]
    if search.spans:
        questions.add(*several.about_scope_in_range(kept, request))
    else:
        questions.add(*several.about_scope_from_now(kept, request.scope))
    if not found.sure:
        return Selection()
    unmeant = {e.id: why for e in found.sure if e.id not in excepted and (why := _why_unmeant(search, e))}
    meant = [event for event in found.sure if event.id not in unmeant]
    scope = request.scope or ("following" if search.is_open else "this")
    named = not search.has_words or several.needs_series(request)
    selection = several.with_scopes(meant, excepted, scope, named=named, next_only=not search.has_end)
    left = [event for event in found.sure if event.id in unmeant]
    for event in left if search.has_end else _first_of_each(left):
        selection.skip(event, *unmeant[event.id])
    for event in _first_of_each([event for event in found.resembling if event.id not in excepted]):
        selection.skip(event, "ambiguous", found.why_not_sure())
    selection.skipped += several.unread(gaps, search.snapshot.directory.calendars)
    selection = _narrowed(call, search.snapshot, request, selection, zone)
    if "in_the_past" not in request.acknowledge:
        several.skip_those_over(selection, zone, call.now)
    return selection


def _first_of_each(events: Sequence[Event]) -> list[Event]:
    """Return one date of each series among `events`, and the single ones."""
    firsts = {event.entry.url: event for event in reversed(events)}
    return [event for event in events if firsts[event.entry.url] is event]


def _why_unmeant(search: EventSearch, event: Event) -> tuple[str, str] | None:
    """Return the reason and the message for a match that is skipped, or None if it is chosen."""
    if search.spans and not several.is_within(event, search.spans, search.zone):
        return "outside_range", say("Too much of it lies outside that range. Its id chooses it.")
    is_over = search.is_open and is_past(event, None, None, search.zone, search.now)
    if is_over and "in_the_past" not in search.request.acknowledge:  # or its series' later dates would stay
        return "in_the_past", several.why_over()
    takes_away = isinstance(search.request, PreviewCancel | PreviewReschedule)
    if takes_away and not (search.has_words or search.calendar) and several.marks_the_day(event):
        return "ambiguous", say("It only marks the day, like a birthday. Its id chooses it.")
    return None


def _narrowed(
    call: Call, snapshot: Snapshot, request: Target, selection: Selection, zone: ZoneInfo
) -> Selection:
    """Keep the events that the user may change, each once and in the copy that the change must be made to."""
    chosen: dict[str, Chosen] = {}
    for each in selection.chosen:
        event = as_planned(snapshot, each.event, zone) or each.event
        try:
            if request.event_ids or request.match_calendar:  # else the best copies were chosen already
                event = target.to_change(snapshot, event, purpose_of(request), zone)
        except Blocked as refusal:
            selection.skipped.append(skipped_for(refusal, several.one_of_many(event), event.entry.calendar))
        else:
            chosen.setdefault(
                event.id if each.scope == "this" else event.entry.url, Chosen(event, each.scope)
            )
    selection.chosen = list(chosen.values())
    several.skip_the_forbidden(selection, request, call.settings)
    if not call.questions.about("match_date", "match_person", "except_text", "except_ids", "scope"):
        if not (selection.chosen or selection.skipped or call.questions.about("event_ids")):
            name = "except_text" if request.except_text else "except_ids"
            call.questions.add(
                Question(name, "invalid", say("That leaves out every event. What should change?"))
            )
        check_size([each.event.entry.url for each in selection.chosen])
    return selection
