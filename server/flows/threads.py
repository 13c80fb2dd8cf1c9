"""The type of `Service.run_in_thread`, for the stages that are handed it."""

from collections.abc import Callable
from typing import Protocol, TypeVar

T = TypeVar("T")


class RunInThread(Protocol):
    """Runs work that grows with a calendar on the user's thread, so that it holds up nobody else."""

    async def __call__(self, work: Callable[[], T]) -> T: ...
