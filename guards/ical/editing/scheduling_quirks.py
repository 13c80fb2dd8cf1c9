"""Rewrites a changed series so that servers deliver the whole change to the guests' calendars.

Only the way it is written changes. Its occurrences stay the same.
"""

from itertools import islice

from guards.ical.editing.datetimes import RECURRENCE, add_dates
from guards.ical.editing.editor import ObjectEditor
from guards.ical.editing.edits import Author
from guards.ical.limits import DAWN
from guards.ical.reading.item import CalendarObject
from guards.ical.reading.series import Added, key_of
from guards.ical.syntax.lines import Line

ONCE = "FREQ=DAILY;COUNT=1"


def deliverable(before: CalendarObject, data: bytes, author: Author) -> bytes:
    """Return `data`, the new version of `before`, in a form that the author's server delivers in full."""
    if not any(details.attendees for details in before.versions):
        return data
    editor = ObjectEditor(data, author)
    if editor.invited or not editor.master:
        return data
    editor.next_sequence -= 1  # still the same revision
    if not editor.item.recurring:
        if not _would_leave_dates(before, author):
            return data
        editor.master.remove(*RECURRENCE)
        editor.master.add(Line.of("RRULE", ONCE))
        editor = editor.reopened()
    _withdraw_overrides(before, editor)
    if author.whole_series_needs_override and not editor.overrides and editor.item.series != before.series:
        for recurrence_id, _ in islice(editor.item.by_slot(DAWN, None, author.zone), 1):
            editor.revise(editor.detach(recurrence_id))
    return editor.finish()


def _would_leave_dates(before: CalendarObject, author: Author) -> bool:
    """Return whether guests would keep old occurrences if the series became a single event.

    A single event can have neither the override nor the EXDATE that would tell the server to remove them.
    """
    if author.whole_series_needs_override:
        return before.recurring
    return author.dropped_overrides_stay and bool(before.overrides)


def _withdraw_overrides(before: CalendarObject, editor: ObjectEditor) -> None:
    """Replace each dropped override by one that repeats the series, or by an EXDATE if its date is gone."""
    master, series = editor.whole_series()
    gone = []
    for override in before.overrides:
        recurrence_id = override.slot
        if override.cancelled or not override.details.attendees or recurrence_id in editor.overrides:
            continue
        if editor.item.occurrence(key_of(recurrence_id), editor.author.zone):
            editor.revise(editor.detach(recurrence_id))
        elif (
            recurrence_id not in series.skipped
            and before.series
            and before.series.timing.all_day == series.timing.all_day
        ):
            gone.append(Added(recurrence_id))
    add_dates(master, "EXDATE", editor.start(master), series, gone)
