"""Spells out a change to a series so that servers carry all of it into the guests' calendars.

Nothing here alters an occurrence.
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
    """`data` is what the object that meant `before` is about to become."""
    if not any(details.attendees for details in before.versions):
        return data
    draft = ObjectEditor(data, author)
    if draft.invited or not draft.master:
        return data
    draft.next_sequence -= 1  # still the same revision
    if not draft.item.recurring:
        if not _would_leave_dates(before, author):
            return data
        draft.master.remove(*RECURRENCE)
        draft.master.add(Line.of("RRULE", ONCE))
        draft = draft.reopened()
    _withdraw_overrides(before, draft)
    if author.whole_series_needs_override and not draft.overrides and draft.item.series != before.series:
        for slot, _ in islice(draft.item.by_slot(DAWN, None, author.zone), 1):
            draft.revise(draft.detach(slot))
    return draft.finish()


def _would_leave_dates(before: CalendarObject, author: Author) -> bool:
    """If the series became a single event, which can have neither an override nor an exception."""
    if author.whole_series_needs_override:
        return before.recurring
    return author.dropped_overrides_stay and bool(before.overrides)


def _withdraw_overrides(before: CalendarObject, draft: ObjectEditor) -> None:
    """An override that goes is cancelled, or else rewritten to say what the series says."""
    master, series = draft.whole_series()
    gone = []
    for override in before.overrides:
        slot = override.slot
        if override.cancelled or not override.details.attendees or slot in draft.overrides:
            continue
        if draft.item.occurrence(key_of(slot), draft.author.zone):
            draft.revise(draft.detach(slot))
        elif (
            slot not in series.skipped
            and before.series
            and before.series.timing.all_day == series.timing.all_day
        ):
            gone.append(Added(slot))
    add_dates(master, "EXDATE", draft.start(master), series, gone)
