"""The inverse of what a plan wrote, as ordinary steps."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from guards import ical
from guards.checks import verify
from guards.checks.permission import check_visible
from guards.model.calendars import CalendarRef
from guards.model.fields import field_name
from guards.model.i18n import commas, say
from guards.model.policy import Action
from guards.model.results import Blocked
from guards.planner.builder import PendingWrite, PlanBuilder
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import ObjectChange, Step, Undo, item_in
from guards.plans.quirks import spared_by_undo
from guards.render.edit_errors import explain_edit_errors

_NAMED_FIELDS = 5
_INVERSE: dict[Action, Action] = {"create": "cancel", "cancel": "create"}


def written(record: PlanRecord) -> Sequence[tuple[Step, bytes | None]]:
    """The steps that took effect, each with the object as it was left."""
    if record.plan is None:
        raise Blocked("nothing_to_undo", say("That plan ended too long ago: its details have been erased."))
    steps = [
        (step, outcome.read_back or step.after)
        for step, outcome in zip(record.plan.steps, record.progress.outcomes, strict=False)
        if outcome.state in ("done", "mismatch")
    ]
    if record.state == "unknown":
        raise Blocked(
            "nothing_to_undo", say("That plan's outcome is not known yet. Call confirm on it first.")
        )
    if not steps:
        raise Blocked("nothing_to_undo", say("That plan has changed nothing, so there is nothing to undo."))
    return steps


def revert(drafts: PlanBuilder, intent: Undo, record: PlanRecord) -> None:
    """What is already as it was is passed over, so that an undo that stopped halfway can be finished."""
    for step, left in reversed(written(record)):
        if step.method == "move":
            _move_back(drafts, step)
        else:
            _restore(drafts, step, left, intent.zone)


def _present(drafts: PlanBuilder, place: CalendarRef, url: str) -> PendingWrite:
    draft = drafts.draft(place.url, url)
    if item := item_in(draft.data):
        check_visible(item, draft.calendar)
    return draft


def _move_back(drafts: PlanBuilder, step: Step) -> None:
    """A later edit goes along, so it is no obstacle."""
    draft = _present(drafts, step.final_place, step.final_url)
    if draft.data:
        revision = step.revisions[0].model_copy(update={"actions": frozenset({"undo"}), "sources": {}})
        # Undoing an edit before the move finds this draft under the old address.
        drafts.move(draft, step.calendar.url, step.url, revision)
    elif drafts.draft(step.calendar.url, step.url).data is None:
        raise _gone()


def _restore(drafts: PlanBuilder, step: Step, left: bytes | None, zone_name: str) -> None:
    draft, zone = _present(drafts, step.calendar, step.url), ZoneInfo(zone_name)
    if later := verify.edits(step, left, draft.data, zone, strict=True):
        if not verify.edits(step, step.before, draft.data, zone, strict=True):
            return
        if draft.data is None:
            raise _gone()
        fields = commas(
            [*dict.fromkeys(field_name(difference.field) for difference in later)][:_NAMED_FIELDS]
        )
        message = say(
            "The event is not as this plan wrote it ({fields}); an undo could lose someone's edit.",
            fields=fields,
        )
        raise Blocked("changed_since", message)
    author = drafts.author(draft.calendar, zone_name)
    restored = None
    if step.before:
        unaware, reschedules = _unaware(step, left, draft, zone), _reschedules_later_dates(step)
        with explain_edit_errors(zone):
            restored = ical.restore(step.before, draft.data, author, unaware, reschedules=reschedules)
    for revision in _reversed(step, draft, restored):
        draft.revise(revision, recurring=True)


def _unaware(step: Step, left: bytes | None, draft: PendingWrite, zone: ZoneInfo) -> frozenset[str]:
    """The guests who never heard of the step. Whoever has answered since has heard of it in another way."""
    earlier, as_left, current = map(item_in, (step.before, left, draft.data))
    if not (earlier and as_left and current):
        return frozenset()
    answered = {guest.email for guest in ical.answers_apart(current, as_left, zone)}
    return spared_by_undo(earlier, current, draft.calendar) - answered


def _reschedules_later_dates(step: Step) -> bool:
    """Whether the step ended a series whose later dates the guests were then sent at other times."""
    before, after = item_in(step.before), item_in(step.after)
    if not (step.calendar.me.schedules and before and after and after.bounds.end < before.bounds.end):
        return False
    return any(each.remainder and each.actions & {"reschedule", "create"} for each in step.revisions)


def _gone() -> Blocked:
    return Blocked(
        "changed_since", say("The event has since been deleted or moved, so this cannot be undone.")
    )


def _reversed(step: Step, draft: PendingWrite, restored: bytes | None) -> list[ObjectChange]:
    if restored is None or draft.data is None:
        # The whole object goes or comes back, whatever the requests were that led there.
        action: Action = "cancel" if restored is None else "create"
        key_before, key_after = step.revisions[-1].key_after, step.revisions[0].key_before
        return [
            ObjectChange(
                actions=frozenset({"undo", action}),
                before=draft.data,
                after=restored,
                key_before=key_before if draft.data else "",
                key_after=key_after if restored else "",
                scope="all",
            )
        ]
    last = len(step.revisions) - 1
    return [
        ObjectChange(
            actions=frozenset({"undo", *(_INVERSE.get(action, action) for action in revision.actions)}),
            before=draft.data if position == last else revision.after,
            after=restored if position == 0 else revision.before,
            key_before=revision.key_after,
            key_after=revision.key_before,
            scope=revision.scope,
            remainder=revision.remainder,
        )
        for position, revision in reversed(list(enumerate(step.revisions)))
    ]
