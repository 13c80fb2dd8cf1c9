"""Short-lived values and attempt counters that all replicas share.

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
    """A key-value store whose entries expire. Callers encrypt what is secret."""

    database: Database

    @transaction
    def put(self, db: Connection, key: str, text: str, until: datetime) -> None:
        """Store `text` under `key` until the given time, replacing any earlier value."""
        values = {"text": text, "expires_at": until}
        insert = upsert(db, notes).values(key=digest(key), **values)
        db.execute(insert.on_conflict_do_update(index_elements=[notes.c.key], set_=values))

    @transaction
    def fill(self, db: Connection, key: str, text: str) -> None:
        """Set the text of an entry that was `put` empty. A missing or filled entry is left alone."""
        db.execute(notes.update().where(notes.c.key == digest(key), notes.c.text == "").values(text=text))

    @transaction
    def get(self, db: Connection, key: str, now: datetime) -> str | None:
        query = select(notes.c.text).where(notes.c.key == digest(key), notes.c.expires_at > now)
        text: str | None = db.scalar(query)
        return text

    @transaction
    def attempt(self, db: Connection, key: str, now: datetime, period: timedelta) -> int:
        """Count an attempt, and return the total in the `period` that began with the first one."""
        db.execute(attempts.delete().where(attempts.c.key == digest(key), attempts.c.expires_at <= now))
        insert = upsert(db, attempts).values(key=digest(key), made=1, expires_at=now + period)
        more = insert.on_conflict_do_update(
            index_elements=[attempts.c.key], set_={"made": attempts.c.made + 1}
        )
        made: int = db.execute(more.returning(attempts.c.made)).scalar_one()
        return made

    @transaction
    def forgive(self, db: Connection, key: str) -> None:
        """Take one attempt off the count."""
        counted = (attempts.c.key == digest(key), attempts.c.made > 0)
        db.execute(attempts.update().where(*counted).values(made=attempts.c.made - 1))

    @transaction
    def reseal(self, db: Connection, reencrypt: Callable[[str], str]) -> None:
        """Pass every stored text through `reencrypt`, after a change of the secret key."""
        for row in db.execute(select(notes).where(notes.c.text != "").order_by(notes.c.key)).all():
            db.execute(notes.update().where(notes.c.key == row.key).values(text=reencrypt(row.text)))

    @transaction
    def remove_expired(self, db: Connection, now: datetime) -> None:
        for table in (notes, attempts):
            db.execute(table.delete().where(table.c.expires_at <= now))
