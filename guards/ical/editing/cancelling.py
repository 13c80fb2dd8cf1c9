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
    """Cancel the occurrences that `key` and `scope` select. If none is left, the object is to be deleted."""
    with refusing_the_unreadable():
        editor = ObjectEditor(data, author)
        chosen_occurrence(editor.item, key, author.zone)
        recurrence_id = slot_of(key)
        if recurrence_id is None:
            return Rewrite(None, None, key)
        scope = real_scope(editor.item, recurrence_id, scope, author.zone)
        if scope == "all" or is_only_one(editor.item, recurrence_id, author.zone):
            return Rewrite(None, None, key)
        if scope == "this":
            _skip(editor, [recurrence_id])
        elif editor.invited:
            _skip(editor, one_by_one(editor.item, recurrence_id, author.zone))
        else:
            keep_before(editor, recurrence_id)
        return Rewrite(deliverable(editor.item, editor.finish(), author), None, key)


def _skip(editor: ObjectEditor, recurrence_ids: list[datetime]) -> None:
    """Exclude these occurrences with EXDATEs, and drop their overrides."""
    for recurrence_id in recurrence_ids:
        if recurrence_id in editor.overrides:
            editor.detach(recurrence_id)  # hands a THISANDFUTURE range on to the next occurrence
            del editor.overrides[recurrence_id]
    if editor.master and editor.item.series:
        add_dates(
            editor.master,
            "EXDATE",
            editor.start(editor.master),
            editor.item.series,
            map(Added, recurrence_ids),
        )
        editor.revise(editor.master)
