"""Makes plans that are confirmed at the same time come out as if confirmed one after another.

A plan begins only once it has been compared with each plan that its recheck may have missed. If one
conflicts, it waits for that one and is checked again. No lock is held meanwhile, so a crash leaves none.
"""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from datetime import timedelta

import anyio

from adapters.ledger.store import Ledger, Queue, Quota
from guards.model.i18n import say
from guards.model.results import Failed
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import Plan
from server.flows import approve
from server.flows.outcomes import Retry
from server.runtime.context import now

_SKEW = timedelta(seconds=10)  # by which the clocks of two processes may differ
_LEAST_SECONDS = 5  # for a call that has spent its time on waiting for a person


@dataclass(frozen=True)
class Claimed:
    """The plan is stored as begun, and this call holds the claim on its first step."""

    record: PlanRecord


def deadline(seconds_left: float) -> float:
    """Return the time on anyio's clock at which a call stops waiting for other plans."""
    return anyio.current_time() + max(seconds_left, _LEAST_SECONDS)


class Turn:
    """One attempt to begin a plan."""

    def __init__(self, ledger: Ledger, queue: Queue, lease: timedelta, deadline: float) -> None:
        self._ledger, self._queue, self._lease, self._deadline = ledger, queue, lease, deadline
        self._taken_at = now()

    @classmethod
    async def take(cls, ledger: Ledger, users: Collection[str], lease: timedelta, deadline: float) -> "Turn":
        """Note which plans have ended by now.

        Call this before listing the calendars, so that the recheck sees all that those plans wrote.
        """
        return cls(ledger, await ledger.pass_ended(Queue(users, now() - _SKEW)), lease, deadline)

    async def claim(
        self,
        begun: PlanRecord,
        users: Collection[str],
        quota: Quota | None,
        conflicts: Callable[[Plan], Awaitable[bool]],
    ) -> Claimed | Retry:
        """Store the plan as begun, unless a plan of `users` that is ahead of it `conflicts`.

        `users` is given again because an account's first sign-in may have come after `take`.
        """
        queue = replace(self._queue, users=users, passed=self._queue.passed | {begun.id})
        while not (stored := await self._ledger.swap(begun, quota, queue)):
            if not (ahead := await self._ledger.ahead(queue)):  # so the record or the quota has changed
                return Retry()
            for other in filter(self._may_be_unseen, ahead):
                if other.plan and await conflicts(other.plan):
                    await self._wait_for(other)
                    return Retry()
            queue = replace(queue, passed=queue.passed.union(other.id for other in ahead))
        return Claimed(stored)

    def _may_be_unseen(self, other: PlanRecord) -> bool:
        """Whether `other` may write, or have written, something that the recheck missed.

        A plan whose lease was over when this turn was taken holds up nobody.
        """
        if other.is_finished:
            return other.may_have_written
        return other.writing_until(self._lease) > self._taken_at

    async def _wait_for(self, other: PlanRecord) -> None:
        """Wait until `other` is no longer being written. Raises `busy` at the deadline."""

        def is_over(latest: PlanRecord) -> bool:
            return latest.state != "unknown" or latest.writing_until(self._lease) <= now()

        if is_over(other):
            return
        with anyio.CancelScope(deadline=self._deadline):
            await approve.until(self._ledger, other, is_over)
            return
        message = say(
            "Another change to the same event or time is still being written, so this plan has not begun. "
            "Confirm it again in a moment."
        )
        raise Failed("busy", message)
