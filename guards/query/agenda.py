"""The events in a span of time, as this user may see them, and what could not be read."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo

from guards import ical
from guards.model.calendars import BusyRule, Calendar, CalendarRef
from guards.model.events import Details, Occurrence, Person, Response, Scope, Span, When, instant
from guards.model.text import fold

_GRACE = timedelta(minutes=5)  # "now" is not in the past by the time that it is asked for

REF_LENGTH = 10


def object_ref(user: str, url: str) -> str:
    """The first part of an event id. It is computed, so every process agrees on it."""
    digest = hashlib.sha256(f"{user} {url}".encode()).digest()
    return base64.b32encode(digest).decode().lower()[:REF_LENGTH]


def participants(details: Details) -> list[Person]:
    everyone = (*details.attendees, *filter(None, [details.organizer]))
    return list({person.email: person for person in reversed(everyone)}.values())[::-1]


def others(details: Details, place: CalendarRef) -> list[Person]:
    return [person for person in participants(details) if person.email not in place.me.addresses]


def my_response(details: Details, place: CalendarRef) -> Response | None:
    mine = [person.response for person in details.attendees if person.email in place.me.addresses]
    return next((response for response in mine if response != "needs_action"), mine[0] if mine else None)


def is_guest_copy(details: Details, place: CalendarRef) -> bool:
    """Whether this is a meeting that someone else organizes. A ticket with no guests is no meeting."""
    organizer = details.organizer
    return bool(details.attendees) and organizer is not None and organizer.email not in place.me.addresses


def organizes(item: ical.CalendarObject, place: CalendarRef) -> bool:
    """Whether no part of an object is someone else's meeting."""
    return not any(is_guest_copy(details, place) for details in item.versions)


def is_busy(details: Details, place: CalendarRef) -> bool:
    return not details.transparent and my_response(details, place) != "declined"


def takes_part(details: Details, place: CalendarRef) -> bool:
    """Whether this is a meeting that the user organizes or is a guest of."""
    people = participants(details) if details.attendees else []
    return any(person.email in place.me.addresses for person in people)


def takes_time(details: Details, calendar: Calendar) -> bool:
    """Whether an event makes the user busy, by the rule of the calendar that holds it."""
    if calendar.busy_rule != "my_meetings":
        return calendar.busy_rule == "every_event" and is_busy(details, calendar)
    people = participants(details) if details.attendees else []
    mine = (p for p in people if p.email in calendar.me.addresses or p.email in calendar.all_addresses)
    return not details.transparent and any(person.response != "declined" for person in mine)


def meeting_key(item: ical.CalendarObject) -> str:
    """What all copies of one meeting have in common (RFC 5546, 2.1.5). Empty for any other event.

    It is a digest, because some programs build the UID from the title.
    """
    organizer = next((d.organizer for d in item.versions if d.organizer and d.attendees), None)
    if not (organizer and item.uid):
        return ""
    return hashlib.sha256(f"{organizer.email} {item.uid}".encode(errors="replace")).hexdigest()[:24]


def is_concealed(details: Details, calendar: Calendar) -> bool:
    return calendar.access == "busy" or (details.private and not calendar.owned)


def _time_alone(details: Details, place: CalendarRef) -> Details:
    """Only what `takes_time` asks: whether the event is busy, and whether the user takes part."""
    if not is_busy(details, place):
        return Details(transparent=True)
    return Details(attendees=(Person(place.me.addresses[0]),) if takes_part(details, place) else ())


def redacted_estimate(problem: ical.InvalidObject, place: CalendarRef) -> ical.BusyEstimate | None:
    """When an unreadable object could be, with nothing of its text or of other people."""
    estimate = ical.estimate_of(problem)
    return estimate and estimate.redacted(lambda details: _time_alone(details, place))


def conceal(item: ical.CalendarObject, calendar: Calendar) -> ical.CalendarObject:
    """`item` without the text that this user may not see."""

    def keep(details: Details) -> Details:
        if not is_concealed(details, calendar):
            return details
        time = _time_alone(details, calendar)
        return replace(time, private=True, attendees=() if calendar.access == "busy" else time.attendees)

    if any(is_concealed(details, calendar) for details in item.versions):
        return item.redacted(keep)
    return item


@dataclass(frozen=True, slots=True)
class AgendaEntry:
    """A stored object that could be read."""

    calendar: Calendar
    url: str
    item: ical.CalendarObject
    stored_ref: str = ""  # where `url` only stands in for the address, which may tell the title
    meeting: str = ""  # its `meeting_key`
    defers: bool = False  # someone else's copy of a meeting, where the user's own copy says if they are busy

    @property
    def ref(self) -> str:
        return self.stored_ref or object_ref(self.calendar.me.user, self.url)


@dataclass(frozen=True, slots=True)
class Event:
    entry: AgendaEntry
    occurrence: Occurrence

    @property
    def id(self) -> str:
        return self.entry.ref + self.occurrence.key

    @property
    def concealed(self) -> bool:
        return is_concealed(self.occurrence.details, self.entry.calendar)

    @property
    def busy(self) -> bool:
        return is_busy(self.occurrence.details, self.entry.calendar)

    @property
    def takes_time(self) -> bool:
        return not self.entry.defers and takes_time(self.occurrence.details, self.entry.calendar)

    @property
    def is_the_users(self) -> bool:
        """Whether it is in a calendar of theirs or one that counts as such, or is a meeting of theirs."""
        calendar = self.entry.calendar
        theirs = calendar.owned or calendar.busy_rule == "every_event"
        return theirs or takes_part(self.occurrence.details, calendar)

    @property
    def identity(self) -> tuple[str, str]:
        """Equal for one occurrence of one meeting, in whichever calendar."""
        return self.entry.meeting or self.entry.ref, self.occurrence.key

    def position(self, zone: tzinfo) -> tuple[datetime, str]:
        return instant(self.occurrence.when.start, zone), self.id


@dataclass(frozen=True, slots=True)
class UnreadableSource:
    """An object, a calendar or an account that could not be read. `span` bounds it, where that is known."""

    source: str  # the calendar's name, or the account's
    reason: str
    ref: str = ""
    span: Span | None = None
    outline: ical.BusyEstimate | None = None  # narrows `span` down
    busy_rule: BusyRule = "every_event"  # of its calendar

    def may_touch(self, span: Span, zone: tzinfo | None = None) -> bool:
        """Whether an event could be in `span`, for a viewer in `zone` or, without one, anywhere."""
        return any(self._times(span, zone))

    def may_take(self, window: Span, zone: tzinfo) -> Iterator[Span]:
        """The times in `window` at which the user could be busy."""
        for span, details in self._times(window, zone) if self.busy_rule != "never" else ():
            counts = self.busy_rule == "every_event" or details.attendees  # an outline keeps only the user
            if counts and not details.transparent and span.start < span.end:
                yield span

    def _times(self, window: Span, zone: tzinfo | None) -> Iterator[tuple[Span, Details]]:
        if self.outline:
            yield from self.outline.spans(window, zone)
        elif self.span is None or self.span.overlaps(window):
            yield self.span or window, Details()


@dataclass(frozen=True)
class Agenda:
    events: Sequence[Event]  # by start
    gaps: Sequence[UnreadableSource]


def gap_for(entry: AgendaEntry, reason: str) -> UnreadableSource:
    """The gap that stands for a readable object whose occurrences are too many to list."""
    calendar = entry.calendar
    counts = not entry.defers and any(takes_time(details, calendar) for details in entry.item.versions)
    return UnreadableSource(
        calendar.name, reason, entry.ref, entry.item.bounds, None, "every_event" if counts else "never"
    )


def expand(
    entries: Iterable[AgendaEntry], gaps: Iterable[UnreadableSource], window: Span, zone: tzinfo
) -> Agenda:
    events: list[Event] = []
    unread = [gap for gap in gaps if gap.may_touch(window, zone)]
    for entry in entries:
        try:
            events += [Event(entry, occurrence) for occurrence in entry.item.occurrences(window, zone)]
        except ical.InvalidObject as problem:
            unread.append(gap_for(entry, problem.reason))
    # All that a concealed event tells is that the time is taken.
    shown = [event for event in events if event.busy or not event.concealed]
    return Agenda(sorted(shown, key=lambda event: event.position(zone)), unread)


def is_past(
    event: Event | None, after: When | None, scope: Scope | None, zone: tzinfo, now: datetime
) -> bool:
    """Whether a change touches an event that is over, or makes one begin before now."""
    if event and scope == "all" and event.entry.item.recurring and event.entry.item.bounds.end > now:
        return False  # whichever occurrence stands for a running series, "all" says that its past is meant
    before = event.occurrence.when if event else None
    if any(when and when.span(zone).end < now - _GRACE for when in (before, after)):
        return True
    if after is None or after.all_day or (before and before.start == after.start):
        return False
    return after.span(zone).start < now - _GRACE


def duplicates(title: str, when: When, events: Sequence[Event]) -> list[Event]:
    return [
        event
        for event in events
        if event.occurrence.when.start == when.start
        and not event.concealed
        and fold(event.occurrence.details.title) == fold(title)
    ]
