"""Decides which work leaves the event loop for the user's thread."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from guards.model.calendars import Resource
from guards.plans.lifecycle import PlanRecord
from guards.plans.plan import Step
from server.runtime.context import Service

T = TypeVar("T")

SMALL_BYTES = 20_000  # work on fewer takes about as long as handing it to a thread


class RunInThread(Protocol):
    """Runs work that grows with a calendar on the user's thread, so that it holds up nobody else."""

    async def __call__(self, work: Callable[[], T]) -> T: ...


async def on_plan(service: Service, record: PlanRecord, work: Callable[[], T]) -> T:
    """Return the result of `work` on a plan. Unless the plan is small, it runs in the user's thread."""
    return await _by_size(service, len(record.body or ""), work)


async def on_steps(
    service: Service, steps: Iterable[Step], work: Callable[[], T], found: Iterable[Resource | None] = ()
) -> T:
    """Do as `on_plan` does, for `work` on `steps` and on the objects that were `found` for them."""
    changes = [change for step in steps for change in step.revisions]
    versions = [data for change in changes for data in (change.before, change.after)]
    versions += [each.data for each in found if each]
    return await _by_size(service, sum(len(data) for data in versions if data), work)


async def _by_size(service: Service, size: int, work: Callable[[], T]) -> T:
    return await service.run_in_thread(work) if size > SMALL_BYTES else work()
