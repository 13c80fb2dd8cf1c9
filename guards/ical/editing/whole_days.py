"""Converts Outlook's all-day series, which have a flag and times from midnight to midnight, to dates."""

from guards.ical.editing.datetimes import ending_with, put_dates, put_moment, write_times
from guards.ical.editing.editor import ObjectEditor
from guards.ical.reading.moments import Moment
from guards.ical.syntax.lines import Line
from guards.ical.syntax.rules import read_rule


def with_dates(editor: ObjectEditor) -> ObjectEditor:
    """Return an editor on the same series, rewritten with DATE values if it is all-day.

    That is needed before its times or rule change, since its start, UNTIL and exceptions must have one type.
    """
    master, series = editor.whole_series()
    if not series.timing.all_day or editor.start(master).is_date:
        return editor
    start = Moment(series.timing.start, is_date=True)
    write_times(master, start, series.timing.length, editor.zones)
    put_dates(master, start, series)
    for repeat in series.repeats:
        if repeat.last and (rule := read_rule(repeat.rule)).until:
            master.put(Line.of("RRULE", str(ending_with(rule, start, series.last_ruled(repeat.last)))))
    for override in editor.item.overrides:
        event, event_time = editor.overrides[override.slot], override.timing
        put_moment(event, "RECURRENCE-ID", start.at(series.wall(override.slot)), editor.zones)
        if event_time.all_day:
            write_times(event, start.at(event_time.start), event_time.length, editor.zones)
    for event in editor.events:
        editor.revise(event)
    return editor.reopened()
