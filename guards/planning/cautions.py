"""What a person should know before approving, worked out on the calendar as the whole plan leaves it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from guards import availability, ical, times
from guards.agenda import Agenda, Event, Gap, is_busy
from guards.events import SHOWN_DESCRIPTION, Occurrence, Scope, Span, When
from guards.hours import Hours
from guards.language import say, semicolons
from guards.permission import newcomers
from guards.plan import Caution, Revision, Step, item_in
from guards.planning.effects import Effect, effect_of, on_other_dates
from guards.resolve import matching
from guards.resolve.people import label
from guards.text import brief, fold

_HORIZON = timedelta(days=366)  # how far a series is checked
_GRACE = timedelta(minutes=5)  # "now" is not in the past by the time that it is asked for
_NAMED = 3


@dataclass(frozen=True)
class Surroundings:
    agenda: Callable[[Span], Agenda]  # with the plan applied
    known_addresses: Set[str]
    hours: Hours | None
    zone: tzinfo
    now: datetime  # the preview's, at confirm too, so that both look at the same dates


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


def cautions(steps: Sequence[Step], around: Surroundings) -> tuple[Caution, ...]:
    found: list[Caution] = []
    moved = {step.url: step.final_url for step in steps if step.destination}
    for step in steps:
        effects = _effects(step, around.zone)
        own = [
            *_about_time(step, moved.get(step.url, step.url), effects, around),
            *_about_guests(step, around),
        ]
        for effect, revision in zip(effects, step.revisions, strict=True):
            if not revision.remainder:
                own += _about_change(effect, revision, around)
        found += [_titled(caution, effects[-1]) for caution in own] if len(steps) > 1 else own
    return tuple(dict.fromkeys(found))


def depend_on_others(steps: Sequence[Step], zone: tzinfo, now: datetime) -> bool:
    """Whether a warning can come from another event or from who is known, and so appear after the preview."""
    try:
        return any(newcomers(step) or _newly_placed(step, _effects(step, zone), zone, now) for step in steps)
    except ical.Unreadable:
        return True


def _effects(step: Step, zone: tzinfo) -> list[Effect]:
    return [effect_of(step, revision, zone) for revision in step.revisions]


def _titled(caution: Caution, effect: Effect) -> Caution:
    """Among several steps, "this" does not say which."""
    event = effect.after or effect.before
    title = (brief(event.occurrence.details.title) if event else "") or say("(untitled)")
    message = say("“{title}”: {warning}", title=title, warning=caution.message)
    return caution.model_copy(update={"message": message})


def appeared(now: Sequence[Caution], shown: Sequence[Caution]) -> list[Caution]:
    """The clashes, duplicates and blind spots that the preview did not have."""
    seen = {(caution.code, subject) for caution in shown for subject in caution.subjects}
    return [caution for caution in now if any((caution.code, s) not in seen for s in caution.subjects)]


def _about_change(effect: Effect, revision: Revision, around: Surroundings) -> Iterator[Caution]:
    before, after = (event.occurrence if event else None for event in (effect.before, effect.after))
    if is_past(effect.before, after.when if after else None, effect.scope, around.zone, around.now):
        yield Caution(code="in_the_past", message=say("This changes the calendar in the past."))
    edited = on_other_dates(revision, around.zone)
    edited += [(before.details, after.details)] if before and after else []
    replaced = (old.description for old, new in edited if old.description != new.description)
    if any(len(description) > SHOWN_DESCRIPTION for description in replaced):
        message = say("This replaces a long description, of which the assistant saw only the beginning.")
        yield Caution(code="replaces_unseen_text", message=message)


def _about_guests(step: Step, around: Surroundings) -> Iterator[Caution]:
    for person in newcomers(step):
        if person.email not in around.known_addresses:
            message = say(
                "{person} is in no address book, and in no meeting that you organized or accepted.",
                person=label(person),
            )
            yield Caution(code="unknown_address", message=message)


def _about_time(step: Step, url: str, effects: Sequence[Effect], around: Surroundings) -> Iterator[Caution]:
    """`url` is where the whole plan leaves the step's object."""
    try:
        placed = _newly_placed(step, effects, around.zone, around.now)
    except ical.Unreadable:
        message = say("This repeats too often to be checked against the rest of the calendar.")
        yield Caution(code="unreadable_events", message=message)
        return
    if not placed:
        return
    zone = around.zone
    spans = [occurrence.when.span(zone) for occurrence in placed]
    agenda = around.agenda(Span(spans[0].start, max(span.end for span in spans)))
    rest = Agenda([event for event in agenda.events if event.entry.url != url], agenda.gaps)
    busy = [span for span, o in zip(spans, placed, strict=True) if is_busy(o.details, step.calendar)]
    placed_keys = {occurrence.key for occurrence in placed}
    clashes = [
        event
        for event in availability.clashes(busy, agenda, zone)
        if event.entry.url != url or event.occurrence.key not in placed_keys
    ]
    if clashes:
        message = say("This overlaps {events}.", events=_listed(clashes, zone))
        yield _quoting(Caution(code="conflict", message=message), clashes, step)
    if step.revisions[0].before is None and (twins := _twins(placed, rest)):
        message = say("The calendar already has {events}.", events=_listed(twins, zone))
        yield _quoting(Caution(code="duplicate", message=message), twins, step)
    if gaps := [gap for gap in agenda.gaps if _may_clash(gap, busy, zone)]:
        message = say("Some events could not be read, so this time may not be free.")
        subjects = frozenset(gap.ref or gap.source for gap in gaps)
        yield Caution(code="unreadable_events", message=message, subjects=subjects)
    timed = [o.when for o in placed if not o.when.all_day and "respond" not in step.actions]
    hours = around.hours
    if outside := [when for when in timed if hours and availability.is_outside(hours, when.span(zone), zone)]:
        message = say("{time} is outside your working hours.", time=times.describe(outside[0], zone))
        yield Caution(code="outside_working_hours", message=message)


def _newly_placed(step: Step, effects: Sequence[Effect], zone: tzinfo, now: datetime) -> list[Occurrence]:
    """The occurrences that take up time which the object did not take up before."""
    afters = [(effect.after, effect.scope) for effect in effects if effect.after]
    new = item_in(step.after)
    if new is None or not afters:
        return []
    spans = [event.occurrence.when.span(zone) for event, _ in afters]
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    if any(scope in ("following", "all") for _, scope in afters):
        start = min(start, max(now, new.bounds.start))
        end = max(end, max(start, now) + _HORIZON)
    window = Span(start, end + timedelta(seconds=1))
    earlier = step.revisions[0].before
    old = item_in(earlier)
    were, are = old.occurrences(window, zone) if old else [], new.occurrences(window, zone)
    # Counted, and those that stay come first: an occurrence may land on another of its own series.
    held = Counter((each.when, is_busy(each.details, step.calendar)) for each in were)
    staying = {(each.key, each.when) for each in were}
    placed = []
    for each in sorted(are, key=lambda each: (each.key, each.when) not in staying):
        time = each.when, is_busy(each.details, step.calendar)
        held[time] -= 1
        if held[time] < 0:
            placed.append(each)
    return sorted(placed, key=lambda each: each.when.span(zone).start)


def _may_clash(gap: Gap, spans: Sequence[Span], zone: tzinfo) -> bool:
    if not spans:
        return False
    window = Span(spans[0].start, max(span.end for span in spans))
    return any(map(availability.overlap_test(spans), gap.may_take(window, zone)))


def _twins(placed: Sequence[Occurrence], agenda: Agenda) -> list[Event]:
    by_start = defaultdict(list)
    for event in agenda.events:
        by_start[event.occurrence.when.start].append(event)
    return [twin for o in placed for twin in duplicates(o.details.title, o.when, by_start[o.when.start])]


def _listed(events: Sequence[Event], zone: tzinfo) -> str:
    named = semicolons(matching.label(event, zone) for event in events[:_NAMED])
    if len(events) <= _NAMED:
        return named
    return say("{events}; and {count} more", events=named, count=len(events) - _NAMED)


def _quoting(caution: Caution, events: Sequence[Event], step: Step) -> Caution:
    subjects = frozenset(f"{step.url} {event.id} {event.occurrence.when.start}" for event in events)
    quotes = tuple(event.entry.calendar.place for event in events[:_NAMED] if not event.concealed)
    about = tuple(dict.fromkeys(event.entry.calendar.place for event in events))
    return caution.model_copy(update={"subjects": subjects, "about": about, "quotes": quotes})
