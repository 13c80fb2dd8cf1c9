"""Gives an event a rule, changes its rule, or takes it away."""

from dataclasses import replace
from datetime import datetime

from guards.ical.editing.datetimes import RECURRENCE, add_dates, length_of
from guards.ical.editing.editor import ObjectEditor
from guards.ical.editing.errors import UnsupportedEdit
from guards.ical.editing.shift_rrule import rotated
from guards.ical.editing.validate_rrule import check_start, ending_like
from guards.ical.limits import FOREVER, Budget
from guards.ical.reading.masters import read_repeat
from guards.ical.reading.moments import Moment, timing_of
from guards.ical.reading.recurrence import horizon, instances
from guards.ical.reading.series import Added, Series
from guards.ical.syntax.lines import Line
from guards.ical.syntax.rules import CLOCK_PARTS, DAY_PARTS, MONTHS, Rule, read_rule
from guards.model.events import When


def start_repeating(draft: ObjectEditor, when: When, text: str) -> datetime:
    """Make a single event at `when` the first of a series. Gives its slot."""
    master, _ = draft.whole_series()
    zone = draft.author.zone
    start, home = draft.start_for(master, when), draft.home(when)
    # In UTC it would drift when the clocks change, and the rule's days are the author's.
    if start.zone == "UTC" or start.wall.date() != home.wall.date():
        start = home
    length = length_of(master, start, when, zone)
    start = start.at(start.wall.replace(fold=0))
    rule = _typed(read_rule(text), start, draft)
    check_start(rule, start, zone)
    draft.retime(master, start, length)
    master.remove(*RECURRENCE)
    master.add(Line.of("RRULE", str(rule)))
    return start.utc


def stop_repeating(draft: ObjectEditor, slot: datetime) -> None:
    """The occurrence at `slot` is all that remains, as a single event."""
    master, series = draft.whole_series()
    event = draft.overrides.get(slot) or draft.derive(slot)
    if (
        not (event.line("DTSTART") and (event.line("DTEND") or event.line("DURATION")))
        and slot in draft.overrides
    ):
        override = next(each for each in draft.item.overrides if each.slot == slot)
        when = override.timing.when(draft.author.zone)
        start = draft.start_for(event, when)
        draft.place(event, start, length_of(event, start, when, draft.author.zone))
    if series.details.private and (private := master.line("CLASS")):
        event.put(private)
    event.remove("RECURRENCE-ID", *RECURRENCE)
    master.children, draft.overrides = event.children, {}
    draft.revise(master)


def is_current_rule(draft: ObjectEditor, text: str) -> bool:
    if not text or not draft.master or not draft.item.series:
        return False
    series = draft.item.series
    rule = _typed(read_rule(text), draft.start(draft.master), draft)
    return _same_pattern(series, rule) and _end(_under(series, rule)) == _end(series)


def replace_rule(draft: ObjectEditor, text: str) -> None:
    """The series begins on the first day, from its old start on, that fits the new rule."""
    master, old = draft.whole_series()
    zone, start = draft.author.zone, draft.start(master)
    rule = _typed(read_rule(text), start, draft)
    same = _same_pattern(old, rule)
    if not same:
        rule = _on_own_clock(rule, start, draft)
        fitting = instances(
            rule.replace(INTERVAL=None), start.wall, start.wall, horizon(rule, start.wall), Budget()
        )
        start = start.at(datetime.combine(next(fitting, start.wall), start.wall.time()))
    check_start(rule, start, zone)
    new = _under(replace(old, timing=timing_of(start, old.timing.length)), rule)
    if new.timing != old.timing:
        draft.place(master, start, old.timing.length)
    master.put(Line.of("RRULE", str(rule)))
    if same and _end(new) <= _end(old):
        draft.revise(master)  # only ending sooner voids nobody's answer (RFC 6638, 3.2.8)
    else:
        draft.reschedule(master)
    _keep_the_moved(draft, new, start)


def _keep_the_moved(draft: ObjectEditor, new: Series, start: Moment) -> None:
    """An occurrence that was moved outlives its slot, unless the series now ends before that."""
    master, old = draft.whole_series()
    zone, kept = draft.author.zone, []
    for override in draft.item.overrides:
        slot = override.slot
        if new.has(slot, Budget()):
            continue
        was_moved = override.timing.when(zone).start != old.timing.when(zone, old.wall(slot)).start
        if was_moved and not override.cancelled and slot <= (new.repeats[0].last or FOREVER):
            kept.append(Added(slot))
        else:
            del draft.overrides[slot]
    add_dates(master, "RDATE", start, new, kept)


def _typed(rule: Rule, start: Moment, draft: ObjectEditor) -> Rule:
    if start.is_date:
        rule = rule.replace(**dict.fromkeys(CLOCK_PARTS))
    return ending_like(rule, start, draft.author.zone)


def _on_own_clock(rule: Rule, start: Moment, draft: ObjectEditor) -> Rule:
    """The author's Monday morning may be Sunday where the series is kept."""
    days = (start.wall.date() - start.utc.astimezone(draft.author.zone).date()).days if start.zone else 0
    if not days or not rule.has(*DAY_PARTS):
        return rule
    if rule.frequency in MONTHS or rule.has("BYMONTH", "BYMONTHDAY", "BYSETPOS"):
        raise UnsupportedEdit("other_day_in_series_zone")
    return rotated(rule, days)


def _under(series: Series, rule: Rule) -> Series:
    return replace(series, repeats=(read_repeat(series, rule, Budget()),))


def _same_pattern(series: Series, rule: Rule) -> bool:
    start = series.timing.start
    return [read_rule(each.rule).pattern(start) for each in series.repeats] == [rule.pattern(start)]


def _end(series: Series) -> datetime:
    last = series.repeats[0].last
    return series.last_ruled(last) if last else datetime.max
