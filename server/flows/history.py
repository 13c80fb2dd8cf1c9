"""Loads and lists earlier plans, as far as this process's policy lets it see them."""

from collections.abc import AsyncIterator
from datetime import tzinfo

from adapters.ledger.store import Ledger
from guards import times
from guards.model.i18n import say, say_count, sentences
from guards.model.results import Option, Question, Result
from guards.plans import lifecycle
from guards.plans.aftermath import Aftermath
from guards.plans.lifecycle import PlanRecord
from guards.plans.visibility import Visibility, conceals_unlisted, is_locked_out
from guards.query.calendar_list import CalendarList
from guards.render import sequel, tool_results
from guards.render.as_json import Json
from guards.request import arguments
from server.flows.call import Call
from server.flows.hindsight import Hindsight
from server.runtime.context import Service
from server.runtime.discovery import list_calendars, reachable

_PAGE = 50
_OFFERED = 10


async def visibility(service: Service, calendars: CalendarList) -> Visibility:
    """Return what this process may see of plans, given the calendars that it has just listed."""
    return Visibility.from_listing(service.settings.access, calendars, await service.users())


async def load(call: Call, calendars: CalendarList, plan_id: str) -> PlanRecord:
    """Return the plan's record. One that this process may not see is reported as not existing."""
    service = call.service
    visible = await visibility(service, calendars)
    record = await service.ledger.plan(plan_id, visible.users)
    if record is None or not visible.allows(record):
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
    if request.plan_id:
        after = await aftermath(call, await load(call, calendars, request.plan_id))
        plans = [_listed(after, zone) | {"changes": tool_results.changes_so_far(after.record, zone)}]
    else:
        async for after in _newest(service.ledger, visible, Hindsight.for_call(call, visible.users)):
            plans.append(_listed(after, zone))
            if len(plans) == request.limit:
                break
    message = say_count("{count} plan.", "{count} plans.", len(plans))
    if withholds and not request.plan_id:
        message = sentences(message, say("An account cannot be read just now, so its plans may be missing."))
    return Result("ok", message, {"plans": plans})


async def which_to_undo(call: Call, calendars: CalendarList) -> Question:
    """Return the question that offers the newest plans that can be undone."""
    service, options = call.service, list[Option]()
    visible = await visibility(service, calendars)
    async for after in _newest(service.ledger, visible, Hindsight.for_call(call, visible.users)):
        if after.record.plan is None or len(options) == _OFFERED:
            break
        if after.can_be_undone:
            options.append(Option(_summary(after.record, call.settings.zone), after.record.id))
    return Question("plan_id", "missing", say("Which change should be undone?"), options)


async def _newest(ledger: Ledger, visible: Visibility, hindsight: Hindsight) -> AsyncIterator[Aftermath]:
    """Yield the visible plans, newest first."""
    offset = 0
    while page := await ledger.newest(visible.users, _PAGE, offset):
        offset += _PAGE
        hindsight.know(page)
        for record in filter(visible.allows, page):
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
