"""What is asked of an object, by whom, and what comes of it."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from guards.model.events import Person, When
from guards.model.retiming import Retiming


@dataclass(frozen=True)
class Edit:
    """None, or no guest, leaves a thing alone. An empty text, rule or list of reminders clears it."""

    when: When | None = None  # the new time of the chosen occurrence
    title: str | None = None
    location: str | None = None
    description: str | None = None
    add: tuple[Person, ...] = ()
    remove: tuple[str, ...] = ()  # addresses
    reminders: tuple[int, ...] | None = None
    rule: str | None = None  # from check_rule
    retiming: Retiming | None = None  # which parts of `when` were counted from the event


@dataclass(frozen=True)
class Author:
    addresses: tuple[str, ...]  # the first becomes the organizer when guests are first added
    name: str
    zone: ZoneInfo  # the request's
    now: datetime
    # DAViCal passes on a changed rule or exception to guests only if the object has an override.
    whole_series_needs_override: bool = False
    # Cyrus leaves a guest with an override that the organizer has merely dropped.
    dropped_overrides_stay: bool = False
    reminder_text: str = "Reminder"  # what a new alarm shows, in the author's language


@dataclass(frozen=True)
class Rewrite:
    data: bytes | None  # what the stored object becomes; None deletes it
    split: bytes | None  # the new series, for `following`
    key: str  # the chosen occurrence's key afterwards, in `split` if there is one
