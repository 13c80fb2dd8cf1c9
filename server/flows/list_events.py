"""The tool that lists, searches, picks and adds up events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from guards import times
from guards.model.calendars import ALL_TIME, Calendar
from guards.model.events import Span, When
from guards.model.i18n import say, say_count, sentences
from guards.model.results import NeedsClarification, Question, Result
from guards.model.text import brief
from guards.model.working_time import WorkingTime
from guards.query import days_off, picking, search
from guards.query.agenda import Event, UnreadableSource
from guards.query.totals import Totals, totals
from guards.render import as_json, event_lists, size
from guards.request.arguments import ListEvents
from guards.request.cursor import Cursor, resume, search_of
from guards.resolve import matching, meeting_copies, names, people
from guards.resolve.guesses import Guesses
from server.flows.call import Call
from server.flows.read import found, zone_of
from server.runtime import discovery
from server.runtime.snapshot import Snapshot, sync

_YEAR = timedelta(days=366)
_REACHES = (timedelta(days=8), timedelta(days=62), _YEAR, 5 * _YEAR)  # of the next or the previous event


async def list_events(call: Call, request: ListEvents) -> Result:
    """Return a page of the events that match, one of them, or their totals."""
    questions, work = call.questions, call.settings.preferences.work
    request, cursor = questions.attempt(resume, request) or (request, None)
    zone = zone_of(call, request.timezone)
    guesses, read = Guesses(request, zone), partial(_window, zone=zone, now=call.now, work=work)
    questions.add(*guesses.mistakes())
    window = cursor.window if cursor else questions.attempt(guesses.read, read)
    if window:
        times.check_range(window)
    since = cursor.since if cursor else None
    if request.changed_since and not since:
        since = questions.attempt(times.read_since, request.changed_since, zone=zone, now=call.now, work=work)
    if request.totals and request.which:
        questions.add(Question("which", "invalid", say("Totals are of a whole range. Leave which out.")))
    calendars = discovery.reachable(await discovery.list_calendars(call.service))
    calendar = questions.attempt(calendars.named, request.calendar, "calendar") if request.calendar else None
    window = questions.settled(window)

    # A clash may be with an event in any calendar.
    snapshot = await sync(call.service, calendars, None if request.conflicts else calendar)
    query = _Query(snapshot, request, zone, call.now, calendar, since)
    await query.look_up_person()

    def answer() -> tuple[_Matches, str, as_json.Json]:
        matches = query.run(window, cursor)
        if matches.is_empty and query.perhaps:
            raise NeedsClarification(query.perhaps)
        return matches, *_answer(query, matches, window, cursor)

    matches, message, data = await call.service.run_in_thread(answer)
    # A search through years that nobody named is about the events alone.
    if not cursor and (request.start or request.end or window.end - window.start <= _REACHES[0]):
        data |= days_off.listed(work, window, zone)
        message = sentences(
            message, days_off.worked_nearby(work, window, zone), days_off.unpublished(work, window, zone)
        )
    return guesses.in_read(
        found(message, matches.gaps, zone, range=event_lists.searched(window, zone), **data)
    )


def _window(request: ListEvents, zone: ZoneInfo, now: datetime, work: WorkingTime) -> Span:
    """Return the range to search."""
    words = bool(request.query or request.person)
    if not (request.start or request.end):
        if request.which in ("next", "previous"):
            return _from_now(request.which, now, _REACHES[-1])
        if request.response or request.changed_since or request.conflicts:
            return Span(now, now + _YEAR)
    open_ended = bool(
        words or request.response or request.changed_since or request.conflicts or request.which
    )
    return times.read_range(
        request.start, request.end, zone=zone, now=now, searching=words, open_ended=open_ended, work=work
    )


def _from_now(which: picking.Which, now: datetime, reach: timedelta) -> Span:
    return Span(now, now + reach) if which == "next" else Span(now - reach, now)


@dataclass(frozen=True)
class _Matches:
    """The events that a query found, each once, and what it could not read."""

    events: Sequence[Event]
    gaps: Sequence[UnreadableSource]
    also_in: dict[str, Sequence[Calendar]]  # by id, here and below
    conflicts: dict[str, list[str]]
    totals: Totals | None = None  # in place of `events`

    @property
    def is_empty(self) -> bool:
        return not (self.totals.count if self.totals else self.events)


@dataclass
class _Query:
    """One request's conditions, ready to be run over any window."""

    snapshot: Snapshot
    request: ListEvents
    zone: ZoneInfo
    now: datetime
    calendar: Calendar | None
    since: datetime | None
    someone: matching.Someone | None = None
    perhaps: Question | None = None  # whom `person` may mean, to be asked if it finds nothing
    unread_people: Sequence[UnreadableSource] = field(default_factory=list)

    async def look_up_person(self) -> None:
        if name := self.request.person:
            known = await self.snapshot.people()
            matches = await self.snapshot.service.run_in_thread(lambda: names.match(name, known.contacts))
            self.someone, self.unread_people = matching.Someone.called(name, matches.close), known.gaps
            if not matches.close and any(contact.email for contact in matches.loose):
                self.perhaps = people.who_is(name, matches.loose, "person")

    def run(self, window: Span, cursor: Cursor | None) -> _Matches:
        """Return what matches in `window`, or enough of it for a page, or the event that `which` names."""
        which = self.request.which
        if self.request.totals:
            return self._added_up(window)
        if which is None:
            return self._enough(window, cursor) or self._matches(window)
        matches = _Matches([], [], {}, {})
        for part in self._widening(which, window):
            matches = self._matches(part)
            if event := picking.one_of(self._contenders(matches.events), which, self.now, self.zone):
                return replace(matches, events=[event])
        return replace(matches, events=[])

    def _added_up(self, window: Span) -> _Matches:
        """Return the totals of `window`, a year at a time unless a match depends on the other events."""
        step = window.end - window.start if self.request.query or self.request.conflicts else _YEAR
        gaps: dict[UnreadableSource, None] = {}

        def begun(since: datetime, part: Span) -> Iterator[Event]:
            matches = self._matches(part)
            gaps.update(dict.fromkeys(matches.gaps))
            return (e for e in self.attended(matches.events) if e.position(self.zone)[0] >= since)

        def events() -> Iterator[Event]:
            start, counted = window.start, ALL_TIME.start
            while counted < window.end:
                end = start + min(step, window.end - start)
                yield from begun(counted, Span(start, end))
                start = counted = end

        added = totals(events(), window, self.zone)
        return _Matches([], list(gaps), {}, {}, added)

    def _enough(self, window: Span, cursor: Cursor | None) -> _Matches | None:
        """Return the matches in the beginning of a long range, if they more than fill the page.

        That will not do where an event's place in the answer depends on the events after it.
        """
        request = self.request
        if request.query or request.conflicts or request.response or request.changed_since:
            return None
        start = max(window.start, cursor.after[0]) if cursor else window.start
        for reach in (each for each in _REACHES if 4 * each < window.end - start):
            matches = self._matches(Span(start, start + reach))
            if any((series := e.entry.item.series) and series.yearly_cost for e in matches.events):
                break  # over the whole range it may be too costly, and is then named and not listed
            if len(_after(cursor, matches.events, self.zone)) > request.limit:
                later = self.snapshot.agenda(window, self.zone, only=lambda _: False).gaps
                return replace(matches, gaps=list(dict.fromkeys([*matches.gaps, *later])))
        return None

    def _widening(self, which: picking.Which, window: Span) -> Iterator[Span]:
        """Yield ever more of `window`, since the next or the previous event is mostly near."""
        for reach in _REACHES if which in ("next", "previous") else ():
            near = _from_now(which, self.now, reach)
            part = Span(max(near.start, window.start), min(near.end, window.end))
            if part.start < part.end and part != window:
                yield part
        yield window

    def _contenders(self, events: Sequence[Event]) -> Sequence[Event]:
        """Return the events that can be the next or the first one. Unless it is asked for, no birthday is."""
        events = self.attended(events)
        if self.request.query or self.request.response or self.calendar:
            return events
        return picking.without_notes(events, self.request.which)

    def attended(self, events: Sequence[Event]) -> list[Event]:
        """Return `events` without other people's and the declined ones, unless those were asked for."""
        return [
            event
            for event in events
            if (self.calendar or event.is_the_users)
            and (self.request.response or not picking.is_declined(event))
        ]

    def _matches(self, window: Span) -> _Matches:
        request, someone = self.request, self.someone
        if request.conflicts:
            agenda = self.snapshot.agenda(window, self.zone)
        else:
            any_of = someone.addresses | someone.mentions if someone else ()
            agenda = self.snapshot.agenda(
                window, self.zone, all_of=search.index_words(request.query), any_of=any_of
            )
        events = [event for event in agenda.events if self._fits(event)]
        rows = meeting_copies.merged(search.queried(events, request.query))
        clashes: dict[str, list[str]] = {}
        if request.conflicts:
            rows, clashes = _clashing(rows, agenda.events, self.zone)
        gaps = list(dict.fromkeys([*agenda.gaps, *self.unread_people]))
        also_in = {event.id: calendars for event, calendars in rows if calendars}
        return _Matches([event for event, _ in rows], gaps, also_in, clashes)

    def _fits(self, event: Event) -> bool:
        response = self.request.response
        return (
            (self.calendar is None or event.entry.calendar.url == self.calendar.url)
            and (self.someone is None or self.someone.is_in(event.occurrence.details))
            and (response is None or (picking.is_answered(event, response) and not event.entry.defers))
            and (self.since is None or picking.has_changed(event, self.since, self.now))
        )


def _clashing(
    rows: Sequence[tuple[Event, Sequence[Calendar]]], everything: Sequence[Event], zone: ZoneInfo
) -> tuple[list[tuple[Event, Sequence[Calendar]]], dict[str, list[str]]]:
    """Return the rows that clash with any of `everything`, and by id with what."""
    busy = [event for event, _ in meeting_copies.merged([e for e in everything if e.takes_time])]
    clashes = picking.conflicts(busy, zone)
    return [row for row in rows if row[0].id in clashes], clashes


def _after(cursor: Cursor | None, events: Sequence[Event], zone: ZoneInfo) -> Sequence[Event]:
    return [event for event in events if event.position(zone) > cursor.after] if cursor else events


def _answer(
    query: _Query, matches: _Matches, window: Span, cursor: Cursor | None
) -> tuple[str, as_json.Json]:
    """Return the message and the data of the result."""
    request, zone, events = query.request, query.zone, matches.events
    if added := matches.totals:
        return event_lists.totals_message(added), {"totals": event_lists.totals(added)}
    more_dates: dict[str, int] = {}
    # An invitation or a change is one thing, however often its series comes up in a year.
    if (request.response or request.changed_since) and not request.end and window.end - window.start >= _YEAR:
        more_dates = picking.once_each(events)
        events = [event for event in events if event.id in more_dates]
    events = _after(cursor, events, zone)
    rows = (
        event_lists.row(
            e, zone, matches.also_in.get(e.id, ()), matches.conflicts.get(e.id), more_dates.get(e.id)
        )
        for e in events[: request.limit]
    )
    page = size.first_page(rows)
    data: as_json.Json = {"events": page}
    message = say_count("{count} event.", "{count} events.", len(page)) if page else _nothing(query, window)
    if query.since:
        since = times.iso(query.since, zone)
        message = sentences(
            message, say("Changes count from {time}. Deleted events are not listed.", time=since)
        )
    if len(events) > len(page):
        message = sentences(message, say("There are more; next_cursor continues the list."))
        last = events[len(page) - 1].position(zone)
        rest = Cursor(
            search=search_of(request), start=window.start, end=window.end, after=last, since=query.since
        )
        data["next_cursor"] = rest.encode()
    return message, data


def _nothing(query: _Query, window: Span) -> str:
    """Say that nothing was found, without saying that a time is empty where only a part was searched."""
    request, time = query.request, times.describe(When(window.start, window.end), query.zone)
    if request.cursor:
        return say("There are no more events.")
    if search_of(request).keys() - {"start", "end", "timezone", "calendar"}:
        return say("Nothing matches that search in {time}. There may be other events then.", time=time)
    if request.calendar:
        return say("“{calendar}” has no events in {time}.", calendar=brief(request.calendar), time=time)
    return say("No events in {time}.", time=time)
