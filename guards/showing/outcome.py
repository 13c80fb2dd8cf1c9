"""The result that stands for a plan, at each point of its life."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import tzinfo
from typing import cast

from guards import times
from guards.calendars import Place
from guards.events import SHOWN_DESCRIPTION
from guards.language import say, sentences
from guards.lifecycle import Record
from guards.plan import Caution, Plan, Step
from guards.results import Difference, Failed, Result, Status
from guards.showing import report, wording
from guards.showing.preview import changes_in
from guards.showing.report import Json
from guards.text import brief

_SHOWN_DIFFERENCES = 20


def changes(steps: Sequence[Step], zone: tzinfo) -> list[Json]:
    return [report.change(change, zone) for step in steps for change in changes_in(step, zone)]


def changes_so_far(record: Record, zone: tzinfo) -> list[Json]:
    """Each with its step's state, and with what the read-back says of the invitations."""
    steps = record.plan.steps if record.plan else ()
    read_back = {position: outcome.read_back for position, outcome in enumerate(record.progress.outcomes)}
    states = step_states(record)
    return [
        report.change(change, zone) | {"state": states[position]}
        for position, step in enumerate(steps)
        for change in changes_in(step, zone, read_back.get(position))
    ]


def readable(
    cautions: Sequence[Caution], conceals: Callable[[Place], bool], hides: Callable[[Place], bool]
) -> list[Caution]:
    """A warning may tell of a calendar that this reader's policy conceals, though the writer's did not."""
    shown = []
    for caution in cautions:
        # That an event is a duplicate gives its title away.
        if caution.about and all(map(conceals if caution.code == "duplicate" else hides, caution.about)):
            continue
        tells = any(map(conceals, caution.quotes)) or any(map(hides, caution.about))
        unquoted = {"message": say("This overlaps or repeats another event.")}
        shown.append(caution.model_copy(update=unquoted) if tells else caution)
    return shown


def waiting(record: Record, plan: Plan, zone: tzinfo) -> Json:
    return {
        "plan_id": record.id,
        "changes": changes(plan.steps, zone),
        "warnings": [{"code": caution.code, "message": caution.message} for caution in plan.cautions],
        "expires_at": times.iso(record.expires_at.replace(microsecond=0), zone),
    }


def proposal(record: Record, plan: Plan, authorized_by: str | None, zone: tzinfo) -> Result:
    data, summary = waiting(record, plan, zone), wording.summary(plan)
    if authorized_by:
        message = say("{summary}. A standing grant covers this: call confirm to apply it.", summary=summary)
        return Result("ready", message, data | {"authorized_by": authorized_by})
    message = say(
        "{summary}. Nothing has changed yet. Call confirm now, which asks the user.", summary=summary
    )
    return Result("needs_approval", message, data)


def unwritable(steps: Sequence[Step], place: Place | None, zone: tzinfo) -> Result:
    """`place` is the calendar that may not be written; None where no tool can write at all."""
    if place:
        message = say("“{name}” is read-only for you, so this is only a preview.", name=brief(place.name))
    else:
        message = say("This server is set up without the confirm tool, so this is only a preview.")
    return Result("preview_only", message, {"changes": changes(steps, zone), "reason": "read_only"})


def step_states(record: Record) -> list[str]:
    states: list[str] = [outcome.state for outcome in record.progress.outcomes]
    states += ["unknown"] * (record.state == "unknown" and record.progress.claim is not None)
    return states + ["not_started"] * (record.step_count - len(states))


def _differences(differences: Sequence[Difference]) -> Json:
    shown = [asdict(difference) for difference in differences[:_SHOWN_DIFFERENCES]]
    return {"differences": [{key: value[:SHOWN_DESCRIPTION] for key, value in d.items()} for d in shown]}


def _named(record: Record) -> Json:
    return {"plan_id": record.id, "authorized_by": record.authorized_by}


def unknown(record: Record) -> Result:
    message = say(
        "The change may or may not have been made; the server has not shown which. "
        "Call confirm again with this plan_id to find out. Do not make a new plan for it."
    )
    if record.body is None:
        message = say("This plan was never settled, and its details have been erased. Look at the calendar.")
    return Result("unknown", message, _named(record))


def untold(record: Record, cause: Failed | None) -> Result:
    """For a plan that may have written, when a fault keeps the call from giving its result."""
    message = say(
        "This plan was started, but its result cannot be given just now. "
        "Call confirm again with this plan_id to find out. Do not make a new plan for it."
    )
    return Result("unknown", sentences(cause.result.message, message) if cause else message, _named(record))


def unrecorded(plan_id: str, outage: Failed) -> Result:
    """Without the ledger, nobody knows whether an earlier call wrote the plan."""
    message = say(
        "{cause} This call wrote nothing. Confirm the same plan again later, rather than making a new one: "
        "that also shows whether an earlier call wrote it.",
        cause=outage.result.message,
    )
    return Result("unknown", message, {"plan_id": plan_id, "reason": outage.reason})


def unheard(record: Record) -> Result:
    """For the audit trail, where the client gave up during the write."""
    status = cast(Status, record.state) if record.is_finished else "unknown"
    return Result(status, "", _named(record) | {"reason": "cancelled"})


def changed(record: Record, appeared: Sequence[Caution], fresh: Json | None) -> Result:
    doubt = record.progress.outcomes[-1].message if record.progress.outcomes else ""
    message = doubt or say("The calendar has changed since the preview, so nothing was written.")
    if fresh:
        message = sentences(
            message, say("Tell the user what changed. If they still want it, confirm the new plan_id.")
        )
    warnings = (Difference(caution.code, say("none"), caution.message) for caution in appeared)
    return Result("changed", message, _differences([*record.progress.differences, *warnings]) | (fresh or {}))


def why_failed(record: Record) -> str:
    """What is not stored now may have been for a while, if someone has removed it since."""
    last = record.progress.outcomes[-1]
    return (
        last.message if last.reason == "not_stored" else sentences(say("Nothing was changed."), last.message)
    )


def ended(record: Record, zone: tzinfo) -> Result:
    """The recorded result of a plan that was written, or tried."""
    assert record.state in ("done", "mismatch", "partial", "failed")
    data = _named(record)
    if record.plan is None:
        message = say("This plan ended long ago, and its details have been erased.")
        rest: Json = {"reason": "not_stored"} if record.state == "failed" else {"changes": []}
        return Result(record.state, message, data | rest)
    last, states = record.progress.outcomes[-1], step_states(record)
    if record.state == "failed":
        return Result("failed", why_failed(record), data | {"reason": last.reason})
    data["changes"] = changes_so_far(record, zone)
    if record.state == "done":
        return Result(
            "done",
            say("Done, and read back from the server. {summary}.", summary=wording.summary(record.plan)),
            data,
        )
    data |= _differences(last.differences)
    if record.state == "mismatch":
        return Result("mismatch", last.message, data)
    message = say(
        "{done} of {steps} steps are done and stand; preview_undo takes them back. "
        "The next went wrong: {cause}",
        done=states.count("done"),
        steps=len(states),
        cause=last.message or say("The event was changed by someone else."),
    )
    return Result("partial", message, data)
