"""All that the page and the card say about a plan, read from its bytes and its record."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import zip_longest
from typing import Literal
from zoneinfo import ZoneInfo

from guards.language import say, sentences
from guards.lifecycle import Record, State
from guards.plan import Plan
from guards.showing import outcome, wording
from guards.showing.preview import Change, changes_in
from guards.showing.wording import Row
from guards.times.wording import name_day
from server.flows.desk import Action, Shown
from server.web.day import Picture, picture

Tone = Literal["waiting", "good", "bad", "careful", "quiet"]


@dataclass(frozen=True)
class Status:
    tone: Tone
    label: str


@dataclass(frozen=True)
class Item:
    """One change."""

    change: Change
    headline: str
    rows: Sequence[Row]
    origins: Sequence[Row]
    status: Status | None  # where the steps of a plan ended differently


@dataclass(frozen=True)
class Sheet:
    plan_id: str
    digest: str
    state: State
    title: str
    status: Status
    explanation: str
    overview: Sequence[Row]
    differences: Sequence[Row]  # what was expected, and what the server has
    warnings: Sequence[str]
    items: Sequence[Item]
    picture: Picture | None
    footnote: str
    actions: frozenset[Action]
    successor: str | None
    expires_at: datetime


def status(state: State | Literal["not_started"]) -> Status:
    return {
        "needs_approval": Status("waiting", say("Waiting for your approval")),
        "approved": Status("careful", say("Approved, not yet written")),
        "unknown": Status("careful", say("Outcome not known yet")),
        "done": Status("good", say("Done")),
        "mismatch": Status("careful", say("Not as planned")),
        "partial": Status("careful", say("Partly done")),
        "failed": Status("bad", say("Not written")),
        "changed": Status("careful", say("Changed meanwhile")),
        "rejected": Status("quiet", say("Rejected")),
        "superseded": Status("quiet", say("Replaced")),
        "expired": Status("quiet", say("Expired")),
        "not_started": Status("quiet", say("Not started")),
    }[state]


def sheet(shown: Shown) -> Sheet:
    record, plan = shown.record, shown.plan
    items = _items(plan, record) if plan else []
    is_open = shown.state in ("needs_approval", "approved")
    warned = [*(plan.cautions if plan and is_open else ()), *shown.appeared]
    return Sheet(
        plan_id=record.id,
        digest=record.digest,
        state=shown.state,
        title=_title(items),
        status=status(shown.state),
        explanation=_explanation(shown),
        overview=wording.overview([item.change for item in items]) if is_open and len(items) > 1 else [],
        differences=[
            wording.difference_row(each, ZoneInfo(plan.zone)) for each in record.progress.differences if plan
        ],
        warnings=[*_preface(plan if is_open else None), *dict.fromkeys(c.message for c in warned)],
        items=items,
        picture=picture(plan, shown.agenda) if plan and shown.agenda else None,
        footnote=_footnote(record, plan, is_open) if plan else "",
        actions=_actions(shown),
        successor=record.progress.successor,
        expires_at=record.expires_at,
    )


def _items(plan: Plan, record: Record) -> list[Item]:
    zone = ZoneInfo(plan.zone)
    items = []
    for step, ended in zip_longest(plan.steps, record.progress.outcomes):
        badge = status(ended.state if ended else "not_started") if record.state == "partial" else None
        for change in changes_in(step, zone, ended.read_back if ended else None):
            headline = wording.headline(change)
            rows = [row for row in wording.step_rows(step, change, zone) if not _repeats(row, headline)]
            items.append(Item(change, headline, rows, wording.origins(change), badge))
    return items


def _repeats(row: Row, headline: str) -> bool:
    """A headline cuts a long title short, and its row then stays."""
    return row.name == say("Title") and row.old is None and f"“{row.new}”" in headline


def _title(items: Sequence[Item]) -> str:
    if len(items) == 1:
        return items[0].headline
    return say("{count} changes", count=len(items)) if items else say("(details erased)")


def _preface(plan: Plan | None) -> list[str]:
    if plan and plan.follows_change:
        return [say("The calendar changed after the first preview. This is the same request, made afresh.")]
    return []


def _explanation(shown: Shown) -> str:
    record = shown.record
    cause = record.progress.outcomes[-1].message if record.progress.outcomes else ""
    if shown.state == "needs_approval":
        undoes = shown.plan and all(intent.kind == "undo" for intent in shown.plan.intents)
        return say("This takes an earlier change back.") if undoes else ""
    if shown.state == "approved":
        return "" if shown.can_write else say("Tell your assistant to go ahead.")
    if shown.state == "failed" and record.progress.outcomes:
        return outcome.why_failed(record)
    if shown.state == "partial":
        done = outcome.step_states(record).count("done")
        count = say("{done} of {steps} steps are done and stand.", done=done, steps=record.step_count)
        return sentences(count, cause)
    return {
        "unknown": say("The change was sent, but the server has not yet shown whether it was made."),
        "done": say("Written to your calendar, and read back to make sure."),
        "mismatch": cause,
        "failed": say("Nothing was changed."),
        "changed": cause or say("The calendar has changed since the preview, so nothing was written."),
        "rejected": say("Nothing was changed."),
        "superseded": say("Your assistant added to this plan. Nothing was changed."),
        "expired": say("Nothing was changed. Ask your assistant again if you still want this."),
    }[shown.state]


def _actions(shown: Shown) -> frozenset[Action]:
    offered: dict[Action, bool] = {
        "approve": shown.state == "needs_approval",
        "reject": shown.state in ("needs_approval", "approved"),
        "retry": shown.state in ("approved", "unknown") and shown.can_write,
        "undo": shown.state in ("done", "mismatch", "partial") and shown.can_undo,
    }
    return frozenset(action for action, is_offered in offered.items() if is_offered)


def _footnote(record: Record, plan: Plan, is_open: bool) -> str:
    zone = ZoneInfo(plan.zone)
    parts = [say("Times are in {zone}.", zone=plan.zone)]
    if is_open:
        end, start = record.expires_at.astimezone(zone), record.created_at.astimezone(zone)
        time = f"{end:%H:%M}" if end.date() == start.date() else moment(end, zone)
        parts.append(say("Open until {time}.", time=time))
    elif (record.authorized_by or "").startswith("grant:"):
        name = (record.authorized_by or "").removeprefix("grant:")
        parts.append(say("Allowed by your standing grant “{name}”.", name=name))
    return sentences(*parts)


def moment(at: datetime, zone: tzinfo) -> str:
    local = at.astimezone(zone)
    return say("{day}, {time}", day=name_day(local), time=f"{local:%H:%M}")
