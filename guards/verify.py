"""What a read of the server says about a step, and what that makes of the write."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal

from guards import ical
from guards.calendars import Stored
from guards.directory import Directory
from guards.language import say
from guards.lifecycle import Answer, Outcome
from guards.plan import Plan, Step
from guards.results import Difference, Failed


@dataclass(frozen=True)
class Finding:
    state: Literal["planned", "old", "other"]
    source: bytes | None  # what the step's own address holds
    data: bytes | None  # what the planned object's address holds
    differences: tuple[Difference, ...]  # from the planned state


def compare(
    expected: bytes | None, found: bytes | None, zone: tzinfo, *, answers: bool, strict: bool = False
) -> list[Difference]:
    if expected is None or found is None:
        there, gone = say("present"), say("absent")
        return (
            []
            if expected is found
            else [Difference("event", *((there, gone) if expected else (gone, there)))]
        )
    return ical.differences(expected, found, zone, answers=answers, strict=strict)


def _without_guests_answers(
    step: Step, expected: bytes | None, found: bytes | None, zone: tzinfo, *, strict: bool
) -> list[Difference]:
    """Guests answer when they like, and servers reset their answers. Only the user's own is ours."""
    own = step.calendar.me.addresses if "respond" in step.actions else ()
    return [
        difference
        for difference in compare(expected, found, zone, answers=bool(own), strict=strict)
        if difference.field != "response" or difference.expected.partition(": ")[0] in own
    ]


def edits_since(step: Step, left: bytes | None, found: bytes | None, zone: tzinfo) -> list[Difference]:
    return _without_guests_answers(step, left, found, zone, strict=True)


def staleness(step: Step, found: Stored | None, zone: tzinfo) -> list[Difference]:
    """How the step's object differs from the one that was previewed."""
    data = found.data if found else None
    if step.etag is None:
        return compare(step.before, data, zone, answers=False)
    if found and found.etag == step.etag:
        return []
    return _since_preview(step, data, zone)


def _since_preview(step: Step, found: bytes | None, zone: tzinfo) -> list[Difference]:
    """In a shared calendar, the new text of an event that was made private is not this user's to see."""
    if _is_private(found) and not _is_private(step.before):
        return [Difference("privacy", say("public"), say("private"))]
    differences = compare(step.before, found, zone, answers=True, strict=True)
    return differences or [Difference("version", say("as previewed"), say("saved again"))]


def _is_private(data: bytes | None) -> bool:
    try:
        item = ical.read(data) if data else None
    except ical.Unreadable:
        return False
    return item is not None and any(details.private for details in item.versions)


def vanished(plan: Plan, directory: Directory) -> list[Difference]:
    """The plan's calendars that the server no longer lists."""
    names = dict.fromkeys(place.name for place in plan.places() if directory.at(place.url) is None)
    return [Difference("calendar", name, say("absent")) for name in names]


def find(step: Step, source: Stored | None, destination: Stored | None, zone: tzinfo) -> Finding:
    """`source` is what the step's address holds now, and `destination` what a move's does."""
    found = destination if step.method == "move" else source
    held, data = source.data if source else None, found.data if found else None
    differences = _without_guests_answers(step, step.after, data, zone, strict=False)
    if step.method == "move" and source and destination:
        differences.append(Difference("original", say("absent"), say("present")))
    if destination is None and source and source.etag == step.etag:
        return Finding("old", held, data, tuple(differences))
    if not differences:
        return Finding("planned", held, data, ())
    old = destination is None and not _without_guests_answers(step, step.before, held, zone, strict=False)
    return Finding("old" if old else "other", held, data, tuple(differences))


def judge(step: Step, answer: Answer, finding: Finding, refusal: Failed | None, zone: tzinfo) -> Outcome:
    """The step's end, once its request can no longer be on its way. What is stored outranks what was said."""
    if finding.state == "planned":
        return Outcome(state="done", read_back=finding.data)
    if answer == "stale":
        return Outcome(state="changed", differences=tuple(_since_preview(step, finding.source, zone)))
    if finding.state == "other":
        message = say("The change was written, but the server now holds something else.")
        if answer != "accepted":
            message = say("The server holds neither the old event nor the planned one. Check it by hand.")
        return Outcome(state="mismatch", message=message, differences=finding.differences)
    if answer == "refused":
        refusal = refusal or Failed("refused", say("The server refused the change."))
        return Outcome(state="failed", reason=refusal.reason, message=refusal.result.message)
    message = say("The server does not hold the change. Preview it again to try once more.")
    return Outcome(state="failed", reason="not_stored", message=message)
