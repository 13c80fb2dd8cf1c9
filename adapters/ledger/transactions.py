"""Helpers for the ledger's stores: a transaction decorator, and an upsert for both databases."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar

from sqlalchemy import Connection, Table

from adapters.ledger.database import Database

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite


class Store(Protocol):
    """Any object whose methods use `transaction`."""

    @property
    def database(self) -> Database: ...


P = ParamSpec("P")
S = TypeVar("S", bound=Store)
T = TypeVar("T")


def transaction(
    work: Callable[Concatenate[S, Connection, P], T],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """Turn `method(self, db, ...)` into `await method(...)`, run as one transaction off the event loop."""

    @wraps(work)
    async def threaded(store: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await store.database.run(lambda db: work(store, db, *args, **kwargs))

    return threaded


def upsert(db: Connection, table: Table) -> "postgresql.Insert | sqlite.Insert":
    """Return an INSERT that supports ON CONFLICT, in the connection's dialect."""
    if db.dialect.name == "postgresql":
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)
    from sqlalchemy.dialects import sqlite

    return sqlite.insert(table)
