"""Plans as this process may see them. Another process, under another policy, may have made them."""

from collections.abc import AsyncIterator, Collection, Sequence
from functools import partial

from guards import times
from guards.model.calendars import CalendarRef
from guards.model.i18n import say, say_count, sentences
from guards.model.results import Option, Question, Result
from guards.plans import lifecycle
from guards.plans.aftermath import Aftermath
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import Plan, PlanWarning
from guards.query.calendar_list import CalendarList
from guards.render import sequel, tool_results
from guards.render.as_json import Json
from guards.request import arguments
from server.flows.call import Call
from server.flows.hindsight import Hindsight
from server.runtime.discovery import list_calendars, reachable

_PAGE = 50
_OFFERED = 10


def _is_locked_out(directory: CalendarList) -> bool:
    return any(outage.reason in ("auth_failed", "not_configured") for outage in directory.outages.values())


def _doubts_the_unlisted(call: Call, directory: CalendarList) -> bool:
    """A calendar that cannot be listed may have been renamed, and be concealed under its new name."""
    access = call.settings.access
    return bool(directory.outages and (access.hidden or access.busy_only))


async def _users(call: Call, directory: CalendarList) -> Collection[str]:
    """Whose plans may be read. They are while the server is down, but not with a password that it refuses."""
    if _is_locked_out(directory):
        return {calendar.me.user for calendar in directory.calendars}
    return await call.service.users()


def _conceals(call: Call, directory: CalendarList, place: CalendarRef) -> bool:
    if _doubts_the_unlisted(call, directory) and directory.at(place.url) is None:
        return True
    return place.url in directory.concealed or call.settings.access.conceals(place)


def _is_visible(call: Call, directory: CalendarList, users: Collection[str], record: PlanRecord) -> bool:
    places = record.plan.places() if record.plan else ()
    return all(place.me.user in users and not _conceals(call, directory, place) for place in places)


def _hides(call: Call, directory: CalendarList, place: CalendarRef) -> bool:
    return _conceals(call, directory, place) and not directory.at(place.url)


def readable(call: Call, directory: CalendarList, cautions: Sequence[PlanWarning]) -> list[PlanWarning]:
    return tool_results.readable(
        cautions, partial(_conceals, call, directory), partial(_hides, call, directory)
    )


def as_seen(call: Call, directory: CalendarList, plan: Plan) -> Plan:
    return tool_results.as_seen(plan, partial(_conceals, call, directory), partial(_hides, call, directory))


async def is_readable(call: Call, directory: CalendarList, record: PlanRecord) -> bool:
    return _is_visible(call, directory, await _users(call, directory), record)


async def load(call: Call, directory: CalendarList, plan_id: str) -> PlanRecord:
    users = await _users(call, directory)
    record = await call.service.ledger.plan(plan_id, users)
    if record is None or not _is_visible(call, directory, users, record):
        reachable(directory)
        raise lifecycle.unknown_plan()
    call.real_ids.add(plan_id)
    return record


async def aftermath(call: Call, record: PlanRecord) -> Aftermath:
    return await Hindsight(call, await call.service.users()).of(record)


async def _newest(call: Call, directory: CalendarList) -> AsyncIterator[Aftermath]:
    users, offset = await _users(call, directory), 0
    hindsight = Hindsight(call, users)
    while page := await call.service.ledger.newest(users, _PAGE, offset):
        offset += _PAGE
        hindsight.know(page)
        for record in page:
            if _is_visible(call, directory, users, record):
                yield await hindsight.of(record)


def _summary(call: Call, record: PlanRecord) -> str:
    return (
        tool_results.summary_in(record.plan, call.settings.zone) if record.plan else say("(details erased)")
    )


def _listed(call: Call, after: Aftermath) -> Json:
    record = after.record
    return {
        "plan_id": record.id,
        "state": after.state,
        "summary": _summary(call, record),
        "authorized_by": record.authorized_by,
        "created_at": times.iso(record.created_at.replace(microsecond=0), call.settings.zone),
    } | sequel.links(after)


async def list_changes(call: Call, request: arguments.ListChanges) -> Result:
    call.questions.ask()
    directory, plans = await list_calendars(call.service), list[Json]()
    withholds = _is_locked_out(directory) or _doubts_the_unlisted(call, directory)
    if withholds or not await _users(call, directory):
        reachable(directory)
    if request.plan_id:
        after = await aftermath(call, await load(call, directory, request.plan_id))
        plans = [
            _listed(call, after) | {"changes": tool_results.changes_so_far(after.record, call.settings.zone)}
        ]
    else:
        async for after in _newest(call, directory):
            plans.append(_listed(call, after))
            if len(plans) == request.limit:
                break
    message = say_count("{count} plan.", "{count} plans.", len(plans))
    if withholds and not request.plan_id:
        message = sentences(message, say("An account cannot be read just now, so its plans may be missing."))
    return Result("ok", message, {"plans": plans})


async def which_to_undo(call: Call, directory: CalendarList) -> Question:
    options: list[Option] = []
    async for after in _newest(call, directory):
        if after.record.plan is None or len(options) == _OFFERED:
            break
        if after.can_be_undone:
            options.append(Option(_summary(call, after.record), after.record.id))
    return Question("plan_id", "missing", say("Which change should be undone?"), options)
