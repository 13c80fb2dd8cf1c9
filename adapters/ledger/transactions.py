"""Makes a method one transaction, run off the event loop."""

from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from anyio import to_thread
from sqlalchemy import Connection, Engine


class Store(Protocol):
    @property
    def engine(self) -> Engine: ...


P = ParamSpec("P")
S = TypeVar("S", bound=Store)
T = TypeVar("T")


def transaction(
    work: Callable[Concatenate[S, Connection, P], T],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    def run(store: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with store.engine.begin() as db:
            return work(store, db, *args, **kwargs)

    @wraps(work)
    async def threaded(store: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await to_thread.run_sync(partial(run, store, *args, **kwargs))

    return threaded
