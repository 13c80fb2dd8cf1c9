"""Free slots as the options of a question about a start."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo

from guards import availability, times
from guards.agenda import Gap
from guards.events import Person, Span, When
from guards.hours import WAKING_HOURS, Hours
from guards.language import commas, say, sentences
from guards.resolve import people
from guards.results import Option, Question

_OPTIONS = 6
_USUAL = timedelta(hours=1)  # while the length is still open


@dataclass(frozen=True)
class Taken:
    """The time that is or may be taken, and what is not known."""

    spans: Sequence[Span]
    gaps: Sequence[Gap]
    unchecked: Sequence[Person]


def caveats(taken: Taken, *, waking_hours: bool) -> list[str]:
    notes = []
    if waking_hours:
        notes.append(say("No working hours are set, so slots lie between 08:00 and 20:00."))
    if taken.unchecked:
        who = commas(map(people.label, taken.unchecked))
        notes.append(say("The calendars of {people} could not be checked.", people=who))
    return notes


def still_ahead(window: Span, now: datetime) -> Span:
    soon = now.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return Span(min(max(window.start, soon), window.end), window.end)


def with_options(
    timing: times.Timing, taken: Taken, hours: Hours | None, current: When | None, zone: tzinfo, now: datetime
) -> list[Question]:
    """The questions of `timing`. `current` is the time of the event that is being moved."""
    assert timing.window
    # Someone who asks for Saturday, or for the evening, is not after working hours.
    usable = filter(None, (hours, None if hours and timing.part_of_day else WAKING_HOURS))
    limits = next((each for each in usable if any(each.within(timing.window, zone))), None)
    periods = availability.free_periods(still_ahead(timing.window, now), taken.spans, limits, zone)
    length = timedelta(minutes=timing.minutes) if timing.minutes else _USUAL
    if not timing.minutes and all(period.end - period.start < _USUAL for period in periods):
        length /= 2
    options = [
        Option(_label(slot, zone, bool(timing.minutes)), times.iso(slot.span.start, zone))
        for slot in availability.slots(periods, length, _OPTIONS + 1)
        if current is None or slot.span.start != current.start
    ][:_OPTIONS]

    notes = [] if options else [say("No slot is free then; name a time.")]
    if timing.window.end <= now:
        notes = [say("That time is over.")]
    elif options:
        notes = [say("The options are free.")]
    notes += caveats(taken, waking_hours=hours is None and limits is not None)
    if hours and limits is not hours:
        notes.append(say("That is outside your working hours."))
    if taken.gaps and not options:
        notes.append(say("Some events could not be read, so this time may not be free."))
    return [
        replace(q, question=sentences(q.question, *notes), options=_merged(q.options, options, taken, length))
        if q.field == "start"
        else q
        for q in timing.questions
    ]


def _merged(
    offered: Sequence[Option], free: Sequence[Option], taken: Taken, length: timedelta
) -> list[Option]:
    """What the phrase itself suggests, such as the same clock time, stays on offer if it is free too."""

    def is_free(option: Option) -> bool:
        start = datetime.fromisoformat(str(option.value)).astimezone(UTC)
        return not any(Span(start, start + length).overlaps(span) for span in taken.spans)

    return list({option.value: option for option in (*filter(is_free, offered), *free)}.values())


def _label(slot: availability.Slot, zone: tzinfo, length_is_known: bool) -> str:
    if length_is_known:
        return times.describe(When(slot.span.start, slot.span.end), zone)
    return say("{time} is free", time=times.describe(When(slot.span.start, slot.free.end), zone))
