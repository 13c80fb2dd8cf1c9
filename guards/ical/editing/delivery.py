"""Spells out a change to a series so that servers carry all of it into the guests' calendars.

Nothing here alters an occurrence.
"""

from itertools import islice

from guards.ical.editing.draft import Draft
from guards.ical.editing.edits import Author
from guards.ical.editing.placing import add_dates
from guards.ical.limits import DAWN
from guards.ical.reading.item import Item
from guards.ical.reading.series import Added, key_of


def deliverable(before: Item, data: bytes, author: Author) -> bytes:
    """`data` is what the object that meant `before` is about to become."""
    if not any(details.attendees for details in before.versions):
        return data
    draft = Draft(data, author)
    if draft.invited or not draft.master or not draft.item.recurring:
        return data
    draft.next_sequence -= 1  # still the same revision
    _withdraw_overrides(before, draft)
    if author.whole_series_needs_override and not draft.overrides and draft.item.series != before.series:
        for slot, _ in islice(draft.item.by_slot(DAWN, None, author.zone), 1):
            draft.revise(draft.detach(slot))
    return draft.finish()


def _withdraw_overrides(before: Item, draft: Draft) -> None:
    """Cyrus leaves a guest with an override that the organizer has merely dropped."""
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
