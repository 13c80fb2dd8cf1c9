"""The picture of a day: where a plan puts events, where they were, and what lies around them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from guards.model.events import Span, When
from guards.model.i18n import say
from guards.model.text import brief
from guards.plans.changes import changes_in
from guards.plans.plan import Plan
from guards.query import availability
from guards.query.agenda import Agenda, Event
from guards.query.planned_event import PlannedEvent
from guards.times.formatting import name_day

Kind = Literal["before", "after", "clash", "other"]

_DAYS = 3
_FEWEST_HOURS = 4
# In pixels.
_HEIGHT = 280
_HOUR = (22, 48)
_SHORTEST = 20


@dataclass(frozen=True)
class Block:
    """One event's box in the picture."""

    kind: Kind
    title: str
    time: str
    top: int = 0  # pixels
    height: int = 0
    lane: int = 0
    lanes: int = 1


@dataclass(frozen=True)
class Day:
    name: str
    hours: list[tuple[str, int]]  # each one's label and top
    all_day: list[Block]
    blocks: list[Block]
    incomplete: bool


@dataclass(frozen=True)
class Picture:
    """The first few days that a plan touches."""

    days: list[Day]
    more_days: int

    @property
    def kinds(self) -> set[Kind]:
        return {block.kind for day in self.days for block in (*day.all_day, *day.blocks)}


def picture(plan: Plan, agenda: Callable[[Span], Agenda]) -> Picture:
    """Lay out the days that a plan touches. `agenda` has the plan and the reader's policy applied."""
    zone = ZoneInfo(plan.zone)
    touched = list(_touched(plan, zone))
    dates = sorted({event.occurrence.when.span(zone).start.astimezone(zone).date() for _, event in touched})
    return Picture([_day(day, touched, agenda, zone) for day in dates[:_DAYS]], len(dates[_DAYS:]))


def _touched(plan: Plan, zone: ZoneInfo) -> Iterator[tuple[Kind, PlannedEvent]]:
    for step in plan.steps:
        for change, revision in zip(changes_in(step, zone), step.revisions, strict=True):
            if revision.remainder or (step.method == "delete" and step.moves_to):
                continue  # another step shows what becomes of the event
            before, after = change.before, change.after
            if before and not (after and after.occurrence.when == before.occurrence.when):
                yield "before", before
            if after:
                yield "after", after


def _day(
    day: date, touched: Sequence[tuple[Kind, PlannedEvent]], agenda: Callable[[Span], Agenda], zone: ZoneInfo
) -> Day:
    window = When(day, day + timedelta(days=1)).span(zone)
    own = [(kind, event) for kind, event in touched if event.occurrence.when.span(zone).overlaps(window)]
    placed = [event for kind, event in own if kind == "after"]
    around = agenda(window)
    drawn = {(event.entry.url, event.occurrence.when) for event in placed}
    rest = [event for event in around.events if (event.entry.url, event.occurrence.when) not in drawn]
    # The agenda's own versions of the placed events know whether their calendars count.
    planned = [event for event in around.events if (event.entry.url, event.occurrence.when) in drawn]
    others: list[tuple[Kind, Event]] = [
        ("clash" if any(availability.clash(new, e, zone) for new in planned) else "other", e) for e in rest
    ]

    first, last = _hours_around([event for _, event in own], day, zone)
    scale = min(max(_HEIGHT // (last - first), _HOUR[0]), _HOUR[1])
    all_day, blocks = [], []
    shown: list[tuple[Kind, Event | PlannedEvent]] = [*own, *others]
    for kind, event in shown:
        block = _block(kind, event, zone)
        if event.occurrence.when.all_day:
            all_day.append(block)
            continue
        start, end = _hours_of(event, day, zone)
        if start < last and (end > first or start == first):
            top, bottom = (round((hour - first) * scale) for hour in (max(start, first), min(end, last)))
            top = min(top, (last - first) * scale - _SHORTEST)
            blocks.append(replace(block, top=top, height=max(bottom - top, _SHORTEST)))
    hours = [(f"{hour:02}:00", (hour - first) * scale) for hour in range(first, last + 1) if blocks]
    return Day(name_day(day), hours, all_day, _side_by_side(blocks), bool(around.gaps))


def _hours_of(event: Event | PlannedEvent, day: date, zone: ZoneInfo) -> tuple[float, float]:
    """An event's start and end in hours of `day`, by the wall clock even on a day when that is put back."""
    span, midnight = event.occurrence.when.span(zone), datetime(day.year, day.month, day.day, tzinfo=zone)
    end = min(span.end, midnight + timedelta(days=1))
    start_hour, end_hour = ((at.astimezone(zone) - midnight) / timedelta(hours=1) for at in (span.start, end))
    return max(start_hour, 0), max(end_hour, start_hour)


def _hours_around(events: Sequence[PlannedEvent], day: date, zone: ZoneInfo) -> tuple[int, int]:
    spans = [(8, 18) if e.occurrence.when.all_day else _hours_of(e, day, zone) for e in events] or [(8, 18)]
    first = max(math.floor(min(start for start, _ in spans)) - 1, 0)
    last = min(max(math.ceil(max(end for _, end in spans)) + 1, first + _FEWEST_HOURS), 24)
    return min(first, last - _FEWEST_HOURS), last


def _block(kind: Kind, event: Event | PlannedEvent, zone: ZoneInfo) -> Block:
    when = event.occurrence.when
    is_concealed = isinstance(event, Event) and event.concealed
    title = say("Busy") if is_concealed else brief(event.occurrence.details.title) or say("(untitled)")
    time = say("all day") if when.all_day else f"{when.span(zone).start.astimezone(zone):%H:%M}"
    return Block(kind, title, time)


def _side_by_side(blocks: Sequence[Block]) -> list[Block]:
    """Give each block a lane. Blocks that overlap, directly or through others, share the width."""
    groups: list[tuple[list[Block], list[int]]] = []  # each with the bottom of each of its lanes
    for block in sorted(blocks, key=lambda block: block.top):
        if not groups or block.top >= max(groups[-1][1]):
            groups.append(([], []))
        members, bottoms = groups[-1]
        lane = next((lane for lane, bottom in enumerate(bottoms) if bottom <= block.top), len(bottoms))
        bottoms[lane : lane + 1] = [block.top + block.height]
        members.append(replace(block, lane=lane))
    return [replace(block, lanes=len(bottoms)) for members, bottoms in groups for block in members]
