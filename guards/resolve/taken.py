"""Collects the busy time in a search for free slots, and explains why slots are missing or unsure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta, tzinfo

from guards.model.events import Person, Span
from guards.model.i18n import say
from guards.query.agenda import Event, UnreadableSource
from guards.query.availability import overlap_test
from guards.query.labels import cited_events, cited_people
from guards.resolve import meeting_copies


@dataclass(frozen=True)
class Taken:
    """The time that is or may be taken, and what could not be checked."""

    events: Sequence[tuple[Span, Event]]
    guests: dict[Person, list[Span]] = field(default_factory=dict)  # when each is busy
    doubts: Sequence[Span] = ()  # times that an unreadable object may take
    gaps: Sequence[UnreadableSource] = ()
    unchecked: Sequence[Person] = ()  # the guests for whom the server gave no busy times
    blind: bool = False  # the user's mail address is not known, so neither is which meetings they declined

    @property
    def certain(self) -> list[Span]:
        """The times that are known to be taken."""
        return [*(span for span, _ in self.events), *(s for busy in self.guests.values() for s in busy)]

    @property
    def spans(self) -> list[Span]:
        """The times that are or may be taken."""
        return [*self.certain, *self.doubts]


def causes(taken: Taken, searched: Sequence[Span], length: timedelta, zone: tzinfo) -> list[str]:
    """Say why the `searched` periods have no slot of that `length`, the longest event first."""
    if not searched:
        return [say("What is left of that range lies outside your hours.")]
    roomy = [period for period in searched if period.end - period.start >= length]
    if not roomy:
        return [say("Your hours in that range have no stretch of that length.")]
    overlaps = overlap_test(roomy)
    once = {event.id for event, _ in meeting_copies.merged([event for _, event in taken.events])}
    events = [(span, event) for span, event in taken.events if event.id in once and overlaps(span)]
    longest = [event for _, event in sorted(events, key=lambda each: each[0].start - each[0].end)]
    guests = [guest for guest, busy in taken.guests.items() if any(map(overlaps, busy))]
    notes = [say("The time is taken by {events}.", events=cited_events(longest, zone))] if events else []
    if guests:
        notes.append(say("Busy then: {people}.", people=cited_people(guests)))
    if any(map(overlaps, taken.doubts)):
        notes.append(say("Some events could not be read, so this time may not be free."))
    return notes


def caveats(taken: Taken, *, waking_hours: bool) -> list[str]:
    """Say what the slots do not take into account."""
    notes = []
    if waking_hours:
        notes.append(say("No working hours are set, so slots lie between 08:00 and 20:00."))
    if taken.unchecked:
        who = cited_people(taken.unchecked)
        notes.append(say("The calendars of {people} could not be checked.", people=who))
    if taken.blind:
        notes.append(
            say(
                "Your mail address is not known, so meetings that you declined could not be told apart from "
                "those that you attend. Give it in Calwarden's settings (CALWARDEN_EMAIL)."
            )
        )
    return notes
