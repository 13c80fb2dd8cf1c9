"""Reads a plan's objects while the calendars are being listed, which spares `confirm` a round trip."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import anyio

from adapters.tasks import task_group
from guards.checks import plan_warnings
from guards.model.calendars import Resource
from guards.model.results import Failed
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import Plan, Step
from guards.query.calendar_list import CalendarList
from server.flows.threads import on_plan
from server.runtime.context import Service
from server.runtime.discovery import check_none_overdue, list_calendars

FRESH_SECONDS = 0.1  # the recheck's read has to be close to the write, so an older one is made again
_MOST_STEPS = 5  # an account has six connections


@dataclass
class ReadAhead:
    """What the server held at some URLs a moment ago, or why it could not be read."""

    _outcome: dict[str, Resource | None] | Failed | None = None
    _at: float = 0

    def take(self, urls: Collection[str]) -> dict[str, Resource | None] | None:
        """Hand over the objects if all of `urls` have only just been read. Raises if that has failed."""
        outcome, self._outcome = self._outcome, None
        if outcome is None or anyio.current_time() - self._at > FRESH_SECONDS:
            return None
        if isinstance(outcome, Failed):
            raise outcome
        return outcome if outcome.keys() >= set(urls) else None

    async def read(self, service: Service, steps: Sequence[Step]) -> None:
        """Read the objects of `steps`, if all of them are conditional writes."""
        if all(_is_conditional(step) and service.session_of(step.calendar.me.user) for step in steps):
            try:
                self._outcome = await service.fetch((s.calendar, s.url) for s in steps if s.etag)
            except Failed as failure:
                if failure.reason != "auth_failed":  # the listing may have renewed the password
                    self._outcome = failure
            self._at = anyio.current_time()


def _is_due(record: PlanRecord) -> bool:
    return record.state in ("needs_approval", "approved") and record.step_count <= _MOST_STEPS


def _is_conditional(step: Step) -> bool:
    """Whether the server refuses the step after an edit. Some ignore the condition on a delete or a move."""
    return step.method == "replace" or (step.method == "delete" and step.calendar.profile.honours_conditions)


async def list_and_read_ahead(service: Service, plan_id: str) -> tuple[CalendarList, ReadAhead]:
    """List the calendars for `confirm`, and meanwhile read the objects of a short plan that has not begun."""
    ahead, record = ReadAhead(), await service.ledger.plan(plan_id, await service.users())
    if not (record and _is_due(record) and (plan := await on_plan(service, record, lambda: record.plan))):
        return await list_calendars(service, thorough=True), ahead
    # Without a slow account's events, a new time would get a warning that nobody was shown.
    thorough = len(service.settings.accounts) > 1 and await depends_on_others(
        service, record, plan, plan.steps
    )
    async with task_group() as group:
        group.start_soon(ahead.read, service, plan.steps)
        calendars = await list_calendars(service, thorough=thorough)
        if calendars.outages:  # the read may be waiting for that very account
            group.cancel_scope.cancel()
    if not all(calendars.at(each.url) for each in plan.places()):
        check_none_overdue(calendars)
    return calendars, ahead


async def depends_on_others(service: Service, record: PlanRecord, plan: Plan, steps: Sequence[Step]) -> bool:
    """Return whether the warnings of a plan's `steps` depend on other events."""
    zone = ZoneInfo(plan.zone)
    return await service.run_in_thread(lambda: plan_warnings.depend_on_others(steps, zone, record.created_at))
