"""Turns settled requests into steps. Requests on one object merge into one write."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from guards import ical
from guards.checks.permission import check_movable, check_role
from guards.model.calendars import Calendar, Resource
from guards.model.events import When
from guards.model.i18n import say
from guards.model.policy import Action
from guards.model.results import Blocked, NeedsClarification, Question, ToolStop
from guards.plans.plan import Create, Intent, Modify, ObjectChange, Step, item_in
from guards.plans.quirks import author_at, check_answerable, check_splittable
from guards.query.calendar_list import CalendarList
from guards.render.edit_errors import explain_edit_errors

MAX_STEPS = 50


@dataclass(frozen=True)
class Move:
    calendar: Calendar
    url: str
    asked: ObjectChange


@dataclass(eq=False)
class PendingWrite:
    """One object, as the server holds it and as the requests so far would leave it."""

    calendar: Calendar
    url: str
    stored: Resource | None
    data: bytes | None
    revisions: list[ObjectChange] = field(default_factory=list)
    move: Move | None = None

    def revise(self, revision: ObjectChange, *, recurring: bool) -> None:
        """A single event's revisions are shown as one. A series' may concern different dates."""
        self.data = revision.after
        if self.revisions and not recurring:
            earlier = self.revisions.pop()
            actions = earlier.actions | revision.actions
            if earlier.before is None or revision.after is None:
                # Edits of what is new are part of creating it, and those of what goes are never written.
                actions &= {"undo", "cancel" if earlier.before else "create"}
            merged = {
                "before": earlier.before,
                "key_before": earlier.key_before,
                "actions": actions,
                "scope": revision.scope or earlier.scope,
                "sources": earlier.sources | revision.sources,
            }
            revision = revision.model_copy(update=merged)
        self.revisions.append(revision)


class PlanBuilder:
    """`stored` has the server's present state of every object that the requests name."""

    def __init__(self, directory: CalendarList, stored: Mapping[str, Resource | None], now: datetime) -> None:
        self._directory, self._stored, self._now = directory, stored, now
        self._drafts: list[PendingWrite] = []  # in the order of writing

    def calendar(self, url: str) -> Calendar:
        if calendar := self._directory.at(url):
            return calendar
        raise Blocked("changed_since", say("That calendar is no longer available."))

    def draft(self, calendar_url: str, url: str) -> PendingWrite:
        for draft in self._drafts:
            if url == draft.url or (draft.move and url == draft.move.url):
                return draft
        stored = self._stored.get(url)
        self._drafts.append(
            PendingWrite(self.calendar(calendar_url), url, stored, stored.data if stored else None)
        )
        return self._drafts[-1]

    def author(self, calendar: Calendar, zone: str) -> ical.Author:
        return author_at(calendar, zone, self._now)

    def create(self, intent: Create) -> None:
        draft = self.draft(intent.calendar_url, f"{intent.calendar_url}{intent.uid}.ics")
        author = self.author(draft.calendar, intent.zone)
        with explain_edit_errors(author.zone):
            data = ical.create(intent.edit, intent.uid, author)
        scope = "all" if intent.edit.rule else None
        draft.revise(_revision(intent, {"create"}, before=None, after=data, scope=scope), recurring=False)

    def alter(self, intent: Modify) -> None:
        draft = self.draft(intent.calendar_url, intent.url)
        author = self.author(draft.calendar, intent.zone)
        before = draft.data
        item = item_in(before)
        occurrence = item.occurrence(intent.key, author.zone) if item else None
        if not (before and item and occurrence):
            raise Blocked("changed_since", say("That event no longer exists."))
        check_role(intent, item, occurrence, draft.calendar)
        if intent.response:
            check_answerable(item, intent.scope, draft.calendar)
        edit = intent.edit
        if edit.when and intent.keeps_length and edit.when.all_day == occurrence.when.all_day:
            edit = replace(edit, when=When(edit.when.start, edit.when.start + occurrence.when.length))
        with explain_edit_errors(author.zone):
            rewrite = _rewrite(intent, edit, before, author)
        actions: set[Action] = {intent.kind}
        if edit.rule is not None:  # a rule makes dates as a creation does, and takes the old rule's away
            actions |= {"create"} if edit.rule else set()
            actions |= {"cancel"} if item.recurring else set()
        keys = {"key_before": intent.key, "key_after": rewrite.key, "scope": intent.scope}
        if edit.rule and intent.scope == "all" and rewrite.key != intent.key:
            # The new rule passes the chosen date by. Beside another date, it would look rescheduled.
            keys |= {"key_before": "", "key_after": ""}
        revision = _revision(intent, actions, before=before, after=rewrite.split or rewrite.data, **keys)
        if rewrite.split:
            self._split(draft, intent, revision, rewrite.data)
        elif rewrite.data != before:
            draft.revise(revision, recurring=item.recurring)
        if intent.move_to:
            self.move(draft, intent.move_to, f"{intent.move_to}{intent.spare_uid}.ics", revision)

    def _split(
        self, draft: PendingWrite, intent: Modify, revision: ObjectChange, remainder: bytes | None
    ) -> None:
        check_splittable(item_in(remainder), draft.calendar)
        calendar = draft.move.calendar if draft.move else draft.calendar
        self.draft(calendar.url, f"{calendar.url}{intent.spare_uid}.ics").revise(revision, recurring=True)
        ending: dict[str, object] = {
            "after": remainder,
            "key_after": intent.key,
            "remainder": True,
            "sources": {},
        }
        draft.revise(revision.model_copy(update=ending), recurring=True)
        # The new half is written first: a failure between the two leaves dates doubled, never lost.
        self._drafts.remove(draft)
        self._drafts.append(draft)

    def move(self, draft: PendingWrite, calendar_url: str, url: str, revision: ObjectChange) -> None:
        destination = self.calendar(calendar_url)
        if draft.stored is None:
            draft.calendar, draft.url = destination, url
        else:
            draft.move = Move(destination, url, revision) if destination.url != draft.calendar.url else None

    def steps(self) -> tuple[Step, ...]:
        steps = tuple(step for draft in self._drafts for step in _steps(draft))
        if len(steps) > MAX_STEPS:
            raise too_many_steps()
        return steps


def previewed(steps: Sequence[Step]) -> dict[str, Resource | None]:
    """What the server held at each address when `steps` were planned."""
    held: dict[str, Resource | None] = {step.final_url: None for step in steps}
    return held | {s.url: Resource(s.url, s.etag, s.before) for s in steps if s.etag and s.before}


def changes_nothing(intent: Intent, *, emptied: bool) -> ToolStop:
    if emptied:
        question = say("That takes back all that the plan would do. Leave the plan unconfirmed instead.")
        return NeedsClarification(Question("extend_plan", "invalid", question))
    if intent.kind == "undo":
        return Blocked("nothing_to_undo", say("All that the plan changed is already as it was before."))
    asked = {"reschedule": "start", "respond": "response"}.get(intent.kind, "event_id")
    return NeedsClarification(
        Question(asked, "invalid", say("That would change nothing. What should be different?"))
    )


def too_many_steps() -> Blocked:
    return Blocked(
        "too_large", say("A plan holds at most {limit} steps. Confirm it and start another.", limit=MAX_STEPS)
    )


def _revision(intent: Create | Modify, actions: set[Action], **versions: object) -> ObjectChange:
    asked = {"actions": actions, "sources": intent.sources}
    return ObjectChange.model_validate(asked | versions)


def _rewrite(intent: Modify, edit: ical.Edit, data: bytes, author: ical.Author) -> ical.Rewrite:
    if intent.kind == "cancel":
        return ical.cancel(data, intent.key, intent.scope, author)
    if intent.response:
        return ical.respond(data, intent.key, intent.scope, intent.response, author)
    return ical.change(data, intent.key, intent.scope, edit, author, intent.spare_uid)


def _steps(draft: PendingWrite) -> Iterator[Step]:
    stored, data = draft.stored, draft.data
    write = Step(
        method="create" if stored is None else "delete" if data is None else "replace",
        calendar=draft.calendar,
        url=draft.url,
        etag=stored.etag if stored else None,
        before=stored.data if stored else None,
        after=data,
        revisions=tuple(draft.revisions),
        shared=not draft.calendar.owned,
    )
    steps = (
        _moving(write, draft.calendar, draft.move)
        if draft.move and data
        else [write] * (write.before != data)
    )
    if steps and stored and not stored.etag:
        message = say("The server gives no version tag for this event, so a write could undo someone's edit.")
        raise Blocked("unsupported", message)
    yield from steps


def _moving(write: Step, source: Calendar, move: Move) -> Sequence[Step]:
    for item in filter(None, map(item_in, (write.before, write.after))):
        check_movable(item, source, move.calendar)
    # What the request did besides is among the write's own revisions, and so are its sources.
    moving = ObjectChange(
        actions=frozenset({"update"} | move.asked.actions & {"undo"}),
        before=write.after,
        after=write.after,
        key_before=(key := _held(write.after, move.asked.key_after)),
        key_after=key,
        scope="all",
        sources={k: v for k, v in move.asked.sources.items() if k in ("event", "calendar", "scope")},
    )
    edited = write.before != write.after
    if move.calendar.me.user == source.me.user:
        # WebDAV's MOVE is one act, and tells the guests nothing.
        moved = {"method": "move", "before": write.after, "moves_to": move.calendar, "destination": move.url}
        step = write.model_copy(
            update=moved | {"revisions": (moving,), "etag": None if edited else write.etag}
        )
        return [write, step] if edited else [step]
    copy = Step(
        method="create",
        calendar=move.calendar,
        url=move.url,
        etag=None,
        before=None,
        after=write.after and ical.without_method(write.after),
        revisions=write.revisions or (moving,),
        moves_from=source,
    )
    left = {"before": write.before, "after": None, "key_before": _held(write.before, move.asked.key_before)}
    removal = {"method": "delete", "after": None, "moves_to": move.calendar}
    return [copy, write.model_copy(update=removal | {"revisions": (moving.model_copy(update=left),)})]


def _held(data: bytes | None, key: str) -> str:
    """`key`, unless another request has taken that occurrence away. The first then stands for the series."""
    item = item_in(data)
    return key if item and item.occurrence(key, UTC) else ""
