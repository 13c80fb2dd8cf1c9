"""A plan and its parts: the intents that were asked for, and the steps that write them.

A plan is frozen at preview, stored as JSON and applied as it stands, so its field names cannot change.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from operator import not_
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, WrapSerializer

from guards.ical import CalendarObject, Edit, Task, TaskEdit, read, read_task
from guards.model.calendars import CalendarRef
from guards.model.events import Details, Response, Scope
from guards.model.memo import Memo
from guards.model.policy import Action, WarningCode
from guards.model.results import Source
from guards.plans import splices

MAX_DATES = 125  # of one series, that a plan may change singly
# Each of those makes a version of the object. The plan holds their bytes in any case, however large they are.
VERSIONS_KEPT = MAX_DATES + 5

_remembered = Memo(read, 8_000_000, at_least=VERSIONS_KEPT)
_remembered_task = Memo(read_task, 2_000_000, at_least=2)


def item_in(data: bytes | None) -> CalendarObject | None:
    """Parse one of a plan's versions of an object, or return None where there is no event.

    Every guard asks for the same few, so they are cached.
    """
    return _remembered(data) if data else None


def task_in(data: bytes | None) -> Task | None:
    """Parse a version as `item_in` does, but return None where there is no task."""
    return _remembered_task(data) if data and not item_in(data) else None


def versions_in(data: bytes | None) -> tuple[Details, ...]:
    """Return the details of the master and of every override, of an event or a task."""
    held = item_in(data) or task_in(data)
    return held.versions if held else ()


class Frozen(BaseModel):
    """The base of what the ledger stores as JSON: immutable, with bytes in base64."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


def _shared(calendar: CalendarRef, info: ValidationInfo) -> CalendarRef:
    """Return one object for all of a stored plan's mentions of a calendar, which can be thousands."""
    return _first_alike(calendar, calendar.me.profile) if info.mode == "json" else calendar


@lru_cache(maxsize=64)
def _first_alike(calendar: CalendarRef, _profile: str) -> CalendarRef:
    return calendar  # the profile is no part of its equality


_Place = Annotated[CalendarRef, AfterValidator(_shared)]

# The role in which an event is changed: as its organizer, as a guest who answers, or for the user alone.
Purpose = Literal["organize", "respond", "personal"]
TaskAction = Literal["create", "update", "complete", "reopen", "delete"]


class OneOfMany(Frozen):
    """Names one of the several events that a request chose, in case it has to be skipped."""

    id: str
    title: str


ALREADY_THERE = "already_there"  # the reason why an import passes an object over
LEFT_OUT = "left_out"  # the reason for a change that a person has unticked


class Skipped(OneOfMany):
    """An event that a request chose, and that its plan leaves as it is."""

    reason: str  # a code, such as `not_organizer`
    message: str
    calendar: CalendarRef | None = None  # where the title comes from, so that policy can conceal it


class PlanWarning(Frozen):
    """Something that a person should know before approving.

    `subjects` identify what it is about, so that a new warning can be told from one that was shown.
    """

    code: WarningCode
    message: str
    subjects: frozenset[str] = frozenset()
    about: tuple[_Place, ...] = ()  # the calendars of the events that it warns of
    quotes: tuple[_Place, ...] = ()  # the calendars whose text is in the message


class _Intent(Frozen):
    """One change that the user asked for, with every question settled.

    `confirm` writes a plan's steps. The intents are kept to extend the plan, or to build it again after an
    event has changed.
    """

    zone: str  # the request's time zone
    sources: dict[str, Source] = {}  # where each value came from
    # Set where one request chose several. If this one cannot be carried out, the rest goes on.
    one_of_many: OneOfMany | None = Field(None, exclude_if=not_)
    # A sentence for each time that the assistant guessed. Every plan with this intent warns of them.
    assistant_readings: tuple[str, ...] = Field((), exclude_if=not_)


class Create(_Intent):
    """Add an event or a series to a calendar."""

    kind: Literal["create"] = "create"
    calendar_url: str
    uid: str
    edit: Edit


class OnEvent(_Intent):
    """The base of the intents that change an existing event.

    Released versions stored these with the fields of all four kinds. Those that a kind does not use are
    ignored on loading.
    """

    calendar_url: str
    url: str
    key: str  # the chosen occurrence; empty for an event that does not repeat
    scope: Scope | None

    @property
    def purpose(self) -> Purpose:
        """The role that the user needs in order to make this change."""
        return "organize"


class Reschedule(OnEvent):
    """Give an event another time.

    `edit.retiming` keeps how the time was asked for, so that "an hour later" still means that after someone
    else has moved the event.
    """

    kind: Literal["reschedule"] = "reschedule"
    spare_uid: str  # for the second half, if a series is split
    edit: Edit
    keeps_length: bool = False  # only in plans that 0.2.0 stored, whose `edit` has no `retiming`


class Update(OnEvent):
    """Change anything about an event but its time, or move it to another calendar."""

    kind: Literal["update"] = "update"
    spare_uid: str  # names the second half of a split series, or the object in its new calendar
    edit: Edit
    move_to: str | None = None  # a calendar's URL

    @property
    def purpose(self) -> Purpose:
        return "personal" if self.edit.is_personal else "organize"


class Cancel(OnEvent):
    """Delete an event, or some occurrences of a series."""

    kind: Literal["cancel"] = "cancel"


class Respond(OnEvent):
    """Answer an invitation."""

    kind: Literal["respond"] = "respond"
    response: Response
    comment: str = Field("", exclude_if=lambda comment: not comment)  # a note for the organizer

    @property
    def purpose(self) -> Purpose:
        return "respond"


class Undo(_Intent):
    """Take back what an earlier plan wrote."""

    kind: Literal["undo"] = "undo"
    plan_id: str
    # The URLs that the earlier plan wrote, in groups that can only be taken back together.
    objects: tuple[tuple[str, ...], ...] = Field((), exclude_if=not_)
    left_out: tuple[str, ...] = Field((), exclude_if=not_)  # those of them that stay as they are


class Parent(Frozen):
    """The task that another becomes a subtask of, as a preview names it."""

    id: str
    title: str


class OnObject(_Intent):
    """The base of the intents that make or change a whole object."""

    calendar_url: str
    url: str
    notes: tuple[str, ...] = ()  # for the preview


class ChangeTask(OnObject):
    """Create, edit, tick off, reopen or delete a task."""

    kind: Literal["task"] = "task"
    action: TaskAction
    uid: str
    edit: TaskEdit = TaskEdit()
    parent: Parent | None = None
    instance: str = ""  # the due date that is ticked off, if the task recurs
    warnings: tuple[PlanWarning, ...] = ()  # the questions that were waved through


class Import(OnObject):
    """Store one object of an iCalendar file, or update the stored one that has its UID."""

    kind: Literal["import"] = "import"
    data: bytes


EventIntent = Reschedule | Update | Cancel | Respond
Intent = Annotated[Create | EventIntent | Undo | ChangeTask | Import, Field(discriminator="kind")]


class ObjectChange(Frozen):
    """What one intent does to one object: the two versions, and the occurrence to show in each."""

    actions: frozenset[Action]
    before: bytes | None
    after: bytes | None
    key_before: str = ""
    key_after: str = ""
    scope: Scope | None = None
    remainder: bool = False  # the first half of a split series, which only ends earlier
    sources: dict[str, Source] = {}
    # What the bytes do not tell.
    notes: tuple[str, ...] = Field((), exclude_if=not_)
    completes: bool = Field(False, exclude_if=not_)  # a task, which then only moves on if it recurs
    parent: Parent | None = Field(None, exclude_if=not_)


def _on_the_steps_bytes(changes: tuple[ObjectChange, ...], info: ValidationInfo) -> tuple[ObjectChange, ...]:
    """Return a stored step's changes with the step's own bytes in place of their copies of those."""
    if info.mode != "json":
        return changes
    own = {data: data for data in map(info.data.get, ("before", "after"))}
    for change in (*changes[:1], *changes[-1:]):  # which nobody else holds yet
        vars(change).update(
            before=own.get(change.before, change.before), after=own.get(change.after, change.after)
        )
    return changes


class Step(Frozen):
    """One conditional write."""

    method: Literal["create", "replace", "delete", "move"]
    calendar: _Place
    url: str
    etag: str | None  # None for a new object, and for a move that follows an edit of the same object
    before: bytes | None
    after: bytes | None
    revisions: Annotated[
        tuple[ObjectChange, ...],
        AfterValidator(_on_the_steps_bytes),
        AfterValidator(splices.whole),
        WrapSerializer(lambda changes, dump: dump(splices.spliced(changes)), when_used="json"),
    ]
    # The calendar that the object leaves or enters, in either step of a move between accounts too.
    moves_from: CalendarRef | None = None
    moves_to: CalendarRef | None = None
    destination: str | None = None  # the URL that a MOVE sends the object to
    shared: bool = False  # the calendar is someone else's
    notes: tuple[PlanWarning, ...] = ()  # overlaps that are no clash; shown, but a grant still applies
    # Set only where the server mails nobody about a meeting that is over.
    planned_at: datetime | None = Field(None, exclude_if=not_)

    @property
    def places(self) -> list[CalendarRef]:
        """Every calendar that the step touches."""
        return [each for each in (self.calendar, self.moves_from, self.moves_to) if each]

    @property
    def actions(self) -> frozenset[Action]:
        return frozenset(action for change in self.revisions for action in change.actions)

    @property
    def final_url(self) -> str:
        """The object's URL after the step."""
        return self.destination or self.url

    @property
    def final_place(self) -> CalendarRef:
        """The calendar that holds `final_url`."""
        return self.moves_to if self.moves_to and self.destination else self.calendar


class Plan(Frozen):
    """What a person approves and `confirm` writes."""

    zone: str
    intents: tuple[Intent, ...]
    steps: tuple[Step, ...]
    cautions: tuple[PlanWarning, ...]
    confidence: float | None  # the lowest that the model gave for any of the requests
    follows_change: bool  # it was built again from a plan that had become outdated
    skipped: tuple[Skipped, ...] = Field((), exclude_if=not_)

    @property
    def change_count(self) -> int:
        """How many changes a preview shows. Several dates of a series are several changes in one step."""
        return sum(len(step.revisions) for step in self.steps)

    @property
    def left_out(self) -> list[Skipped]:
        """The changes that a person has unticked, of the plan that this one took the place of."""
        return [each for each in self.skipped if each.reason == LEFT_OUT]

    def places(self) -> Iterator[CalendarRef]:
        """Yield every calendar that a step touches."""
        for step in self.steps:
            yield from step.places


def addresses(steps: Iterable[Step]) -> set[str]:
    """Return the URLs that the steps write to."""
    return {url for step in steps for url in (step.url, step.final_url)}
