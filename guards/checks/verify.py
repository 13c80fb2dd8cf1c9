"""Decides how a step ended, from the server's answer to its request and a read of the object afterwards."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal

from guards import ical
from guards.checks.recheck import compare, discreet, is_made_private, server_work, since_preview, staleness
from guards.model.calendars import Resource
from guards.model.i18n import say
from guards.model.results import Difference, Failed
from guards.plans.lifecycle import PlanRecord
from guards.plans.placement import Placement, at
from guards.plans.plan import Step
from guards.plans.progress import Answer, Claim, Outcome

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
    is_unchanged: bool  # all is exactly as it was before the step
    is_half_moved: bool  # a move's original is as it was, and can go: its destination has all of it
    may_lag: bool  # a server that is slow to show the write could give this

    @property
    def shows_the_step(self) -> bool:
        """Whether the step's change is in the object, with or without someone's later edit."""
        return self.held in ("planned", "overlaid")

    def placement(self, step: Step, known: Placement | None) -> Placement | None:
        """Return where the step's object is, if not where it was planned."""
        return at(self.stored.url if self.stored else "", step, known)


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


def human_edits(step: Step, expected: bytes | None, found: bytes | None, zone: tzinfo) -> list[Difference]:
    """Return every difference but those that are marked as the server's own, such as its default alarm."""
    differences = edits(step, expected, found, zone, strict=True)
    if not (differences and expected and found):
        return differences
    own = server_work(step, marked_only=True).taken_out(expected, found, None)
    return edits(step, expected, own, zone, strict=True)


def unless_managed(step: Step, left: bytes | None, later: list[Difference], zone: tzinfo) -> list[Difference]:
    """Return the `later` differences, less those in extensions that the server set as it stored the step."""
    its_own = edits(step, step.after, left, zone, strict=True) if later else []
    managed = {each.field for each in its_own if each.field.startswith("X-")}
    return [each for each in later if each.field not in managed]


def _departures(step: Step, found: bytes | None, zone: tzinfo) -> list[Difference]:
    """Return how `found` fails the plan: a change that does not hold, or something of the user's lost."""
    differences = edits(step, step.after, found, zone)
    if not (differences and found and step.after):
        return differences
    # An undo also removes what the server added to the undone write, and the server may add that again.
    has_undone = "undo" in step.actions and edits(step, step.before, found, zone)
    own = server_work(step).taken_out(step.after, found, None if has_undone else step.before)
    failing = {each.field for each in edits(step, step.after, own, zone)}
    return [each for each in differences if each.field in failing]


def find(step: Step, source: Resource | None, destination: Resource | None, zone: tzinfo) -> Finding:
    """Classify what the server holds. `source` is at the step's URL, and `destination` at a move's."""
    if source and destination and ical.uid_of(destination.data) != ical.uid_of(step.after or b""):
        destination = None  # another event has taken the name
    stored = destination if step.method == "move" else source
    at_source, data = source.data if source else None, stored.data if stored else None
    differences = _departures(step, data, zone)
    may_be_fresh = step.etag is None or (source and source.etag == step.etag)
    is_fresh = bool(may_be_fresh) and not staleness(step, source, zone)
    is_unchanged = is_fresh and not destination
    is_half_moved = is_fresh and not differences and _is_whole_copy(step, source, destination, zone)
    if source and destination:
        differences.append(Difference("original", say("absent"), say("present")))
    held: Held
    if is_unchanged:
        held = "old"
    elif not differences:
        held = "planned"
    elif destination:
        held = "overlaid"
    else:
        held = _trace(step, at_source, zone)
    may_lag = held in ("old", "untouched") or bool(source and destination) or (held == "other" and not stored)
    told = tuple(discreet(step, data, differences))
    return Finding(held, at_source, stored, told, is_unchanged, is_half_moved, may_lag)


def _is_whole_copy(step: Step, source: Resource | None, copy: Resource | None, zone: tzinfo) -> bool:
    """Whether a move's copy has all that its original has now, which may be more than was planned."""
    if not (source and copy and step.after):
        return False
    original = ical.with_uid(source.data, ical.uid_of(step.after))
    return not edits(step, original, server_work(step).taken_out(original, copy.data, None), zone)


def may_repeat(step: Step) -> bool:
    """Whether the server would let at most one of two copies of the step's request through."""
    profile = step.calendar.profile
    return profile.honours_conditions and (profile.honours_if_none_match or step.method != "create")


def may_resume(record: PlanRecord, step: Step, finding: Finding) -> bool:
    """Whether the step in hand may be sent again, now that its claim is over.

    A throttled request may, if it did nothing. So may that of a long plan whose process died, once, and under
    its condition. A creation may not: it could have been made, and deleted by someone since.
    """
    claim = record.progress.claim
    assert claim
    if claim.answer == "throttled":
        return finding.is_unchanged or (claim.by_copy and finding.is_half_moved)
    is_first_request = claim.answer is None and not (claim.repeated or claim.by_copy)
    is_safe = step.method != "create" and may_repeat(step) and finding.is_unchanged
    return record.is_long and is_first_request and is_safe


def covers_up(later: Step, step: Step) -> bool:
    """Whether the server can no longer show, once `later` is written, if the step's request had arrived."""
    if later.before is None:  # an event that is restored twice gets the same URL
        return step.method == "create" and later.url == step.url
    # An edit cannot pass for a removal, and some servers let a removal through whatever its ETag.
    is_mere_edit = later.method == "replace" and step.method in ("delete", "move")
    return later.url == step.destination or (later.url == step.url and not is_mere_edit)


def as_found_by(later: Step, step: Step, zone: tzinfo) -> Finding:
    """Return the finding for `step` on the object as it was when `later` was previewed."""
    held = Resource(later.url, later.etag or "", later.before) if later.before else None
    return find(step, held, None, zone) if later.url == step.url else find(step, None, held, zone)


def _trace(step: Step, found: bytes | None, zone: tzinfo) -> Held:
    """Return how much of the step shows in an object that is not the planned one."""
    if not edits(step, step.before, found, zone):
        return "old"
    if step.method == "create":
        return "overlaid" if ical.uid_of(found or b"") == ical.uid_of(step.after or b"") else "untouched"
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
    if stored and (etag in ("", stored.etag) or not human_edits(step, step.after, stored.data, zone)):
        return stored.data
    return None


def _done(step: Step, stored: Resource | None, etag: str | None, zone: tzinfo) -> Outcome:
    left = _as_left(step, stored, etag, zone)
    is_shown = stored and not left and not is_made_private(step, stored.data)
    return Outcome(state="done", read_back=left, found=stored.data if stored and is_shown else None)


def _as_altered(finding: Finding, etag: str | None) -> bytes | None:
    """Return what the server made of the write, if its ETag shows that nobody has edited it since."""
    stored, is_readable = finding.stored, all(each.field != "event" for each in finding.differences)
    return stored.data if stored and etag and stored.etag == etag and is_readable else None


def _is_halfway(step: Step, stored: Resource, zone: tzinfo) -> bool:
    """Whether the object is as some of the step's instalments left it, with nobody's edit on top."""
    if not (step.after and step.calendar.profile.delivers_one_event):
        return False
    versions = ical.Instalments(step.before, step.after).halfway()
    return any(not human_edits(step, version, stored.data, zone) for version in versions)


def judge(
    step: Step,
    answer: Answer,
    finding: Finding,
    refusal: Failed | None,
    zone: tzinfo,
    etag: str | None = None,
    *,
    repeated: bool = False,
    placement: Placement | None = None,
) -> Outcome:
    """Return the step's outcome, once its request is answered or its lease is over.

    What the server holds outranks what it answered. `etag` is that of an acceptance that came just before
    the read, and empty if it had none. `repeated` says that one more copy of the request went unanswered.
    `placement` is the one that `step` has been given already.
    """
    is_awaited = (
        not finding.shows_the_step if answer == "lost" else answer == "accepted" and finding.held == "old"
    )
    more = {"unanswered": repeated + is_awaited, "placement": finding.placement(step, placement)}
    return _outcome(step, answer, finding, refusal, zone, etag).model_copy(update=more)


def judge_claim(step: Step, claim: Claim, finding: Finding, zone: tzinfo) -> Outcome:
    """Return the outcome of a step that another call sent."""
    answer = claim.answer or "lost"
    if claim.answer and claim.by_copy and finding.stored:
        answer = "accepted"  # the copy was, whatever became of the delete
    elif answer == "throttled":
        answer = "stale"  # it did nothing, so any other state is someone else's work
    return judge(step, answer, finding, None, zone, repeated=claim.repeated, placement=claim.placement)


def _refused(refusal: Failed | None) -> Outcome:
    refusal = refusal or Failed("refused", say("The server refused the change."))
    return Outcome(state="failed", reason=refusal.reason, message=refusal.result.message)


def _outcome(
    step: Step, answer: Answer, finding: Finding, refusal: Failed | None, zone: tzinfo, etag: str | None
) -> Outcome:
    is_doubled = step.method == "move" and finding.source and finding.stored
    # A false condition on an unchanged object is a refusal, and so is one of a move whose original stays.
    if (answer == "stale" and finding.is_unchanged) or (is_doubled and answer in ("stale", "refused")):
        return _refused(refusal)
    match finding.held, answer:
        case "planned", _:
            return _done(step, finding.stored, etag, zone)
        case "old", "refused":
            return _refused(refusal)
        case "old", "accepted":
            message = say("The server accepted the request, but does not hold the change.")
            return Outcome(state="failed", reason="not_stored", message=message)
        case "old", "lost":
            message = say("The server did not say whether it took the change, and does not hold it now.")
            return Outcome(state="failed", reason="not_stored", message=message)
        case _ if is_doubled:
            message = say("The event is now in both calendars. preview_undo removes the copy.")
            left = _as_altered(finding, etag)
            return Outcome(state="mismatch", message=message, differences=finding.differences, read_back=left)
        case _, "accepted" | "lost" if finding.stored and _is_halfway(step, finding.stored, zone):
            message = say(
                "Only some dates of the series have the change. Take it back with preview_undo, and then "
                "preview it again."
            )
            left = finding.stored.data
            return Outcome(state="mismatch", message=message, differences=finding.differences, read_back=left)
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
