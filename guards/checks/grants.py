"""Whether a standing grant covers a plan. Deny by default; a grant is judged afresh at every confirm."""

import hashlib
from collections.abc import Mapping, Set
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from guards.model.policy import Grant, Policy
from guards.model.text import fold
from guards.plans.changes import Change, changes_in
from guards.plans.effects import is_meeting
from guards.plans.plan import Plan, Step
from guards.query.calendar_list import CalendarList


@dataclass(frozen=True)
class Today:
    """What the ledger knows of the user's day."""

    used: Mapping[str, int]  # steps, by `authorized_by`
    rejected: Set[str]  # the marks of the changes that a person turned down


def basis(grant: Grant) -> str:
    return f"grant:{grant.name}"


def covering(plan: Plan, policy: Policy, directory: CalendarList, today: Today) -> Grant | None:
    if plan.follows_change or (plan.confidence is not None and plan.confidence < policy.review_below):
        return None
    if today.rejected and not today.rejected.isdisjoint(fingerprints(plan)):
        return None
    for grant in policy.grants:
        steps_today = today.used.get(basis(grant), 0) + len(plan.steps)
        if (grant.max_per_day is None or steps_today <= grant.max_per_day) and covers(grant, plan, directory):
            return grant
    return None


def covers(grant: Grant, plan: Plan, directory: CalendarList) -> bool:
    """By what the plan does, whatever else has happened today."""
    warnings_allowed = all(caution.code in grant.allow_warnings for caution in plan.cautions)
    return warnings_allowed and all(_covers_step(grant, step, directory) for step in plan.steps)


def _covers_step(grant: Grant, step: Step, directory: CalendarList) -> bool:
    if not step.actions <= set(grant.actions) or (not grant.with_attendees and is_meeting(step)):
        return False
    if grant.calendars is None:
        return True
    # Unlike a ban, a grant needs a name that only this calendar has.
    granted = {fold(name) for name in grant.calendars}
    calendars = (directory.at(place.url) for place in step.places)
    return all(c and granted & {fold(c.name), fold(f"{c.me.account}/{c.server_name}")} for c in calendars)


def fingerprints(plan: Plan) -> frozenset[str]:
    """What each change comes to, coarsely enough that rewording the request does not hide a repeat."""
    zone = ZoneInfo(plan.zone)
    gists = (gist for step in plan.steps for change in changes_in(step, zone) for gist in _gists(change))
    return frozenset(hashlib.sha256(repr(gist).encode()).hexdigest()[:16] for gist in gists)


def _gists(change: Change) -> list[tuple[object, ...]]:
    before, after = change.before, change.after
    if before is None or after is None:
        if after:
            return [("create", fold(after.occurrence.details.title), after.occurrence.when.start)]
        return [("cancel", before.id)] if before else []
    old, new = before.occurrence, after.occurrence
    fields = ("title", "location", "description", "reminders", "reminders_at", "attendees")
    values: list[tuple[str, object, object]] = [
        (name, getattr(was, name), getattr(will_be, name))
        for was, will_be in [(old.details, new.details), *change.elsewhere]
        for name in fields
    ]
    values += [
        ("start", old.when.start, new.when.start),
        ("length", old.when.length, new.when.length),
        ("repeat", before.entry.item.rule, after.entry.item.rule),
        ("calendar", before.entry.calendar.url, after.entry.calendar.url),
    ]
    return [(before.id, name, fold(repr(then))) for name, now, then in values if now != then]
