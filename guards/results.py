"""What a tool call can end with."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from guards.language import sentences

Status = Literal[
    "ok",
    "needs_clarification",
    "blocked",
    "preview_only",
    "needs_approval",
    "ready",
    "changed",
    "done",
    "mismatch",
    "partial",
    "unknown",
    "failed",
]
QuestionReason = Literal[
    "missing", "invalid", "ambiguous", "not_found", "unknown_argument", "in_the_past", "duplicate"
]
BlockedReason = Literal[
    "tool_unavailable",
    "read_only",
    "not_organizer",
    "not_invited",
    "attendee_not_allowed",
    "unknown_plan",
    "expired",
    "rejected",
    "superseded",
    "too_large",
    "unsupported",
    "changed_since",
    "nothing_to_undo",
    "rate_limited",
]
FailedReason = Literal[
    "unreachable", "auth_failed", "refused", "not_stored", "not_configured", "syncing", "internal"
]
Source = Literal["request", "preference", "context"]


@dataclass(frozen=True)
class Option:
    label: str
    value: str | int | bool


@dataclass(frozen=True)
class Question:
    """Passing an option's value as `field` (as an item of it, for a list) answers the question."""

    field: str
    reason: QuestionReason
    question: str
    options: Sequence[Option] = ()


@dataclass(frozen=True)
class Difference:
    field: str
    expected: str
    found: str


@dataclass(frozen=True)
class Result:
    status: Status
    message: str
    data: dict[str, Any] = field(default_factory=dict)


class Stop(Exception):
    """Ends the call with `result`, from whichever stage found that it cannot go on."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.message)
        self.result = result


class Unclear(Stop):
    def __init__(self, *questions: Question) -> None:
        listed = [{**asdict(q), "options": [asdict(option) for option in q.options]} for q in questions]
        message = sentences(*(q.question for q in questions))
        super().__init__(Result("needs_clarification", message, {"questions": listed}))
        self.questions = questions


class Blocked(Stop):
    def __init__(self, reason: BlockedReason, message: str) -> None:
        super().__init__(Result("blocked", message, {"reason": reason}))
        self.reason = reason


class Failed(Stop):
    """`message` gives the cause and the next step, and holds no calendar text and no secret."""

    def __init__(self, reason: FailedReason, message: str) -> None:
        super().__init__(Result("failed", message, {"reason": reason}))
        self.reason = reason


class Questions:
    """Gathers what is unclear in one call, so that it is all asked at once."""

    def __init__(self, *questions: Question) -> None:
        self._open = list(questions)

    def add(self, *questions: Question) -> None:
        for question in questions:
            # An argument that was refused as invalid looks missing to the later stages.
            if question not in self._open and not (
                question.reason == "missing" and self.about(question.field)
            ):
                self._open.append(question)

    def about(self, *fields: str) -> bool:
        return any(question.field in fields for question in self._open)

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Note the questions that the block raises, and go on after it."""
        try:
            yield
        except Unclear as unclear:
            self.add(*unclear.questions)

    def ask(self) -> None:
        if self._open:
            raise Unclear(*self._open)
