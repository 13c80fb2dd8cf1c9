"""Loads and lists earlier plans, as far as this process's policy lets it see them."""

import re
from collections.abc import AsyncIterator, Callable, Iterable
from datetime import timedelta, tzinfo
from functools import partial
from typing import NamedTuple, TypeVar

from guards import times
from guards.model.i18n import say, say_count, sentences
from guards.model.results import NeedsClarification, Option, Question, Result
from guards.plans import lifecycle
from guards.plans.aftermath import Aftermath
from guards.plans.lifecycle import PlanRecord
from guards.plans.visibility import Visibility, conceals_unlisted, is_locked_out
from guards.query.calendar_list import CalendarList
from guards.render import change_list, sequel, size, tool_results
from guards.render.as_json import Json
from guards.request import arguments
from server.flows.call import Call
from server.flows.hindsight import Hindsight
from server.flows.threads import on_plan
from server.runtime import memory
from server.runtime.context import Service
from server.runtime.discovery import list_calendars, reachable

T = TypeVar("T")

AT_ONCE = 500_000  # characters of plans that a list loads together, since one may take megabytes

_PAGE = 5  # plans
_OFFERED = 10
_JUST_NOW = timedelta(minutes=10)
_CURSOR = re.compile(r"(?P<plan_id>\w+)-(?P<first>[0-9]{1,6})")


async def visibility(service: Service, calendars: CalendarList) -> Visibility:
    """Return what this process may see of plans, given the calendars that it has just listed."""
    return Visibility.from_listing(service.settings.access, calendars, await service.users())


async def load(
    call: Call, calendars: CalendarList, plan_id: str, visible: Visibility | None = None
) -> PlanRecord:
    """Return the plan's record. One that this process may not see is reported as not existing."""
    service = call.service
    visible = visible or await visibility(service, calendars)
    record = await service.ledger.plan(plan_id, visible.users)
    if record is None or not await on_plan(service, record, partial(visible.allows, record)):
        reachable(calendars)  # an outage is the likelier cause
        raise lifecycle.unknown_plan()
    call.real_ids.add(plan_id)
    return record


async def aftermath(call: Call, record: PlanRecord) -> Aftermath:
    """Return what has become of one plan."""
    return await Hindsight.for_call(call, await call.service.users()).of(record)


async def list_changes(call: Call, request: arguments.ListChanges) -> Result:
    """Return the newest plans, or one plan with its changes."""
    call.questions.ask()
    service, zone = call.service, call.settings.zone
    calendars, plans = await list_calendars(service), list[Json]()
    visible = await visibility(service, calendars)
    withholds = is_locked_out(calendars) or conceals_unlisted(call.settings.access, calendars)
    if withholds or not visible.users:
        reachable(calendars)
    if request.plan_id or request.cursor:
        plan_id, first = _resumed(request)
        after = await aftermath(call, await load(call, calendars, plan_id))
        return await service.run_in_thread(lambda: _in_full(after, first, visible, zone))
    async for listed in _newest(call, visible, partial(_listed, zone=zone)):
        plans.append(listed)
        if len(plans) == request.limit:
            break
    shown = size.first_page(plans)
    message = say_count("{count} plan.", "{count} plans.", len(shown))
    if withholds:
        message = sentences(message, say("An account cannot be read just now, so its plans may be missing."))
    more = {"more_plans": len(plans) - len(shown)} if len(shown) < len(plans) else {}
    return Result("ok", message, {"plans": shown} | more)


def _resumed(request: arguments.ListChanges) -> tuple[str, int]:
    """Return the plan that is asked for, and the position of its first change to list."""
    if request.plan_id and request.cursor is None:
        return request.plan_id, 0
    found = _CURSOR.fullmatch(request.cursor or "")
    if found and request.plan_id in (None, found["plan_id"]):
        return found["plan_id"], int(found["first"])
    raise _wrong_cursor()


def _wrong_cursor() -> NeedsClarification:
    question = say("That cursor does not belong to this plan. Leave it out to start from the beginning.")
    return NeedsClarification(Question("cursor", "invalid", question))


def _in_full(after: Aftermath, first: int, visible: Visibility, zone: tzinfo) -> Result:
    """Return one plan with a page of its changes, which begins at the position `first`."""
    record, plan = after.record, after.record.plan
    count = plan.change_count if plan else 0
    if first and first >= count:
        raise _wrong_cursor()
    skipped = change_list.skipped(visible.redact(plan).skipped if plan and not first else ())
    changes = change_list.page(record, zone, first, beside=skipped)
    listed = _listed(after, zone) | {"change_count": count, "changes": changes} | skipped
    following = first + len(changes)
    more = {"next_cursor": f"{record.id}-{following}"} if following < count else {}
    return Result("ok", say_count("{count} plan.", "{count} plans.", 1), {"plans": [listed]} | more)


class _Candidate(NamedTuple):
    """What the choice of a plan to undo depends on."""

    was_just_written: bool
    option: Option | None  # None if it cannot be undone


async def to_undo(call: Call, calendars: CalendarList) -> str | None:
    """Return the id of the one plan that was written just now. Otherwise ask which, and return None."""
    options, recent = list[Option](), list[Option | None]()
    async for found in _newest(call, await visibility(call.service, calendars), partial(_candidate, call)):
        if found is None or len(options) == _OFFERED:
            break
        if found.was_just_written:
            recent.append(found.option)
        if found.option:
            options.append(found.option)
    # While an account is down, its plans may be withheld.
    if len(recent) == 1 and recent[0] and not calendars.outages:
        return str(recent[0].value)
    call.questions.add(Question("plan_id", "missing", say("Which change should be undone?"), options))
    return None


def _candidate(call: Call, after: Aftermath) -> _Candidate | None:
    """Return None for a plan that has been erased."""
    record = after.record
    if record.plan is None:
        return None
    return _Candidate(
        record.may_have_written and (record.ended_at or call.now) >= call.now - _JUST_NOW,
        Option(_summary(record, call.settings.zone), record.id) if after.can_be_undone else None,
    )


async def _newest(call: Call, visible: Visibility, brief: Callable[[Aftermath], T]) -> AsyncIterator[T]:
    """Yield what `brief` makes of each visible plan, newest first. Only a few plans are held at a time."""
    service, hindsight, offset = call.service, Hindsight.for_call(call, visible.users), 0
    seen = set[str]()  # a plan that is made meanwhile pushes others onto the next page
    while page := await service.ledger.newest(visible.users, _PAGE, offset, AT_ONCE):
        offset, is_large = offset + len(page), fills_a_load(page)
        page = [record for record in page if record.id not in seen]
        seen.update(record.id for record in page)
        hindsight.know(page)
        while page:
            if await service.run_in_thread(partial(visible.allows, page[0])):  # which parses the plan
                yield await service.run_in_thread(partial(brief, await hindsight.of(page[0])))
            del page[0]
        hindsight.forget_settled()
        if is_large:
            memory.next_part()


def fills_a_load(records: Iterable[PlanRecord]) -> bool:
    """Whether these plans are as much as a list loads together."""
    return sum(len(record.body or "") for record in records) >= AT_ONCE


def _summary(record: PlanRecord, zone: tzinfo) -> str:
    return tool_results.summary_in(record.plan, zone) if record.plan else say("(details erased)")


def _listed(after: Aftermath, zone: tzinfo) -> Json:
    record = after.record
    return {
        "plan_id": record.id,
        "state": after.state,
        "summary": _summary(record, zone),
        "authorized_by": record.authorized_by,
        "created_at": times.iso(record.created_at.replace(microsecond=0), zone),
    } | sequel.links(after)
