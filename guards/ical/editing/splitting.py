"""Cuts a series in two at a recurrence id. Together the halves have the occurrences that the whole had."""

from collections.abc import Callable
from datetime import datetime
from itertools import islice

from guards.ical.editing.datetimes import ending_with
from guards.ical.editing.editor import ObjectEditor
from guards.ical.editing.errors import UnsupportedEdit
from guards.ical.limits import DAWN, SECOND, Budget
from guards.ical.reading.item import CalendarObject
from guards.ical.reading.masters import listed, read_added, read_repeat, recurrence_ids_named
from guards.ical.reading.moments import read_moment
from guards.ical.reading.rscale import day_in_scale
from guards.ical.reading.series import Series
from guards.ical.syntax.lines import Line, escape
from guards.ical.syntax.rules import SECONDS, Rule, read_rule

_MOST_ON_RADICALE = 10_000  # its max_vevent_rrule_occurrence


def keep_before(editor: ObjectEditor, recurrence_id: datetime) -> None:
    """End the series before `recurrence_id`, dropping later overrides and dates."""
    _keep(editor, lambda each: each < recurrence_id)
    master, series = editor.master, editor.item.series
    if not master or not series:
        return
    editor.revise(master)
    if series.first >= recurrence_id:  # only extra dates come earlier
        master.remove("RRULE")
        _begin_at(editor, min([*editor.overrides, *(each.slot for each in series.added)]))
        return
    lines = master.lines("RRULE")
    master.swap({line: _ended(editor, line, recurrence_id) for line in lines})


def _ended(editor: ObjectEditor, line: Line, recurrence_id: datetime) -> Line:
    """Return the RRULE `line` with a COUNT or UNTIL that ends it before `recurrence_id`."""
    master, whole = editor.whole_series()
    rule = read_rule(line.value)
    series = Series(whole.timing, whole.details, repeats=(read_repeat(whole, rule, Budget()),))
    if not any(series.ruled(recurrence_id, None, Budget())):
        return line
    if rule.count:
        return Line.of("RRULE", str(rule.replace(COUNT=_count_before(series, recurrence_id), UNTIL=None)))
    ended = ending_with(rule, editor.start(master), series.last_ruled(recurrence_id - SECOND))
    if _periods(ended, series) > _MOST_ON_RADICALE:  # every fourth hour, say, is fewer by COUNT
        count = sum(
            1 for _ in islice(series.ruled(DAWN, recurrence_id - SECOND, Budget()), _MOST_ON_RADICALE + 1)
        )
        ended = rule.replace(COUNT=count, UNTIL=None) if count <= _MOST_ON_RADICALE else ended
    return Line.of("RRULE", str(ended))


def ends_too_late(calendar_object: CalendarObject) -> bool:
    """Return whether a rule runs so long that Radicale, with its default settings, refuses the object."""
    series = calendar_object.series
    return series is not None and any(
        _periods(read_rule(each.rule), series) > _MOST_ON_RADICALE for each in series.repeats
    )


def _periods(rule: Rule, series: Series) -> float:
    """Count occurrences as Radicale does: every period up to UNTIL, whatever INTERVAL and BYDAY say."""
    if rule.until and rule.frequency in SECONDS:
        return (rule.until.wall - series.first.replace(tzinfo=None)).total_seconds() / SECONDS[rule.frequency]
    return rule.count or 0


def keep_from(editor: ObjectEditor, recurrence_id: datetime, uid: str) -> None:
    """Make the object a new series with that `uid`, which holds the occurrences from `recurrence_id` on."""
    master, series = editor.whole_series()
    _keep(editor, lambda each: each >= recurrence_id)
    first = next((each for each, _ in series.ruled(recurrence_id, None, Budget())), None)
    if first is None:
        master.remove("RRULE")
    elif series.repeats and (rule := read_rule(series.repeats[0].rule)).count:
        master.put(Line.of("RRULE", str(rule.replace(COUNT=rule.count - _count_before(series, first)))))
    if first and series.repeats:
        _refuse_substitute_day(read_rule(series.repeats[0].rule), series.timing.start, series.wall(first))
    _begin_at(editor, first or recurrence_id)
    for event in editor.events:
        event.put(Line.of("UID", escape(uid)))


def _refuse_substitute_day(rule: Rule, old: datetime, new: datetime) -> None:
    """Raise UnsupportedEdit if the start `new` is a day that SKIP put in place of a missing one.

    A series on the 30th that began again on the last day of a short month would stay on the 29th.
    """
    if not rule.rescaled:
        return
    (old_month, old_day), (month, day) = day_in_scale(rule, old), day_in_scale(rule, new)
    month_from_start = rule.frequency == "YEARLY" and not rule.has("BYMONTH", "BYMONTHDAY")
    if (day != old_day and not rule.has("BYMONTHDAY")) or (month != old_month and month_from_start):
        raise UnsupportedEdit("split_at_substitute_day")


def _count_before(series: Series, recurrence_id: datetime) -> int:
    """Count the instances before `recurrence_id`, cancelled ones too, as COUNT does (RFC 5545, 3.8.5.1)."""
    return sum(1 for _ in series.ruled(DAWN, recurrence_id - SECOND, Budget()))


def _begin_at(editor: ObjectEditor, recurrence_id: datetime) -> None:
    master, series = editor.whole_series()
    editor.write_times(master, editor.start(master).at(series.wall(recurrence_id)), series.timing.length)


def _keep(editor: ObjectEditor, wanted: Callable[[datetime], bool]) -> None:
    """Drop the overrides, RDATEs and EXDATEs whose recurrence ids are not `wanted`."""
    editor.overrides = {
        recurrence_id: event for recurrence_id, event in editor.overrides.items() if wanted(recurrence_id)
    }
    master, series = editor.master, editor.item.series
    if not master or not series:
        return

    def recurrence_ids(line: Line, text: str) -> list[datetime]:
        if line.name == "RDATE":
            return [read_added(series, line, text, editor.zones).slot]
        return recurrence_ids_named(series, read_moment(line, editor.zones, text), Budget())

    changes: dict[Line, Line | None] = {}
    for line in master.lines("RDATE") + master.lines("EXDATE"):
        kept = [text for text in listed(line) if any(map(wanted, recurrence_ids(line, text)))]
        if kept != listed(line):
            changes[line] = Line.of(line.name, ",".join(kept), line.parameters.values()) if kept else None
    master.swap(changes)
