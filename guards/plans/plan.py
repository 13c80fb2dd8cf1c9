"""A plan: frozen at preview, stored as JSON, and applied as it stands."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from guards.ical import CalendarObject, Edit, read
from guards.model.calendars import CalendarRef
from guards.model.events import Response, Scope
from guards.model.policy import Action, WarningCode
from guards.model.results import Source

_LARGEST_REMEMBERED = 100_000
_remembered = lru_cache(maxsize=256)(read)


def item_in(data: bytes | None) -> CalendarObject | None:
    """One of a plan's versions of an object. Every guard asks for the same few, so they are parsed once."""
    if not data:
        return None
    return _remembered(data) if len(data) <= _LARGEST_REMEMBERED else read(data)


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class _Intent(Frozen):
    """One request with all its questions settled. A plan keeps them only to be extended or made afresh."""

    zone: str
    sources: dict[str, Source] = {}


class Create(_Intent):
    kind: Literal["create"] = "create"
    calendar_url: str
    uid: str
    edit: Edit


class Modify(_Intent):
    kind: Literal["reschedule", "update", "cancel", "respond"]
    calendar_url: str
    url: str
    key: str
    scope: Scope | None
    spare_uid: str  # names the second half of a split series, or the object in its new calendar
    edit: Edit = Edit()
    keeps_length: bool = False  # only in plans that 0.2.0 stored, whose `edit` has no `retiming`
    move_to: str | None = None
    response: Response | None = None


class Undo(_Intent):
    kind: Literal["undo"] = "undo"
    plan_id: str


Intent = Annotated[Create | Modify | Undo, Field(discriminator="kind")]


class ObjectChange(Frozen):
    """What one request does to one object. A person is shown this pair of versions, read at these keys."""

    actions: frozenset[Action]
    before: bytes | None
    after: bytes | None
    key_before: str = ""
    key_after: str = ""
    scope: Scope | None = None
    remainder: bool = False  # the first half of a split series, which only ends earlier
    sources: dict[str, Source] = {}


class PlanWarning(Frozen):
    """A warning. `subjects` tell a new one from one that the person has seen."""

    code: WarningCode
    message: str
    subjects: frozenset[str] = frozenset()
    about: tuple[CalendarRef, ...] = ()  # the calendars of the events that it warns of
    quotes: tuple[CalendarRef, ...] = ()  # the calendars whose text is in the message


class Step(Frozen):
    """One conditional write."""

    method: Literal["create", "replace", "delete", "move"]
    calendar: CalendarRef
    url: str
    etag: str | None  # None for a new object, and for a move that follows an edit of the same object
    before: bytes | None
    after: bytes | None
    revisions: tuple[ObjectChange, ...]
    # The calendar that the object leaves or enters, in either step of a move between accounts too.
    moves_from: CalendarRef | None = None
    moves_to: CalendarRef | None = None
    destination: str | None = None
    shared: bool = False  # the calendar is someone else's
    notes: tuple[PlanWarning, ...] = ()  # overlaps that are no clash; they are shown, and hold up no grant

    @property
    def places(self) -> list[CalendarRef]:
        return [place for place in (self.calendar, self.moves_from, self.moves_to) if place]

    @property
    def actions(self) -> frozenset[Action]:
        return frozenset(action for revision in self.revisions for action in revision.actions)

    @property
    def final_url(self) -> str:
        return self.destination or self.url

    @property
    def final_place(self) -> CalendarRef:
        return self.moves_to if self.moves_to and self.destination else self.calendar


class Plan(Frozen):
    zone: str
    intents: tuple[Intent, ...]
    steps: tuple[Step, ...]
    cautions: tuple[PlanWarning, ...]
    confidence: float | None
    follows_change: bool

    def places(self) -> Iterator[CalendarRef]:
        for step in self.steps:
            yield from step.places


def addresses(steps: Iterable[Step]) -> set[str]:
    """Where the steps write."""
    return {url for step in steps for url in (step.url, step.final_url)}
