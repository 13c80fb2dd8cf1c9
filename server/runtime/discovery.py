"""Lists the calendars that there are at this moment, with their rights. Every flow starts here."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import replace
from typing import TypeVar

from adapters.tasks import side_by_side
from guards.model.i18n import say
from guards.model.results import Failed
from guards.query.calendar_list import CalendarList, calendar_list, calendar_refs
from server.runtime.access_limits import bind_limits
from server.runtime.context import Service
from server.runtime.listings import Overdue, WaitsFor

T = TypeVar("T")

_insisting: ContextVar[bool] = ContextVar("insisting", default=False)


async def list_calendars(service: Service, *, thorough: bool = False) -> CalendarList:
    """Ask every account for its calendars and rights. One that cannot be asked is an outage.

    So is one that is far slower than the others, unless the service is patient. A `thorough` listing gives up
    only on an account that is already known to be silent.
    """
    if not (service.settings.accounts or service.settings.feeds):
        message = say(
            "No calendar account is configured. Run `calwarden setup`, or set CALDAV_URL, CALDAV_USERNAME "
            "and CALDAV_PASSWORD in this server's environment, and restart it."
        )
        raise Failed("not_configured", message)
    if not service.is_patient:
        service.mirror.changes_ahead.ask()
    found = await _list(service, "all" if _insisting.get() else "all_but_silent" if thorough else "prompt")
    if not (found.calendars or found.task_lists) and _is_any_overdue(found):  # there is nothing to go on with
        found = await _list(service, "all")
    service.last_listed = found
    return found


def _is_any_overdue(found: CalendarList) -> bool:
    return any(isinstance(outage, Overdue) for outage in found.outages.values())


async def _list(service: Service, waits_for: WaitsFor) -> CalendarList:
    accounts = service.settings.accounts
    if service.is_patient or len(accounts) < 2:
        answers = await side_by_side(service.calendars, accounts)
    else:
        answers = await service.listings.of(accounts, service.calendars, waits_for)
    # A call that lacks an account raises the first outage, and only an overdue one is then waited for.
    overdue_first = sorted(answers, key=lambda each: not isinstance(each[1], Overdue))
    outages = {account.name: answer for account, answer in overdue_first if isinstance(answer, Failed)}
    listed = [
        (service.sessions[account.name].me, found)
        for account, answer in answers
        if not isinstance(answer, Failed)
        for found in answer
    ]
    listed += service.listed_feeds()
    limits = await bind_limits(service, calendar_refs(listed))
    found = calendar_list(listed, outages, limits.access, service.settings.preferences, limits.known)
    users = {name: account.me.user for name, account in service.sessions.items()}
    of_feeds = {me.user for me, collection in listed if collection.feed}
    for user in (set(users.values()) - {users.get(name) for name in found.outages}) | of_feeds:
        kept = [each for each in (*found.calendars, *found.task_lists) if each.me.user == user]
        service.mirror.keep_calendars(user, kept)
    if _is_any_overdue(found):
        absent = limits.known.keys() - {me.user for me, _ in listed}
        return replace(found, overdue_names=frozenset(n for u in absent for n in limits.known[u].names))
    return found


async def insisting_if_needed(work: Callable[[], Awaitable[T]]) -> T:
    """Run `work`. If it cannot do without an account that is overdue, run it again and wait for that one."""
    try:
        return await work()
    except Overdue:
        token = _insisting.set(True)
        try:
            return await work()
        finally:
            _insisting.reset(token)


def reachable(found: CalendarList) -> CalendarList:
    """Return `found`, or raise its first outage if that has left it without any calendar."""
    if found.outages and not found.calendars:
        raise next(iter(found.outages.values()))
    return found


def check_none_overdue(found: CalendarList) -> None:
    """Raise the failure of an overdue account, so that `insisting_if_needed` waits for it."""
    if _is_any_overdue(found):
        raise next(iter(found.outages.values()))
