"""Decides how a step ended, from the server's answer to its request and a read of the object afterwards."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal

from guards.checks.recheck import compare, discreet, since_preview
from guards.model.calendars import Resource
from guards.model.i18n import say
from guards.model.results import Difference, Failed
from guards.plans.lifecycle import Answer, Claim, Outcome
from guards.plans.plan import Step

Held = Literal[
    "planned",
    "old",
    "untouched",  # someone has edited the object, in nothing that the step changes
    "overlaid",  # all that the step changes, and someone's edit as well
    "other",
]


@dataclass(frozen=True)
class Finding:
    """What a read of the server shows of a step."""

    held: Held
    source: bytes | None  # what the step's own URL holds
    stored: Resource | None  # what the planned object's URL holds
    differences: tuple[Difference, ...]  # from the planned state

    @property
    def shows_the_step(self) -> bool:
        """Whether the step's change is in the object, with or without someone's later edit."""
        return self.held in ("planned", "overlaid")


def edits(
    step: Step, expected: bytes | None, found: bytes | None, zone: tzinfo, *, strict: bool = False
) -> list[Difference]:
    """Return how `found` differs from `expected`, ignoring guests' answers.

    Guests answer when they like, and servers reset their answers. Only the user's own response counts.
    """
    own = step.calendar.me.addresses if "respond" in step.actions else ()
    return [
        difference
        for difference in compare(expected, found, zone, answers=True, strict=strict)
        if difference.field != "response" or difference.expected.partition(": ")[0] in own
    ]


def find(step: Step, source: Resource | None, destination: Resource | None, zone: tzinfo) -> Finding:
    """Classify what the server holds. `source` is at the step's URL, and `destination` at a move's."""
    stored = destination if step.method == "move" else source
    at_source, data = source.data if source else None, stored.data if stored else None
    differences = edits(step, step.after, data, zone)
    if source and destination:
        differences.append(Difference("original", say("absent"), say("present")))
    held: Held
    if source and source.etag == step.etag and not destination:
        held = "old"
    elif not differences:
        held = "planned"
    elif destination:
        held = "overlaid"
    else:
        held = _trace(step, at_source, zone)
    return Finding(held, at_source, stored, tuple(discreet(step, data, differences)))


def covers_up(later: Step, step: Step) -> bool:
    """Whether the server can no longer show, once `later` is written, if the step's request had arrived."""
    if later.before is None:
        return False
    # An edit cannot pass for a removal, and some servers let a removal through whatever its ETag.
    is_mere_edit = later.method == "replace" and step.method in ("delete", "move")
    return later.url == step.destination or (later.url == step.url and not is_mere_edit)


def as_found_by(later: Step, step: Step, zone: tzinfo) -> Finding:
    """Return the finding for `step` on the object as it was when `later` was previewed."""
    assert later.before
    held = Resource(later.url, later.etag or "", later.before)
    return find(step, held, None, zone) if later.url == step.url else find(step, None, held, zone)


def _trace(step: Step, found: bytes | None, zone: tzinfo) -> Held:
    """Return how much of the step shows in an object that is not the planned one."""
    if not edits(step, step.before, found, zone):
        return "old"
    if step.method == "create":
        return "overlaid"  # nobody else knows the new URL
    if found is None:
        return "other"  # deleted or moved, and whether with the change in it nobody can say
    since = edits(step, step.before, found, zone, strict=True)
    ours = edits(step, step.before, step.after, zone, strict=True) if step.method == "replace" else []
    if {each.field for each in ours}.isdisjoint(each.field for each in since):
        return "untouched"
    return "overlaid" if set(ours) <= set(since) else "other"


def _as_left(step: Step, stored: Resource | None, etag: str | None, zone: tzinfo) -> bytes | None:
    """Return the stored bytes if they are the step's own work, which an undo may then take back.

    Servers add properties, but so may someone who edited the object between the write and the read.
    """
    if stored and (etag in ("", stored.etag) or not edits(step, step.after, stored.data, zone, strict=True)):
        return stored.data
    return None


def _as_altered(finding: Finding, etag: str | None) -> bytes | None:
    """Return what the server made of the write, if its ETag shows that nobody has edited it since."""
    stored, is_readable = finding.stored, all(each.field != "event" for each in finding.differences)
    return stored.data if stored and etag and stored.etag == etag and is_readable else None


def judge(
    step: Step,
    answer: Answer,
    finding: Finding,
    refusal: Failed | None,
    zone: tzinfo,
    etag: str | None = None,
    *,
    repeated: bool = False,
) -> Outcome:
    """Return the step's outcome, once its request is answered or its lease is over.

    What the server holds outranks what it answered. `etag` is that of an acceptance that came just before
    the read, and empty if it had none. `repeated` says that one more copy of the request went unanswered.
    """
    unanswered = repeated + (answer == "lost" and not finding.shows_the_step)
    return _outcome(step, answer, finding, refusal, zone, etag).model_copy(update={"unanswered": unanswered})


def judge_claim(step: Step, claim: Claim, finding: Finding, zone: tzinfo) -> Outcome:
    """Return the outcome of a step that another call sent."""
    return judge(step, claim.answer or "lost", finding, None, zone, repeated=claim.repeated)


def _outcome(
    step: Step, answer: Answer, finding: Finding, refusal: Failed | None, zone: tzinfo, etag: str | None
) -> Outcome:
    match finding.held, answer:
        case "planned", _:
            return Outcome(state="done", read_back=_as_left(step, finding.stored, etag, zone))
        case "old", "refused":
            refusal = refusal or Failed("refused", say("The server refused the change."))
            return Outcome(state="failed", reason=refusal.reason, message=refusal.result.message)
        case "old", "accepted":
            message = say("The server does not hold the change. Preview it again to try once more.")
            return Outcome(state="failed", reason="not_stored", message=message)
        case "old", "lost":
            message = say("The server did not say whether it took the change, and does not hold it now.")
            return Outcome(state="failed", reason="not_stored", message=message)
        case _, "accepted":
            message = say("The change was written, but the server now holds something else.")
            left = _as_altered(finding, etag)
            return Outcome(state="mismatch", message=message, differences=finding.differences, read_back=left)
        case ("untouched", _) | ("old" | "other", "stale"):
            message = say(
                "The server did not say whether it took the change. Someone else has changed the event "
                "since the preview, and the change is not in it."
            )
            differences = tuple(since_preview(step, finding.source, zone))
            return Outcome(
                state="changed", message="" if answer == "stale" else message, differences=differences
            )
    message = say(
        "The server holds neither the old event nor the planned one, and did not say whether it took the "
        "change. Check the event by hand."
    )
    return Outcome(state="mismatch", message=message, differences=finding.differences)
