"""What a preview must ask about a request, apart from its times and its people."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo

from guards import ical, requests, times
from guards.agenda import Event
from guards.events import Response, Scope, When
from guards.language import commas, say, sentences
from guards.planning import cautions
from guards.policy import bans
from guards.resolve import matching
from guards.resolve.copies import Purpose
from guards.results import Option, Question

RESPONSES: dict[str, Response] = {"accept": "accepted", "decline": "declined", "tentative": "tentative"}
_ORGANIZERS = ("title", "location", "description", "add_attendees", "remove_attendees", "repeat")
CHANGES = (*_ORGANIZERS, "reminder_minutes", "move_to_calendar", "clear")


def about_scope(event: Event, asked: Scope | None, zone: tzinfo) -> Iterator[Question]:
    item = event.entry.item
    if item.recurring and asked is None:
        rule = ical.describe_rule(item.rule, zone) if item.rule else ""
        yield ical.which_scope(rule, times.describe(event.occurrence.when, zone))


def about_scope_of_any(candidates: Sequence[Event], asked: Scope | None) -> Iterator[Question]:
    """Where every candidate repeats, the scope is needed whichever is chosen."""
    if asked is None and all(event.entry.item.recurring for event in candidates):
        yield ical.which_scope()


def purpose_of(request: requests.Target) -> Purpose:
    """In what role a request is made. A guest's reminders, and the calendar for their copy, are personal."""
    if isinstance(request, requests.PreviewUpdate):
        edits = request.model_fields_set.intersection(_ORGANIZERS) or set(request.clear) - {
            "reminder_minutes"
        }
        return "organize" if edits else "personal"
    return "respond" if isinstance(request, requests.PreviewRespond) else "organize"


def what_to_change() -> Question:
    question = say("What should change? Give one of: {fields}.", fields=commas(CHANGES))
    return Question("title", "missing", sentences(question, say("A new time is for preview_reschedule.")))


def which_answer() -> Question:
    labels = (say("Accept"), say("Decline"), say("Maybe"))
    options = [Option(label, value) for label, value in zip(labels, RESPONSES, strict=True)]
    return Question("response", "missing", say("What is your answer?"), options)


def contradictions(request: requests.PreviewUpdate, scope: Scope | None) -> Iterator[Question]:
    for name in sorted(set(request.clear) & request.model_fields_set):
        question = say("{name} is both given and cleared. Which is meant?", name=name)
        yield Question("clear", "invalid", question)
    if request.move_to_calendar and scope in ("this", "following"):
        question = say("A series moves to another calendar only as a whole. Move all of it?")
        yield Question("scope", "invalid", question, ical.scope_options("all"))


def incomplete(message: str) -> str:
    return sentences(message, say("Some of the calendar could not be read, so this may be incomplete."))


def about_the_past(
    request: requests.Preview, event: Event | None, when: When | None, zone: tzinfo, now: datetime
) -> Iterator[Question]:
    scope = request.scope if isinstance(request, requests.Target) else None
    if "in_the_past" in request.acknowledge or not cautions.is_past(event, when, scope, zone, now):
        return
    whens = [each for each in (event.occurrence.when if event else None, when) if each]
    earliest = min(whens, key=lambda each: each.span(zone).start)
    question = say("{time} is in the past. Go ahead all the same?", time=times.describe(earliest, zone))
    yield Question("acknowledge", "in_the_past", question, [Option(say("Yes, go ahead"), "in_the_past")])


def about_duplicates(
    request: requests.PreviewCreate, when: When, around: Sequence[Event], zone: tzinfo
) -> Iterator[Question]:
    if "duplicate" in request.acknowledge or not request.title:
        return
    named = [request.calendar] if request.calendar else []
    around = [e for e in around if e.is_the_users or bans(named, e.entry.calendar)]
    for twin in cautions.duplicates(request.title, when, around)[:1]:
        question = say("The calendar already has {event}. Add another?", event=matching.cited([twin], zone))
        yield Question("acknowledge", "duplicate", question, [Option(say("Yes, add another"), "duplicate")])
