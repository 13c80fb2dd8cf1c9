"""Creates an event, and changes one in the scope asked for."""

from dataclasses import replace
from datetime import UTC, datetime

from guards.ical.editing.editor import ObjectEditor, refusing_the_unreadable
from guards.ical.editing.edits import Author, Edit, Rewrite
from guards.ical.editing.errors import InvalidRule, InvalidScope, UnsupportedEdit
from guards.ical.editing.properties import amend, inherited
from guards.ical.editing.scheduling_quirks import deliverable
from guards.ical.editing.scopes import chosen_occurrence, one_by_one, real_scope
from guards.ical.editing.set_rrule import is_current_rule, replace_rule, start_repeating, stop_repeating
from guards.ical.editing.shifting import shift
from guards.ical.editing.splitting import keep_before, keep_from
from guards.ical.editing.whole_days import with_dates
from guards.ical.limits import DAWN, SECOND
from guards.ical.reading.moments import Moment
from guards.ical.reading.series import key_of, slot_of
from guards.ical.syntax.lines import Component, Line, escape
from guards.ical.syntax.values import write_stamp
from guards.model.events import Scope, When


def create(edit: Edit, uid: str, author: Author) -> bytes:
    """Return a new object with one event, or one series."""
    if edit.when is None:
        raise ValueError("a new event needs a time")
    now = write_stamp(author.now.astimezone(UTC)) + "Z"
    start = Moment(datetime.min).showing(edit.when.start, author.zone)  # until the draft places it
    event = Component.of(
        "VEVENT",
        Line.of("UID", escape(uid)),
        Line.of("DTSTAMP", now),
        Line.of("CREATED", now),
        start.line("DTSTART"),
        start.line("DTEND"),  # iCloud refuses an event without one
    )
    header = Line.of("VERSION", "2.0"), Line.of("PRODID", "-//Calwarden//Calwarden//EN")
    with refusing_the_unreadable():
        draft = ObjectEditor(bytes(Component.of("VCALENDAR", *header, event)), author)
        draft.next_sequence = 0
        draft.move(draft.events[0], edit.when, draft.home(edit.when))
        return _change_single(draft, edit.when, replace(edit, when=None))[0]


def change(data: bytes, key: str, scope: Scope | None, edit: Edit, author: Author, split_uid: str) -> Rewrite:
    """Apply `edit` to the occurrence at `key`, and to the others in `scope`.

    The result holds `data` itself if nothing would change. `split_uid` names the second half of a split.
    """
    with refusing_the_unreadable():
        draft = ObjectEditor(data, author)
        now = chosen_occurrence(draft.item, key, author.zone).when
        if edit.when and edit.retiming:
            edit = replace(edit, when=edit.retiming.applied(edit.when, now, author.zone))
        slot = slot_of(key)
        if slot is None:
            written, key = _change_single(draft, now, edit)
            return Rewrite(deliverable(draft.item, written, author) if edit.rule else written, None, key)
        scope = real_scope(draft.item, slot, scope, author.zone)
        if edit.rule and not edit.when and is_current_rule(draft, edit.rule):
            edit = replace(edit, rule=None)
        if scope == "this":
            return _change_this(draft, slot, now, edit)
        if not draft.master:
            return _change_those_held(draft, DAWN if scope == "all" else slot, slot, now, edit)
        if scope == "following":
            return _change_following(draft, slot, now, edit, split_uid)
        written, key = _change_all(draft, slot, now, edit)
        return Rewrite(deliverable(draft.item, written, author), None, key)


def _change_single(draft: ObjectEditor, now: When, edit: Edit) -> tuple[bytes, str]:
    event, when = draft.events[0], edit.when or now
    if when != now and not edit.rule:
        draft.move(event, when)
    slot = start_repeating(draft, when, edit.rule) if edit.rule else None
    amend(draft, event, edit)
    return (_exactly_at(draft.reopened(), slot, when), key_of(slot)) if slot else (draft.finish(), "")


def _change_this(draft: ObjectEditor, slot: datetime, now: When, edit: Edit) -> Rewrite:
    if edit.rule is not None:
        raise InvalidScope("rule_for_one_occurrence", ("following", "all"))
    event = draft.detach(slot)
    if edit.when and edit.when != now:
        draft.move(event, edit.when)
    amend(draft, event, edit)
    return Rewrite(draft.finish(), None, key_of(slot))


def _change_those_held(draft: ObjectEditor, low: datetime, slot: datetime, now: When, edit: Edit) -> Rewrite:
    """Change the overrides from `low` on, in an object that lacks the series' master."""
    slots = [each for each, _ in draft.item.by_slot(low, None, draft.author.zone)]
    if edit.rule is not None or (edit.when and len(slots) > 1):
        draft.whole_series()
    for each in slots:
        amend(draft, draft.overrides[each], edit)
    return _change_this(draft, slot, now, Edit(when=edit.when))


def _change_following(draft: ObjectEditor, slot: datetime, now: When, edit: Edit, uid: str) -> Rewrite:
    if draft.invited and edit.is_personal:
        for each in one_by_one(draft.item, slot, draft.author.zone):
            amend(draft, draft.detach(each), edit)
        return Rewrite(draft.finish(), None, key_of(slot))
    if edit.rule == "":
        keep_before(draft, slot + SECOND)
        ended = ObjectEditor(deliverable(draft.item, draft.finish(), draft.author), draft.author)
        ended.next_sequence = draft.next_sequence
        return _change_this(ended, slot, now, replace(edit, rule=None))
    _refuse_the_intricate(draft)
    rest = draft.reopened()
    keep_from(rest, slot, uid)
    rest = rest.reopened()
    unchanged = rest.finish()
    # From the last of its extra dates on, a series is a single event.
    split, key = (
        _change_all(rest, slot, now, edit) if rest.item.recurring else _change_single(rest, now, edit)
    )
    if split == unchanged:
        return Rewrite(draft.finish(), None, key_of(slot))
    keep_before(draft, slot)
    return Rewrite(deliverable(draft.item, draft.finish(), draft.author), split, key)


def _change_all(draft: ObjectEditor, slot: datetime, now: When, edit: Edit) -> tuple[bytes, str]:
    if edit.rule == "":
        draft = with_dates(draft)
        stop_repeating(draft, slot)
        return _change_single(draft.reopened(), now, edit)
    if edit.when or edit.rule:
        _refuse_the_intricate(draft)
    if edit.rule or edit.when not in (None, now):
        draft = with_dates(draft)
    _amend_all(draft, slot, edit)
    if when := edit.when:
        slot, when = shift(draft, slot, now, when, edit.retiming, with_rule=not edit.rule)
        draft = draft.reopened()
    if edit.rule and not is_current_rule(draft, edit.rule):
        replace_rule(draft, edit.rule)
        draft = draft.reopened()
    if when:
        return _exactly_at(draft, slot, when), key_of(slot)
    return draft.finish(), _nearest(draft, slot)


def _amend_all(draft: ObjectEditor, slot: datetime, edit: Edit) -> None:
    master, series = draft.whole_series()
    chosen = draft.document.event_at(slot)
    amend(draft, master, edit)
    for override in draft.item.overrides:
        event = draft.overrides[override.slot]
        amend(draft, event, edit if event is chosen else inherited(edit, series.details, override.details))


def _exactly_at(draft: ObjectEditor, slot: datetime, when: When) -> bytes:
    """Finish, with an override if the rule cannot give `when`, such as the second of a repeated hour."""
    occurrence = draft.item.occurrence(key_of(slot), draft.author.zone)
    if not occurrence:
        raise InvalidRule("excludes_new_time")
    if occurrence.when != when:
        draft.move(draft.detach(slot), when)
    return draft.finish()


def _nearest(draft: ObjectEditor, slot: datetime) -> str:
    """The key of the chosen occurrence or, if a new rule passes it by, of the next or else the first."""
    for low in (slot, DAWN):
        for _, occurrence in draft.item.by_slot(low, None, draft.author.zone):
            return occurrence.key
    raise InvalidRule("all_cancelled")


def _refuse_the_intricate(draft: ObjectEditor) -> None:
    _, series = draft.whole_series()
    if len(series.repeats) > 1 or series.exclusions or any(o.shift is not None for o in draft.item.overrides):
        raise UnsupportedEdit("complex_series")
