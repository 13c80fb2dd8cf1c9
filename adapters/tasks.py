"""Tasks that run side by side."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from anyio.abc import TaskGroup


@asynccontextmanager
async def task_group() -> AsyncIterator[TaskGroup]:
    """Raises its first fault as itself, because callers tell faults apart by their kind."""
    try:
        async with anyio.create_task_group() as group:
            yield group
    except ExceptionGroup as faults:
        raise faults.exceptions[0] from None
