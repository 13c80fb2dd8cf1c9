"""What one replica leaves for another until it expires: sealed notes, and counts of attempts.

Keys come from requests, so only their digests are stored.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from adapters.ledger.credential_tables import attempts, notes
from adapters.ledger.credentials import digest
from adapters.ledger.database import Database
from adapters.ledger.transactions import transaction, upsert


@dataclass(frozen=True)
class ExpiringStore:
    database: Database

    @transaction
    def put(self, db: Connection, key: str, text: str, until: datetime) -> None:
        values = {"text": text, "expires_at": until}
        insert = upsert(db, notes).values(key=digest(key), **values)
        db.execute(insert.on_conflict_do_update(index_elements=[notes.c.key], set_=values))

    @transaction
    def fill(self, db: Connection, key: str, text: str) -> None:
        """Only a note that was put there empty, and only once."""
        db.execute(notes.update().where(notes.c.key == digest(key), notes.c.text == "").values(text=text))

    @transaction
    def get(self, db: Connection, key: str, now: datetime) -> str | None:
        query = select(notes.c.text).where(notes.c.key == digest(key), notes.c.expires_at > now)
        text: str | None = db.scalar(query)
        return text

    @transaction
    def attempt(self, db: Connection, key: str, now: datetime, period: timedelta) -> int:
        """Count one, and give the number so far in the period that began with the first."""
        db.execute(attempts.delete().where(attempts.c.key == digest(key), attempts.c.expires_at <= now))
        insert = upsert(db, attempts).values(key=digest(key), made=1, expires_at=now + period)
        more = insert.on_conflict_do_update(
            index_elements=[attempts.c.key], set_={"made": attempts.c.made + 1}
        )
        made: int = db.execute(more.returning(attempts.c.made)).scalar_one()
        return made

    @transaction
    def forgive(self, db: Connection, key: str) -> None:
        counted = (attempts.c.key == digest(key), attempts.c.made > 0)
        db.execute(attempts.update().where(*counted).values(made=attempts.c.made - 1))

    @transaction
    def reseal(self, db: Connection, anew: Callable[[str], str]) -> None:
        for row in db.execute(select(notes).where(notes.c.text != "").order_by(notes.c.key)).all():
            db.execute(notes.update().where(notes.c.key == row.key).values(text=anew(row.text)))

    @transaction
    def remove_expired(self, db: Connection, now: datetime) -> None:
        for table in (notes, attempts):
            db.execute(table.delete().where(table.c.expires_at <= now))
