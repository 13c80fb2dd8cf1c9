"""The state machine of a stored plan.

Each transition is a pure function that returns the plan's next record. The ledger stores that only if the
record has not changed meanwhile. A state that `TRANSITIONS` has no entry for is final, except that `arrive`
revises it when a request turns up late.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

from guards.ical import InvalidObject
from guards.model.digests import sha256_of
from guards.model.i18n import say
from guards.model.memo import Memo
from guards.model.results import Blocked, Difference
from guards.plans.placement import placed
from guards.plans.plan import Plan, PlanWarning, Step, Undo, item_in
from guards.plans.progress import Claim, Entry, Outcome, Progress

State = Literal[
    "needs_approval",
    "approved",
    "unknown",  # a write is under way, or was when its process stopped
    "done",
    "mismatch",
    "partial",
    "failed",
    "changed",
    "rejected",
    "superseded",
    "expired",
]

TRANSITIONS: Mapping[State, frozenset[State]] = {
    "needs_approval": frozenset({"approved", "unknown", "changed", "rejected", "superseded", "expired"}),
    "approved": frozenset({"unknown", "changed", "rejected", "expired"}),
    # Back to the first two only when the first request certainly had no effect.
    "unknown": frozenset({"done", "mismatch", "partial", "failed", "changed", "needs_approval", "approved"}),
}
KEEP_BODIES = timedelta(days=7)
SHORT_PLAN = 10  # steps at most


@dataclass(frozen=True)
class PlanRecord:
    """A plan's row in the ledger. `revision` rises with each change, which is how a race is noticed."""

    id: str
    user: str
    body: str | None  # the plan as JSON, until it is erased
    created_at: datetime
    expires_at: datetime
    state: State = "needs_approval"
    revision: int = 0
    authorized_by: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    step_count: int = 0
    marks: frozenset[str] = frozenset()
    progress: Progress = field(default_factory=Progress)

    @cached_property
    def plan(self) -> Plan | None:
        """The parsed plan, with the steps that were rebuilt since.

        None once it is erased, or if it holds an object that no longer parses.
        """
        plan, rebuilt = _parsed(self.body) if self.body else None, self.progress.rebuilt
        if not (plan and rebuilt):
            return plan
        steps = tuple(rebuilt.get(position, step) for position, step in enumerate(plan.steps))
        return plan.model_copy(update={"steps": steps})

    @cached_property
    def steps(self) -> Sequence[Step]:
        """The plan's steps, each at the URL and under the UID where the server has its object."""
        planned, outcomes = self.plan.steps if self.plan else (), self.progress.outcomes
        written = [placed(step, ended.placement) for step, ended in zip(planned, outcomes, strict=False)]
        return [*written, *planned[len(written) :]]

    @property
    def digest(self) -> str:
        """The hash that ties an approval to this user, this id and these exact bytes."""
        return sha256_of(f"{self.user} {self.id} ", str(self.body))

    @property
    def is_approved(self) -> bool:
        return self.progress.approved_digest == self.digest

    @property
    def is_finished(self) -> bool:
        return self.state not in TRANSITIONS

    @property
    def is_long(self) -> bool:
        """Whether the plan is written in the background, since it may take longer than a call."""
        return self.step_count > SHORT_PLAN

    @property
    def may_have_written(self) -> bool:
        return self.state in ("unknown", "done", "mismatch", "partial")

    @property
    def undoes(self) -> tuple[str, ...]:
        """The ids of the plans that this one takes back."""
        if self.plan is None:
            return self.progress.undoes
        return tuple(intent.plan_id for intent in self.plan.intents if isinstance(intent, Undo))

    @property
    def undoes_part(self) -> bool:
        """Whether this is an undo that leaves some of its plan as it is: unticked, or edited since."""
        if self.plan is None:
            return self.progress.undoes_part
        undos = [intent for intent in self.plan.intents if isinstance(intent, Undo)]
        is_edited = any(each.reason == "changed_since" for each in self.plan.skipped)
        return any(undo.left_out or is_edited for undo in undos)

    @property
    def rest_id(self) -> str | None:
        """The id of the plan that a person has made of this one, by unticking some of it."""
        return self.progress.successor if self.progress.unticked else None

    @property
    def was_interfered_with(self) -> bool:
        """Whether someone else's change stopped the plan halfway, with no request left on its way."""
        outcomes = self.progress.outcomes
        is_stopped = self.state == "partial" and bool(outcomes) and outcomes[-1].state == "changed"
        return is_stopped and not outcomes[-1].may_arrive

    @property
    def step_states(self) -> list[str]:
        """The state of every step, including those that have no outcome yet."""
        states: list[str] = [outcome.state for outcome in self.progress.outcomes]
        states += ["unknown"] * (self.state == "unknown" and self.progress.claim is not None)
        return states + ["not_started"] * (self.step_count - len(states))

    @property
    def may_yet_write(self) -> bool:
        """Whether the step that stopped the plan failed for want of an answer, and so may still be made."""
        return any(outcome.state == "failed" and outcome.may_arrive for outcome in self.progress.outcomes)

    def writing_until(self, lease: timedelta) -> datetime:
        """Return when a begun plan stops counting as being written, unless it moves on before."""
        if self.ended_at:
            return self.ended_at
        if self.progress.claim:
            return self.progress.claim.until
        between_steps = self.progress.outcomes[-1].at if self.progress.outcomes else None
        return (between_steps or self.created_at) + lease

    def may_go_on(self, now: datetime, lease: timedelta) -> bool:
        """Whether a begun plan may still start a step.

        It may finish a lease late, and one more for every ten steps done, but is not taken up long after.
        """
        return now <= self.expires_at + lease * (1 + len(self.progress.outcomes) // SHORT_PLAN)

    def state_at(self, now: datetime) -> State:
        """Return the state, with `expired` for a plan that has not begun in time."""
        return (
            "expired"
            if self.state in ("needs_approval", "approved") and now >= self.expires_at
            else self.state
        )


def _parse(body: str) -> Plan | None:
    plan = Plan.model_validate_json(body)
    try:
        for step in plan.steps:
            item_in(step.before or step.after)
    except InvalidObject:
        return None
    return plan


_parsed = Memo(_parse, 2_000_000)  # every transition makes a new record of the same body


def advance(record: PlanRecord, state: State, now: datetime, **progress: object) -> PlanRecord:
    """Return the record in `state`, with the given fields of its progress. Raises if that is not allowed."""
    if state != record.state and state not in TRANSITIONS.get(record.state, ()):
        raise ValueError(f"a plan cannot go from {record.state} to {state}")
    ended_at = None if state in TRANSITIONS else record.ended_at or now
    return replace(
        record, state=state, ended_at=ended_at, progress=record.progress.model_copy(update=progress)
    )


def unknown_plan() -> Blocked:
    return Blocked("unknown_plan", say("There is no such plan. Make a preview to get one."))


def expired() -> Blocked:
    return Blocked("expired", say("This plan has expired and nothing was changed. Preview it again."))


def check_not_abandoned(record: PlanRecord, now: datetime) -> None:
    """Raise if the plan has expired, or was rejected or superseded."""
    state = record.state_at(now)
    if state == "expired":
        raise expired()
    if state == "rejected":
        raise Blocked("rejected", say("This plan was rejected, and nothing was changed."))
    if record.rest_id:
        message = say("Some of this plan was unticked. The rest is plan {plan_id}.", plan_id=record.rest_id)
        raise Blocked("superseded", message)
    if state == "superseded":
        successor = record.progress.successor or say("(details erased)")
        raise Blocked("superseded", say("This plan was extended into plan {plan_id}.", plan_id=successor))


def supersede(record: PlanRecord, successor: str, now: datetime) -> PlanRecord:
    """End a waiting plan that has been extended into `successor`."""
    return advance(record, "superseded", now, successor=successor)


def untick(record: PlanRecord, rest: PlanRecord, now: datetime) -> PlanRecord | None:
    """End a waiting plan, of which a person wants only the `rest`. None if it no longer waits.

    It keeps the marks of what was left out, so that no grant lets that through when it is proposed again.
    """
    if record.state_at(now) != "needs_approval":
        return None
    ended = advance(record, "superseded", now, successor=rest.id, unticked=True)
    return replace(ended, marks=record.marks - rest.marks)


def carry_over(record: PlanRecord, steps: Mapping[int, Step], now: datetime) -> PlanRecord:
    """Let rebuilt `steps` stand in for unwritten ones, none of which has a request on its way.

    A begun plan that has written nothing goes back to waiting, and so through every check again.
    """
    carried = advance(record, record.state, now, rebuilt={**record.progress.rebuilt, **steps}, claim=None)
    return release(carried, now) if record.state == "unknown" and not record.progress.outcomes else carried


def outdate(
    record: PlanRecord, differences: Sequence[Difference], appeared: Sequence[PlanWarning], now: datetime
) -> PlanRecord:
    """End a plan as `changed`, because the calendar is no longer as previewed. It loses its authority."""
    changed = advance(record, "changed", now, differences=tuple(differences), appeared=tuple(appeared))
    return replace(changed, authorized_by=None)


def follow(record: PlanRecord, successor: str, now: datetime) -> PlanRecord:
    """Name the fresh plan that replaces a changed one, or that has the rest of a partial one."""
    return advance(record, record.state, now, successor=successor)


def begin(record: PlanRecord, authorized_by: str, held: Claim, now: datetime) -> PlanRecord:
    """Start writing a plan, by claiming its first step."""
    return replace(claim(record, held, now), authorized_by=authorized_by, started_at=now)


def claim(record: PlanRecord, held: Claim, now: datetime) -> PlanRecord:
    """Record that the next step's request may be sent."""
    return advance(record, "unknown", now, claim=held)


def release(record: PlanRecord, now: datetime) -> PlanRecord:
    """Put a plan back to waiting, when its first request certainly had no effect.

    A person's approval is kept. A grant is not, and has to cover the plan again.
    """
    if record.is_approved:
        return replace(advance(record, "approved", now, claim=None), started_at=None)
    return replace(advance(record, "needs_approval", now, claim=None), authorized_by=None, started_at=None)


def settle(record: PlanRecord, outcome: Outcome, now: datetime) -> PlanRecord:
    """Record the outcome of the step being written. Anything but `done` stops the plan."""
    outcomes = (*record.progress.outcomes, outcome.model_copy(update={"at": now}))
    state = _state_after(outcomes, record.step_count)
    return advance(record, state, now, outcomes=outcomes, claim=None, differences=outcome.differences)


def entry(earlier: PlanRecord, record: PlanRecord) -> Entry | None:
    """Return all that a transition changes, if that is only the next claim or outcome of a long plan."""
    if not (record.is_long and earlier.state == record.state == "unknown"):
        return None
    added = record.progress.outcomes[len(earlier.progress.outcomes) :]
    return Entry(outcomes=added, claim=record.progress.claim)


def arrive(record: PlanRecord, position: int, found: Outcome, now: datetime) -> PlanRecord:
    """Record that a finished plan's unanswered request has arrived. Later steps are not taken up again."""
    earlier = record.progress.outcomes[position]
    news = {"at": now, "late": True, "unanswered": max(earlier.unanswered - 1, 0)}
    if earlier.took_effect:  # a second copy, which has made the change again
        return _with_outcome(record, position, earlier.model_copy(update=news))
    revised = _with_outcome(record, position, found.model_copy(update=news))
    state = _state_after(revised.progress.outcomes, record.step_count)
    progress = revised.progress.model_copy(update={"differences": found.differences, "successor": None})
    return replace(revised, state="partial" if state == "unknown" else state, progress=progress)


def overtake(record: PlanRecord, position: int, now: datetime) -> PlanRecord:
    """Record that a later write has changed the object, so a step's open requests cannot succeed."""
    earlier = record.progress.outcomes[position]
    closed = earlier.model_copy(update={"at": earlier.at or now, "unanswered": 0})
    return _with_outcome(record, position, closed)


def erased(record: PlanRecord) -> Progress:
    """Return the progress that outlasts a plan's text: the ids that tie it to other plans."""
    links = {"successor": record.progress.successor, "unticked": record.progress.unticked}
    return Progress.model_validate(links | {"undoes": record.undoes, "undoes_part": record.undoes_part})


def _with_outcome(record: PlanRecord, position: int, outcome: Outcome) -> PlanRecord:
    outcomes = list(record.progress.outcomes)
    outcomes[position] = outcome
    return replace(record, progress=record.progress.model_copy(update={"outcomes": tuple(outcomes)}))


def _state_after(outcomes: Sequence[Outcome], step_count: int) -> State:
    last = outcomes[-1].state
    if len(outcomes) == step_count and last in ("done", "mismatch"):
        return last
    if last == "done":
        return "unknown"
    return "partial" if len(outcomes) > 1 or last == "mismatch" else last
