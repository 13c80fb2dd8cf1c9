"""Changes to what an event says: its text, its guests and its reminders."""

from dataclasses import replace

from guards.ical.editing.editor import ObjectEditor
from guards.ical.editing.edits import Edit
from guards.ical.editing.errors import UnsupportedEdit
from guards.ical.editing.guests import calendar_user, invite, uninvite
from guards.ical.reading.details import alarms, trigger
from guards.ical.reading.moments import read_timing
from guards.ical.syntax.lines import Component, Line, escape
from guards.ical.syntax.values import Length, write_length
from guards.model.events import Details, Person
from guards.model.text import clean

_OF_THE_PLACE = (
    *("GEO", "VLOCATION", "X-APPLE-STRUCTURED-LOCATION"),
    *("X-MICROSOFT-LOCATIONS", "X-MICROSOFT-LOCATIONDISPLAYNAME", "X-MICROSOFT-LOCATIONSOURCE"),
    *("X-MICROSOFT-LOCATIONURI", "X-MICROSOFT-LATITUDE", "X-MICROSOFT-LONGITUDE"),
)
_TRAVEL = (
    *("X-APPLE-TRAVEL-START", "X-APPLE-TRAVEL-DURATION"),
    *("X-APPLE-TRAVEL-RETURN", "X-APPLE-TRAVEL-RETURN-DURATION"),
)
# Each field's property, and the richer copies of it that programs show or navigate by in its place.
_TEXTS = {
    "title": ("SUMMARY",),
    "location": ("LOCATION", *_OF_THE_PLACE),
    "description": ("DESCRIPTION", "X-ALT-DESC", "STYLED-DESCRIPTION"),
}


def amend(draft: ObjectEditor, event: Component, edit: Edit) -> None:
    for field, (name, *copies) in _TEXTS.items():
        text = getattr(edit, field)
        if text is not None and clean(text) != event.text(name):
            _set_text(event, name, clean(text))
            event.remove(*copies)
    if uninvite(event, edit.remove):
        draft.revise(event)  # they are sent a CANCEL (RFC 5546, 2.1.4)
    if edit.add:
        _organize(draft)
        invite(event, edit.add)
    if edit.reminders is not None:
        _set_reminders(draft, event, set(edit.reminders))


def inherited(edit: Edit, master: Details, override: Details) -> Edit:
    """The part of a series' edit that reaches an override: not where that has a value of its own."""
    for field in (*_TEXTS, "reminders"):
        if getattr(override, field) and getattr(override, field) != getattr(master, field):
            edit = replace(edit, **{field: None})  # type: ignore[arg-type]
    return edit


def _set_text(event: Component, name: str, text: str) -> None:
    old = event.line(name)
    if old and name == "LOCATION":  # travel time that was set without a place is for whichever comes
        event.remove(*_TRAVEL)
    if not text:
        event.remove(name)
        return
    event.put(Line.of(name, escape(text), _still_true(old, text) if old else ()))
    if old and name == "SUMMARY":
        _retitle_alarms(event, old.text, text)


def _still_true(old: Line, text: str) -> list[str]:
    """The parameters that hold for `text` too. Those that programs add to a place describe that place."""
    stale = {"ALTREP", "ENCODING", "CHARSET", "DERIVED"}
    if old.name == "LOCATION":
        stale |= old.parameters.keys() - {"LANGUAGE"}
    if old.text.isascii() != text.isascii():  # a sign of another language
        stale.add("LANGUAGE")
    return [each for kind, each in old.parameters.items() if kind not in stale]


def _retitle_alarms(event: Component, old: str, new: str) -> None:
    """Many programs copy the title into the words that an alarm shows or mails."""
    for alarm in alarms(event):
        for name in ("SUMMARY", "DESCRIPTION"):
            if alarm.text(name) == old:
                alarm.put(Line.of(name, escape(new)))


def _organize(draft: ObjectEditor) -> None:
    """Servers demand one organizer in all of an object's events (RFC 6638, 3.2.4.2)."""
    organizer = next((line for event in draft.events for line in event.lines("ORGANIZER")), None)
    if not organizer:
        if not draft.author.addresses:
            raise UnsupportedEdit("no_own_address")
        organizer = calendar_user("ORGANIZER", Person(draft.author.addresses[0], draft.author.name))
    for event in draft.events:
        if not event.line("ORGANIZER"):
            event.put(organizer)


def _set_reminders(draft: ObjectEditor, event: Component, wanted: set[int]) -> None:
    """An alarm that is still wanted stays as it is, with its sound or its e-mail. So does a broken one,
    which no preview shows.
    """
    timing = read_timing(event, draft.start(event), draft.zones)
    present = {alarm: trigger(alarm, timing) for alarm in alarms(event)}
    event.swap({alarm: None for alarm, when in present.items() if when is not None and when not in wanted})
    for minutes in sorted(wanted - set(present.values())):
        event.children.append(
            Component.of(
                "VALARM",
                Line.of("ACTION", "DISPLAY"),
                Line.of("DESCRIPTION", escape(draft.author.reminder_text)),
                Line.of("TRIGGER", write_length(Length(exact=-60 * minutes))),
            )
        )
