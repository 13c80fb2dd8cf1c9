"""Stores digests of each user's calendar names, and the URLs that each `[access]` entry has matched."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, select

from adapters.ledger.database import Database, exclusively
from adapters.ledger.tables import known_calendars
from adapters.ledger.transactions import transaction, upsert
from guards.query.access_limits import Binding, Known

Change = Callable[[Known], Known]


@dataclass(frozen=True)
class KnownCalendars:
    database: Database

    @transaction
    def recall(
        self, db: Connection, users: Collection[str], changes: Mapping[str, Change] | None = None
    ) -> dict[str, Known]:
        """Apply `changes`, by user, and return what is known of `users`. Only a difference is written."""
        known = _read(db, users)
        for user, change in sorted((changes or {}).items()):
            if change(known[user]) != known[user]:
                known[user] = amend(db, user, change)
        return known


def amend(db: Connection, user: str, change: Change) -> Known:
    """Apply `change` to the user's row under a lock, so that no concurrent change is lost."""
    exclusively(db, f"calendars of {user}")
    known = change(_read(db, [user])[user])
    values = {"names": sorted(known.names), "bindings": [vars(each) for each in sorted(known.bindings)]}
    insert = upsert(db, known_calendars).values(user=user, **values)
    db.execute(insert.on_conflict_do_update(index_elements=[known_calendars.c.user], set_=values))
    return known


def _read(db: Connection, users: Collection[str]) -> dict[str, Known]:
    rows = db.execute(select(known_calendars).where(known_calendars.c.user.in_(users)))
    return dict.fromkeys(users, Known()) | {
        row.user: Known(frozenset(Binding(**each) for each in row.bindings), frozenset(row.names))
        for row in rows
    }
