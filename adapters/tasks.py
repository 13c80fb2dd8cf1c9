"""Helpers that run async work concurrently."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import TypeVar

import anyio
from anyio.abc import TaskGroup

from guards.model.results import Failed

T = TypeVar("T")
U = TypeVar("U")


@asynccontextmanager
async def task_group() -> AsyncIterator[TaskGroup]:
    """Open a task group that raises its first exception unwrapped, so that callers can catch it by type."""
    try:
        async with anyio.create_task_group() as group:
            yield group
    except ExceptionGroup as faults:
        raise faults.exceptions[0] from None


async def side_by_side(work: Callable[[T], Awaitable[U]], items: Iterable[T]) -> list[tuple[T, U | Failed]]:
    """Run `work` on all items concurrently, and return each with its result or its Failed, in order."""
    listed = list(items)
    results: dict[int, U | Failed] = {}

    async def run(position: int) -> None:
        try:
            results[position] = await work(listed[position])
        except Failed as failure:
            results[position] = failure

    if len(listed) == 1:  # the usual case, where a task would cost more than much of the work
        await run(0)
    else:
        async with task_group() as group:
            for position in range(len(listed)):
                group.start_soon(run, position)
    return [(item, results[position]) for position, item in enumerate(listed)]


async def all_of(work: Callable[[T], Awaitable[U]], items: Iterable[T]) -> dict[T, U]:
    """Run `work` on all items concurrently, and return results by item. Raises the first item's Failed."""
    results = {}
    for item, result in await side_by_side(work, items):
        if isinstance(result, Failed):
            raise result
        results[item] = result
    return results
