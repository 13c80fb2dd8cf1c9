"""Cancels an event, or occurrences of one."""

from datetime import datetime

from guards.ical.editing.datetimes import add_dates
from guards.ical.editing.editor import ObjectEditor, refusing_the_unreadable
from guards.ical.editing.edits import Author, Rewrite
from guards.ical.editing.scheduling_quirks import deliverable
from guards.ical.editing.scopes import chosen_occurrence, is_only_one, one_by_one, real_scope
from guards.ical.editing.splitting import keep_before
from guards.ical.reading.series import Added, slot_of
from guards.model.events import Scope


def cancel(data: bytes, key: str, scope: Scope | None, author: Author) -> Rewrite:
    """Cancelling the last live occurrence deletes the object."""
    with refusing_the_unreadable():
        draft = ObjectEditor(data, author)
        chosen_occurrence(draft.item, key, author.zone)
        slot = slot_of(key)
        if slot is None:
            return Rewrite(None, None, key)
        scope = real_scope(draft.item, slot, scope, author.zone)
        if scope == "all" or is_only_one(draft.item, slot, author.zone):
            return Rewrite(None, None, key)
        if scope == "this":
            _skip(draft, [slot])
        elif draft.invited:
            _skip(draft, one_by_one(draft.item, slot, author.zone))
        else:
            keep_before(draft, slot)
        return Rewrite(deliverable(draft.item, draft.finish(), author), None, key)


def _skip(draft: ObjectEditor, slots: list[datetime]) -> None:
    for slot in slots:
        if slot in draft.overrides:
            draft.detach(slot)  # a range that begins here goes on without it
            del draft.overrides[slot]
    if draft.master and draft.item.series:
        add_dates(draft.master, "EXDATE", draft.start(draft.master), draft.item.series, map(Added, slots))
        draft.revise(draft.master)
