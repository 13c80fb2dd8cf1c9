"""Frees what one job leaves behind before the next begins, so that their memory does not add up."""

from collections.abc import Iterator
from contextlib import contextmanager

from adapters.allocator import trim_heap
from guards.model import memo

_under_way = 0  # calls, of all users


@contextmanager
def job(*, goes_on: bool) -> Iterator[None]:
    """Wrap one call. The caches stay if it `goes_on` with an earlier plan, or another call may need them."""
    global _under_way
    if not _under_way:
        if not goes_on:
            memo.shrink_all()
        trim_heap()
    _under_way += 1
    try:
        yield
    finally:
        _under_way -= 1


def next_part() -> None:
    """Free what one large part of a job has left behind, unless another call may need the caches."""
    if _under_way <= 1:
        memo.shrink_all()
        trim_heap()
