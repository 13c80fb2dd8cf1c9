"""Loads and lists earlier plans, as far as this process's policy lets it see them."""

import re
from collections.abc import AsyncIterator
from datetime import timedelta, tzinfo
from functools import partial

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
from server.runtime.context import Service
from server.runtime.discovery import list_calendars, reachable

_PAGE = 5  # plans
_PAGE_SIZE = 500_000  # characters, since one plan may take megabytes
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
    async for after in _newest(service, visible, Hindsight.for_call(call, visible.users)):
        plans.append(await service.run_in_thread(partial(_listed, after, zone)))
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


async def to_undo(call: Call, calendars: CalendarList) -> str | None:
    """Return the id of the one plan that was written just now. Otherwise ask which, and return None."""
    service, options, recent = call.service, list[Option](), list[Aftermath]()
    visible = await visibility(service, calendars)
    async for after in _newest(service, visible, Hindsight.for_call(call, visible.users)):
        record = after.record
        if record.plan is None or len(options) == _OFFERED:
            break
        if record.may_have_written and (record.ended_at or call.now) >= call.now - _JUST_NOW:
            recent.append(after)
        if after.can_be_undone:
            summary = await service.run_in_thread(partial(_summary, record, call.settings.zone))
            options.append(Option(summary, record.id))
    # While an account is down, its plans may be withheld.
    if len(recent) == 1 and recent[0].can_be_undone and not calendars.outages:
        return recent[0].record.id
    call.questions.add(Question("plan_id", "missing", say("Which change should be undone?"), options))
    return None


async def _newest(service: Service, visible: Visibility, hindsight: Hindsight) -> AsyncIterator[Aftermath]:
    """Yield the visible plans, newest first."""
    offset = 0
    while page := await service.ledger.newest(visible.users, _PAGE, offset, _PAGE_SIZE):
        offset += len(page)
        hindsight.forget_unwritten()
        hindsight.know(page)
        for record in page:
            if await service.run_in_thread(partial(visible.allows, record)):  # which parses the plan
                yield await hindsight.of(record)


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
