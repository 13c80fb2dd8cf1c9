"""Plans that are confirmed together come out as if in turn.

A plan begins only once it has been held against each plan that its recheck may have missed. Where one is in
its way, it waits for that one and is checked again. Nothing is held meanwhile, so nothing has to be let go.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import timedelta

import anyio

from adapters.ledger.store import Queue, Quota
from guards.model.i18n import say
from guards.model.results import Failed
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import Plan
from server.flows import approve
from server.flows.call import Call
from server.runtime.context import now

_SKEW = timedelta(seconds=10)  # by which the clocks of two processes may differ
_LEAST_SECONDS = 5  # for a call that has spent its time on waiting for a person


def deadline(call: Call) -> float:
    """Until when the call waits for other plans, all together."""
    left = call.service.sync_timeout - (now() - call.now).total_seconds()
    return anyio.current_time() + max(left, _LEAST_SECONDS)


class Turn:
    """One attempt to begin a plan."""

    def __init__(self, call: Call, queue: Queue, until: float) -> None:
        self._service, self._queue, self._until = call.service, queue, until
        self._taken_at = now()

    @classmethod
    async def take(cls, call: Call, until: float) -> "Turn":
        """Comes before the calendars are asked for, which then show all that has ended by now."""
        queue = Queue(await call.service.users(), now() - _SKEW)
        return cls(call, await call.service.ledger.pass_ended(queue), until)

    async def begin(
        self, begun: PlanRecord, quota: Quota | None, is_in_the_way: Callable[[Plan], Awaitable[bool]]
    ) -> PlanRecord | None:
        """Store the plan as begun. None if it has to be checked again."""
        ledger, users = self._service.ledger, await self._service.users()
        queue = replace(self._queue, users=users, passed=self._queue.passed | {begun.id})
        while not (stored := await ledger.swap(begun, quota, queue)):
            if not (ahead := await ledger.ahead(queue)):
                return None
            for other in filter(self._may_be_unseen, ahead):
                if other.plan and await is_in_the_way(other.plan):
                    await self._wait_for(other)
                    return None
            queue = replace(queue, passed=queue.passed.union(other.id for other in ahead))
        return stored

    def _may_be_unseen(self, other: PlanRecord) -> bool:
        """A plan whose lease was over when this turn was taken holds up nobody."""
        if other.is_finished:
            return other.may_have_written
        return other.writing_until(self._service.lease) > self._taken_at

    async def _wait_for(self, other: PlanRecord) -> None:
        def is_over(latest: PlanRecord) -> bool:
            return latest.state != "unknown" or latest.writing_until(self._service.lease) <= now()

        if is_over(other):
            return
        with anyio.CancelScope(deadline=self._until):
            await approve.until(self._service.ledger, other, is_over)
            return
        message = say(
            "Another change to the same event or time is still being written, so this plan has not begun. "
            "Confirm it again in a moment."
        )
        raise Failed("busy", message)
