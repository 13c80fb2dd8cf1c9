"""Which events a request describes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

from guards import names, times
from guards.agenda import Event, others, participants
from guards.events import Contact, Details, Span, When
from guards.language import say
from guards.names import fold
from guards.people import MAX_OPTIONS, is_known
from guards.results import Option, Question, QuestionReason, Unclear
from guards.text import brief


def searchable(details: Details) -> str:
    people = (f"{person.name} {person.email}" for person in participants(details))
    return fold(" ".join([details.title, details.location, details.description, *people]))


def words(query: str | None) -> list[str]:
    return fold(query or "").split()


def has_words(text: str, wanted: Sequence[str]) -> bool:
    return all(word in text for word in wanted)


@dataclass(frozen=True)
class Someone:
    """Everyone whom a name may mean. A title that mentions them counts too, as in "Lunch with Alex"."""

    addresses: frozenset[str]
    mentions: frozenset[str]

    @classmethod
    def called(cls, name: str, contacts: Sequence[Contact]) -> "Someone":
        full_names = (contact.name for contact in contacts if is_known(contact))
        mentions = {fold(text) for text in (name, *full_names)}
        return cls(frozenset(c.email for c in contacts if c.email), frozenset(mentions - {""}))

    def is_in(self, details: Details) -> bool:
        if any(person.email in self.addresses for person in participants(details)):
            return True
        title = fold(details.title)
        return any(
            name in title and re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", title)
            for name in self.mentions
        )


def on_date(event: Event, spans: Sequence[Span], zone: tzinfo) -> bool:
    """An all-day event is not "the meeting at three" or "this afternoon's"."""
    when = event.occurrence.when
    if when.all_day:
        spans = [span for span in spans if (span.end - span.start).total_seconds() >= 23 * 3600]
    return any(when.span(zone).overlaps(span) for span in spans)


@dataclass(frozen=True)
class Candidates:
    events: Sequence[Event]
    certain: bool  # otherwise even a single one is only offered


def candidates(
    events: Sequence[Event], person: str | None, text: str | None, contacts: Sequence[Contact]
) -> Candidates:
    events, certain = [event for event in events if not event.concealed], True
    if wanted := words(text):
        named = [e for e in events if has_words(_heading(e.occurrence.details), wanted)]
        events = named or [e for e in events if has_words(searchable(e.occurrence.details), wanted)]
        certain = bool(named)
    if person:
        known = names.match(person, filter(is_known, contacts))
        strangers = names.match(person, (contact for contact in contacts if not is_known(contact)))
        close = _with(Someone.called(person, known.close + strangers.close), events)
        trusted = close if "@" in person else _with(Someone.called(person, known.close), close)
        events = close or _with(Someone.called(person, known.loose + strangers.loose), events)
        certain = certain and bool(trusted)
    return Candidates(events, certain)


def _heading(details: Details) -> str:
    return fold(f"{details.title} {details.location}")


def _with(someone: Someone, events: Sequence[Event]) -> list[Event]:
    return [event for event in events if someone.is_in(event.occurrence.details)]


class SeveralEvents(Unclear):
    def __init__(self, question: Question, events: Sequence[Event]) -> None:
        super().__init__(question)
        self.events = events


def longest_of_one_day(events: Sequence[Event], zone: tzinfo) -> When | None:
    """Where the candidates share a day, a slot that fits the longest will do whichever is chosen."""
    whens = [event.occurrence.when for event in events]
    if any(w.all_day for w in whens) or len({w.span(zone).start.astimezone(zone).date() for w in whens}) != 1:
        return None
    return max(whens, key=lambda when: when.length)


def choose(found: Candidates, whole_series: bool, zone: tzinfo) -> Event:
    """The one event that is meant. For a whole series, any of its occurrences will do."""
    if found.certain and len({e.entry.url if whole_series else e.id for e in found.events}) == 1:
        return found.events[0]
    question = say("Which event do you mean?") if len(found.events) > 1 else say("Do you mean this event?")
    raise SeveralEvents(which_event("ambiguous", question, found.events, zone), found.events)


def which_event(reason: QuestionReason, question: str, events: Sequence[Event], zone: tzinfo) -> Question:
    events = [event for event in events if not event.concealed]
    if len(events) > MAX_OPTIONS:
        question += " " + say("More events match than are listed; a date narrows them down.")
        # Each event is offered once before a series is offered again.
        firsts = {event.entry.url: event for event in reversed(events)}
        ranked = sorted(events, key=lambda event: firsts[event.entry.url] is not event)
        events = sorted(ranked[:MAX_OPTIONS], key=lambda event: event.position(zone))
    return Question("event_id", reason, question, [Option(label(e, zone), e.id) for e in events])


def label(event: Event, zone: tzinfo) -> str:
    details, calendar = event.occurrence.details, event.entry.calendar
    title = say("busy") if event.concealed else brief(details.title) or say("(untitled)")
    people = ", ".join(brief(person.name or person.email, 40) for person in others(details, calendar)[:5])
    parts = (title, times.describe(event.occurrence.when, zone), people, brief(calendar.name))
    return " · ".join(filter(None, parts))
