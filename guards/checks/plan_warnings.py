"""What a person should know before approving, worked out on the calendar as the whole plan leaves it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime, tzinfo

from guards import ical, times
from guards.checks.overlaps import Overlaps, newly_placed, overlaps
from guards.model.events import SHOWN_DESCRIPTION, Occurrence, Span
from guards.model.i18n import say
from guards.model.text import brief
from guards.model.working_hours import Hours
from guards.plans.effects import Effect, effect_of, newcomers, on_other_dates
from guards.plans.plan import ObjectChange, PlanWarning, Step
from guards.query import availability
from guards.query.agenda import Agenda, Event, duplicates, is_past
from guards.query.calendar_list import CalendarList
from guards.query.labels import CITED, cited_events, cited_people


@dataclass(frozen=True)
class Surroundings:
    agenda: Callable[[Span], Agenda]  # with the plan applied
    directory: CalendarList
    known_addresses: Set[str]
    hours: Hours | None
    zone: tzinfo
    now: datetime  # the preview's, at confirm too, so that both look at the same dates


def warnings_for(steps: Sequence[Step], around: Surroundings) -> tuple[PlanWarning, ...]:
    found: list[PlanWarning] = []
    moves = {step.url: step for step in steps if step.destination}
    for step in steps:
        effects = _effects(step, around.zone)
        own = [
            *_about_time(step, moves.get(step.url, step), effects, around),
            *_about_guests(step, around),
        ]
        for effect, revision in zip(effects, step.revisions, strict=True):
            if not revision.remainder:
                own += _about_change(effect, revision, around)
        found += [_titled(caution, effects[-1]) for caution in own] if len(steps) > 1 else own
    return tuple(dict.fromkeys(found))


def with_notes(steps: Sequence[Step], around: Surroundings) -> tuple[Step, ...]:
    """`steps`, each with a note of the overlaps that are no clash."""
    if all(calendar.busy_rule == "every_event" for calendar in around.directory.calendars):
        return tuple(steps)
    moves = {step.url: step for step in steps if step.destination}
    return tuple(_with_note(step, moves.get(step.url, step), around) for step in steps)


def _with_note(step: Step, last: Step, around: Surroundings) -> Step:
    try:
        placed = newly_placed(step, _effects(step, around.zone), around.zone, around.now)
    except ical.InvalidObject:  # which is a warning
        return step
    if not (events := _overlaps(step, last, placed, around).harmless if placed else []):
        return step
    message = say(
        "At the same time, but no clash, since one of the calendars does not make you busy: {events}.",
        events=cited_events(events, around.zone),
    )
    return step.model_copy(
        update={"notes": (_quoting(PlanWarning(code="conflict", message=message), events, step),)}
    )


def depend_on_others(steps: Sequence[Step], zone: tzinfo, now: datetime) -> bool:
    """Whether a warning can come from another event or from who is known, and so appear after the preview."""
    try:
        return any(newcomers(step) or newly_placed(step, _effects(step, zone), zone, now) for step in steps)
    except ical.InvalidObject:
        return True


def _effects(step: Step, zone: tzinfo) -> list[Effect]:
    return [effect_of(step, revision, zone) for revision in step.revisions]


def _titled(caution: PlanWarning, effect: Effect) -> PlanWarning:
    """Among several steps, "this" does not say which."""
    event = effect.after or effect.before
    title = (brief(event.occurrence.details.title) if event else "") or say("(untitled)")
    message = say("“{title}”: {warning}", title=title, warning=caution.message)
    return caution.model_copy(update={"message": message})


def appeared(now: Sequence[PlanWarning], shown: Sequence[PlanWarning]) -> list[PlanWarning]:
    """The clashes, duplicates and blind spots that the preview did not have."""
    seen = {(caution.code, subject) for caution in shown for subject in caution.subjects}
    return [caution for caution in now if any((caution.code, s) not in seen for s in caution.subjects)]


def _about_change(effect: Effect, revision: ObjectChange, around: Surroundings) -> Iterator[PlanWarning]:
    before, after = (event.occurrence if event else None for event in (effect.before, effect.after))
    if is_past(effect.before, after.when if after else None, effect.scope, around.zone, around.now):
        yield PlanWarning(code="in_the_past", message=say("This changes the calendar in the past."))
    edited = on_other_dates(revision, around.zone)
    edited += [(before.details, after.details)] if before and after else []
    replaced = (old.description for old, new in edited if old.description != new.description)
    if any(len(description) > SHOWN_DESCRIPTION for description in replaced):
        message = say("This replaces a long description, of which the assistant saw only the beginning.")
        yield PlanWarning(code="replaces_unseen_text", message=message)


def _about_guests(step: Step, around: Surroundings) -> Iterator[PlanWarning]:
    for person in newcomers(step):
        if person.email not in around.known_addresses:
            message = say(
                "{person} is in no address book, and in no meeting that you organized or accepted.",
                person=cited_people([person]),
            )
            yield PlanWarning(code="unknown_address", message=message)


def _overlaps(step: Step, last: Step, placed: Sequence[Occurrence], around: Surroundings) -> Overlaps:
    """`last` is the step after which the object is where the whole plan leaves it."""
    calendar = around.directory.at(last.final_place.url)
    assert calendar, "a plan is permitted before it is checked for clashes"
    return overlaps(step, last.final_url, calendar, placed, around.agenda, around.zone)


def _about_time(
    step: Step, last: Step, effects: Sequence[Effect], around: Surroundings
) -> Iterator[PlanWarning]:
    zone = around.zone
    try:
        placed = newly_placed(step, effects, zone, around.now)
    except ical.InvalidObject:
        message = say("This repeats too often to be checked against the rest of the calendar.")
        yield PlanWarning(code="unreadable_events", message=message)
        return
    if not placed:
        return
    found = _overlaps(step, last, placed, around)
    if found.clashes:
        message = say("This overlaps {events}.", events=cited_events(found.clashes, zone))
        yield _quoting(PlanWarning(code="conflict", message=message), found.clashes, step)
    if step.revisions[0].before is None and (twins := _twins(placed, found.neighbours)):
        message = say("The calendar already has {events}.", events=cited_events(twins, zone))
        yield _quoting(PlanWarning(code="duplicate", message=message), twins, step)
    if found.gaps:
        message = say("Some events could not be read, so this time may not be free.")
        subjects = frozenset(gap.ref or gap.source for gap in found.gaps)
        yield PlanWarning(code="unreadable_events", message=message, subjects=subjects)
    timed = [o.when for o in placed if not o.when.all_day and "respond" not in step.actions]
    hours = around.hours
    if outside := [when for when in timed if hours and availability.is_outside(hours, when.span(zone), zone)]:
        message = say("{time} is outside your working hours.", time=times.describe(outside[0], zone))
        yield PlanWarning(code="outside_working_hours", message=message)


def _twins(placed: Sequence[Occurrence], events: Sequence[Event]) -> list[Event]:
    by_start = defaultdict(list)
    for event in events:
        by_start[event.occurrence.when.start].append(event)
    return [twin for o in placed for twin in duplicates(o.details.title, o.when, by_start[o.when.start])]


def _quoting(caution: PlanWarning, events: Sequence[Event], step: Step) -> PlanWarning:
    subjects = frozenset(f"{step.url} {event.id} {event.occurrence.when.start}" for event in events)
    quotes = tuple(event.entry.calendar.place for event in events[:CITED] if not event.concealed)
    about = tuple(dict.fromkeys(event.entry.calendar.place for event in events))
    return caution.model_copy(update={"subjects": subjects, "about": about, "quotes": quotes})
