"""Makes a method one transaction, run off the event loop."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from sqlalchemy import Connection, Table
from sqlalchemy.dialects import postgresql, sqlite

from adapters.ledger.database import Database


class Store(Protocol):
    @property
    def database(self) -> Database: ...


P = ParamSpec("P")
S = TypeVar("S", bound=Store)
T = TypeVar("T")


def transaction(
    work: Callable[Concatenate[S, Connection, P], T],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    @wraps(work)
    async def threaded(store: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await store.database.run(lambda db: work(store, db, *args, **kwargs))

    return threaded


def upsert(db: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An insert that knows ON CONFLICT, which both databases spell alike."""
    return postgresql.insert(table) if db.dialect.name == "postgresql" else sqlite.insert(table)
