"""Cuts a series in two at a slot. Together the halves have the occurrences that the whole had."""

from collections.abc import Callable
from datetime import datetime
from itertools import islice

from guards.ical.editing.datetimes import ending_with
from guards.ical.editing.editor import ObjectEditor
from guards.ical.editing.errors import UnsupportedEdit
from guards.ical.limits import DAWN, SECOND, Budget
from guards.ical.reading.item import CalendarObject
from guards.ical.reading.masters import listed, read_added, read_repeat, slots_named
from guards.ical.reading.moments import read_moment
from guards.ical.reading.rscale import day_in_scale
from guards.ical.reading.series import Series
from guards.ical.syntax.lines import Line, escape
from guards.ical.syntax.rules import SECONDS, Rule, read_rule

_MOST_ON_RADICALE = 10_000  # its max_vevent_rrule_occurrence


def keep_before(draft: ObjectEditor, slot: datetime) -> None:
    _keep(draft, lambda each: each < slot)
    master, series = draft.master, draft.item.series
    if not master or not series:
        return
    draft.revise(master)
    if series.first >= slot:  # only extra dates come earlier
        master.remove("RRULE")
        _begin_at(draft, min([*draft.overrides, *(each.slot for each in series.added)]))
        return
    lines = master.lines("RRULE")
    master.swap({line: _ended(draft, line, slot) for line in lines})


def _ended(draft: ObjectEditor, line: Line, slot: datetime) -> Line:
    master, whole = draft.whole_series()
    rule = read_rule(line.value)
    series = Series(whole.timing, whole.details, repeats=(read_repeat(whole, rule, Budget()),))
    if not any(series.ruled(slot, None, Budget())):
        return line
    if rule.count:
        return Line.of("RRULE", str(rule.replace(COUNT=_count_before(series, slot), UNTIL=None)))
    ended = ending_with(rule, draft.start(master), series.last_ruled(slot - SECOND))
    if _periods(ended, series) > _MOST_ON_RADICALE:  # every fourth hour, say, is fewer by COUNT
        count = sum(1 for _ in islice(series.ruled(DAWN, slot - SECOND, Budget()), _MOST_ON_RADICALE + 1))
        ended = rule.replace(COUNT=count, UNTIL=None) if count <= _MOST_ON_RADICALE else ended
    return Line.of("RRULE", str(ended))


def ends_too_late(item: CalendarObject) -> bool:
    """Whether Radicale, as it comes, refuses the object."""
    series = item.series
    return series is not None and any(
        _periods(read_rule(each.rule), series) > _MOST_ON_RADICALE for each in series.repeats
    )


def _periods(rule: Rule, series: Series) -> float:
    """Radicale takes every period up to UNTIL for an occurrence, whatever INTERVAL and BYDAY say."""
    if rule.until and rule.frequency in SECONDS:
        return (rule.until.wall - series.first.replace(tzinfo=None)).total_seconds() / SECONDS[rule.frequency]
    return rule.count or 0


def keep_from(draft: ObjectEditor, slot: datetime, uid: str) -> None:
    master, series = draft.whole_series()
    _keep(draft, lambda each: each >= slot)
    first = next((each for each, _ in series.ruled(slot, None, Budget())), None)
    if first is None:
        master.remove("RRULE")
    elif series.repeats and (rule := read_rule(series.repeats[0].rule)).count:
        master.put(Line.of("RRULE", str(rule.replace(COUNT=rule.count - _count_before(series, first)))))
    if first and series.repeats:
        _refuse_a_stand_in(read_rule(series.repeats[0].rule), series.timing.start, series.wall(first))
    _begin_at(draft, first or slot)
    for event in draft.events:
        event.put(Line.of("UID", escape(uid)))


def _refuse_a_stand_in(rule: Rule, old: datetime, new: datetime) -> None:
    """A series on the 30th that began anew on the last day of a short month would stay on the 29th."""
    if not rule.rescaled:
        return
    (old_month, old_day), (month, day) = day_in_scale(rule, old), day_in_scale(rule, new)
    month_from_start = rule.frequency == "YEARLY" and not rule.has("BYMONTH", "BYMONTHDAY")
    if (day != old_day and not rule.has("BYMONTHDAY")) or (month != old_month and month_from_start):
        raise UnsupportedEdit("split_at_substitute_day")


def _count_before(series: Series, slot: datetime) -> int:
    """Cancelled ones too: COUNT is reckoned before exceptions (RFC 5545, 3.8.5.1)."""
    return sum(1 for _ in series.ruled(DAWN, slot - SECOND, Budget()))


def _begin_at(draft: ObjectEditor, slot: datetime) -> None:
    master, series = draft.whole_series()
    draft.place(master, draft.start(master).at(series.wall(slot)), series.timing.length)


def _keep(draft: ObjectEditor, wanted: Callable[[datetime], bool]) -> None:
    draft.overrides = {slot: event for slot, event in draft.overrides.items() if wanted(slot)}
    master, series = draft.master, draft.item.series
    if not master or not series:
        return

    def slots(line: Line, text: str) -> list[datetime]:
        if line.name == "RDATE":
            return [read_added(series, line, text, draft.zones).slot]
        return slots_named(series, read_moment(line, draft.zones, text), Budget())

    changes: dict[Line, Line | None] = {}
    for line in master.lines("RDATE") + master.lines("EXDATE"):
        kept = [text for text in listed(line) if any(map(wanted, slots(line, text)))]
        if kept != listed(line):
            changes[line] = Line.of(line.name, ",".join(kept), line.parameters.values()) if kept else None
    master.swap(changes)
