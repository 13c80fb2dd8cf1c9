"""The table of an event's plain fields, and what a person calls every field.

A plain field is one property with one value. Reading, writing, `clear`, previews, results, search, comparison
and notices all go by `FIELDS`. Times, rules, guests and reminders have structure, and code of their own.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from guards.model.events import SHOWN_DESCRIPTION, Details
from guards.model.i18n import say
from guards.model.text import brief

Codec = Literal["text", "uri"]  # value types of RFC 5545, 3.3; see guards/ical/syntax/codecs.py

_ATTRIBUTES = ("title", "location", "description")  # of `Details` and `Edit`; other fields go in their `more`


@dataclass(frozen=True)
class Field:
    """One row of the table."""

    name: str  # of its argument, and its key in results
    property: str
    codec: Codec
    label: Callable[[], str]  # a function, because the language is the reader's
    components: tuple[str, ...] = ("VEVENT",)
    personal: bool = False  # a guest may change it in their own copy of a meeting
    searched: Literal["heading", "body"] | None = None  # `match_text` prefers the heading; `query` reads both
    told: bool = True  # a server may mail the guests when it changes
    listed: bool = False  # in every listed event, and not only in `get_event`
    shown: int = 1_000  # characters that the assistant gets to see
    copies: tuple[str, ...] = ()  # richer properties that apps prefer to it, and that go when it changes
    dependents: tuple[str, ...] = ()  # properties that go when an existing value is replaced or cleared

    def of(self, details: Details) -> str:
        """Return this field's value in `details`; empty if it has none."""
        if self.name in _ATTRIBUTES:
            return str(getattr(details, self.name))
        return dict(details.more).get(self.name, "")


_OF_THE_LOCATION = (
    *("GEO", "VLOCATION", "X-APPLE-STRUCTURED-LOCATION"),
    *("X-MICROSOFT-LOCATIONS", "X-MICROSOFT-LOCATIONDISPLAYNAME", "X-MICROSOFT-LOCATIONSOURCE"),
    *("X-MICROSOFT-LOCATIONURI", "X-MICROSOFT-LATITUDE", "X-MICROSOFT-LONGITUDE"),
)
_TRAVEL = (
    *("X-APPLE-TRAVEL-START", "X-APPLE-TRAVEL-DURATION"),
    *("X-APPLE-TRAVEL-RETURN", "X-APPLE-TRAVEL-RETURN-DURATION"),
)
_ROWS = (
    Field("title", "SUMMARY", "text", lambda: say("Title"), searched="heading", listed=True),
    Field(
        "location",
        "LOCATION",
        "text",
        lambda: say("Place"),
        searched="heading",
        listed=True,
        copies=_OF_THE_LOCATION,
        dependents=_TRAVEL,
    ),
    Field(
        "description",
        "DESCRIPTION",
        "text",
        lambda: say("Description"),
        searched="body",
        shown=SHOWN_DESCRIPTION,
        copies=("X-ALT-DESC", "STYLED-DESCRIPTION"),
    ),
)
FIELDS = {field.name: field for field in _ROWS}


def fields_of(component: str) -> list[Field]:
    """Return the rows that apply to a kind of component, such as VEVENT."""
    return [field for field in FIELDS.values() if component in field.components]


def as_keywords(values: Mapping[str, str | None]) -> dict[str, Any]:
    """Turn values by field name into keyword arguments for `Details` or `Edit`."""
    more = tuple((name, v) for name, v in values.items() if name not in _ATTRIBUTES and v is not None)
    return {name: values[name] for name in _ATTRIBUTES if name in values} | {"more": more}


def values_in(holder: Any) -> dict[str, str]:
    """Return the values in a `Details` or an `Edit` by field name: the inverse of `as_keywords`."""
    values = {name: getattr(holder, name) for name in _ATTRIBUTES} | dict(holder.more)
    return {name: value for name, value in values.items() if value is not None}


def field_names() -> dict[str, str]:
    """Return what each field and argument is called inside a sentence, in the order of a preview."""
    labels = {name: field.label() for name, field in FIELDS.items()}
    plain = {name: label if label.isupper() else label.lower() for name, label in labels.items()}
    return {
        "event": say("event"),
        "title": plain.pop("title"),
        "start": say("start"),
        "end": say("end"),
        "duration_minutes": say("length"),
        "all_day": say("all day"),
        "timezone": say("time zone"),
        "calendar": say("calendar"),
        "attendees": say("guests"),
        **plain,
        "reminder_minutes": say("reminders"),
        "repeat": say("repetition"),
        "scope": say("scope"),
        "response": say("answer"),
        "organizer": say("organizer"),
        "reminders": say("reminders"),
        "privacy": say("privacy"),
        "version": say("version"),
        "original": say("original"),
    }


def field_name(field: str) -> str:
    """Return what a field is called. An unknown property's name is someone's text, and is quoted."""
    return field_names().get(field) or say("“{text}”", text=brief(field, 40))
