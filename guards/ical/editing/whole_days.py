"""Outlook's whole days, which are a flag beside times from midnight to midnight."""

from guards.ical.editing.datetimes import ending_with, place, put_dates, put_moment
from guards.ical.editing.editor import ObjectEditor
from guards.ical.reading.moments import Moment
from guards.ical.syntax.lines import Line
from guards.ical.syntax.rules import read_rule


def with_dates(draft: ObjectEditor) -> ObjectEditor:
    """The same series, written with dates if it lasts whole days. Its rule and exceptions need one form."""
    master, series = draft.whole_series()
    if not series.timing.all_day or draft.start(master).is_date:
        return draft
    start = Moment(series.timing.start, is_date=True)
    place(master, start, series.timing.length, draft.zones)
    put_dates(master, start, series)
    for repeat in series.repeats:
        if repeat.last and (rule := read_rule(repeat.rule)).until:
            master.put(Line.of("RRULE", str(ending_with(rule, start, series.last_ruled(repeat.last)))))
    for override in draft.item.overrides:
        event, timing = draft.overrides[override.slot], override.timing
        put_moment(event, "RECURRENCE-ID", start.at(series.wall(override.slot)), draft.zones)
        if timing.all_day:
            place(event, start.at(timing.start), timing.length, draft.zones)
    for event in draft.events:
        draft.revise(event)
    return draft.reopened()
