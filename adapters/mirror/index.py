"""The mirror's database: objects by time, text and id, and the people in them."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from adapters.folders import private_file
from adapters.mirror.rows import Row, contact_codec, item_codec
from guards.agenda import Entry, Gap
from guards.calendars import Calendar
from guards.events import Contact, Span
from guards.language import say
from guards.results import Failed

_SCHEMA = """
PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; PRAGMA foreign_keys=ON;
CREATE TABLE IF NOT EXISTS copies (
    id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT, url TEXT, lens TEXT,
    version TEXT DEFAULT '', token TEXT DEFAULT '', UNIQUE (user, url, lens));
CREATE TABLE IF NOT EXISTS objects (
    id INTEGER PRIMARY KEY, copy INTEGER REFERENCES copies ON DELETE CASCADE, url TEXT, etag TEXT, ref TEXT,
    first INTEGER, last INTEGER, problem TEXT, text TEXT, item BLOB, UNIQUE (copy, url));
CREATE INDEX IF NOT EXISTS objects_by_time ON objects (copy, last, first) WHERE item IS NOT NULL;
CREATE INDEX IF NOT EXISTS objects_by_ref ON objects (ref);
CREATE INDEX IF NOT EXISTS objects_unread ON objects (copy) WHERE problem IS NOT NULL;
CREATE TABLE IF NOT EXISTS people (
    object INTEGER REFERENCES objects ON DELETE CASCADE, copy INTEGER, contact BLOB);
CREATE INDEX IF NOT EXISTS people_by_object ON people (object);
CREATE INDEX IF NOT EXISTS people_by_copy ON people (copy, contact);
"""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Copy:
    """One collection as one policy sees it. `lens` names all that its rows depend on besides the server."""

    id: int
    version: str
    token: str


class Index:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._db = sqlite3.connect(
            private_file(folder, "mirror.sqlite3"), timeout=20, isolation_level="IMMEDIATE"
        )
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def copy(self, user: str, url: str, lens: str) -> Copy:
        query, key = (
            "SELECT id, version, token FROM copies WHERE (user, url, lens) = (?, ?, ?)",
            (user, url, lens),
        )
        if not (found := self._db.execute(query, key).fetchone()):
            with self._db:
                self._db.execute("INSERT OR IGNORE INTO copies (user, url, lens) VALUES (?, ?, ?)", key)
                found = self._db.execute(query, key).fetchone()
        return Copy(*found)

    def copies(self, user: str) -> list[tuple[int, str, str]]:
        return self._db.execute("SELECT id, url, lens FROM copies WHERE user = ?", [user]).fetchall()

    def drop(self, copies: Sequence[int]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM copies WHERE id = ?", [(copy,) for copy in copies])
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log holds the dropped text too

    def etags(self, copy: Copy, urls: Collection[str] | None) -> dict[str, str]:
        if urls is None:
            return dict(self._db.execute("SELECT url, etag FROM objects WHERE copy = ?", [copy.id]))
        query = "SELECT url, etag FROM objects WHERE copy = ? AND url IN (SELECT value FROM json_each(?))"
        return dict(self._db.execute(query, [copy.id, json.dumps(list(urls))]))

    def store(self, copy: Copy, rows: Sequence[Row], gone: Iterable[str]) -> None:
        """One batch of a sync. Until `seal`, the copy equals no version of the collection."""
        with self._db:
            if not self._db.execute("UPDATE copies SET version = '' WHERE id = ?", [copy.id]).rowcount:
                raise _dropped()
            replaced = [(copy.id, url) for url in (*gone, *(row.url for row in rows))]
            self._db.executemany("DELETE FROM objects WHERE (copy, url) = (?, ?)", replaced)
            for row in rows:
                bounds = _seconds(row.bounds) if row.bounds else (None, None)
                values = (copy.id, row.url, row.etag, row.ref, *bounds, row.problem, row.text, row.item)
                stored = self._db.execute(
                    "INSERT INTO objects VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values
                )
                people = [(stored.lastrowid, copy.id, contact_codec().dump_json(c)) for c in row.people]
                self._db.executemany("INSERT INTO people VALUES (?, ?, ?)", people)

    def seal(self, copy: Copy, version: str, token: str) -> None:
        with self._db:
            self._db.execute(
                "UPDATE copies SET version = ?, token = ? WHERE id = ?", (version, token, copy.id)
            )

    def entries(
        self, copies: Mapping[int, Calendar], window: Span, *, all_of: Sequence[str], any_of: Collection[str]
    ) -> list[Entry]:
        """The objects that may have an occurrence in `window`, and whose text has the given words."""
        query = (
            "SELECT url, item FROM objects WHERE copy = ? AND item IS NOT NULL AND last >= ? AND first <= ?"
        )
        query += " AND instr(text, ?)" * len(all_of)
        values: list[object] = [*_seconds(window), *all_of]
        if any_of:
            query += " AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(text, value))"
            values.append(json.dumps(list(any_of)))
        with self._reading(copies):
            return [
                Entry(calendar, url, item_codec().validate_json(item))
                for copy, calendar in copies.items()
                for url, item in self._db.execute(query, [copy, *values])
            ]

    def entry(self, copies: Mapping[int, Calendar], ref: str) -> Entry | None:
        query = "SELECT copy, url, item FROM objects WHERE ref = ? AND item IS NOT NULL"
        with self._reading(copies):
            found = [row for row in self._db.execute(query, [ref]) if row[0] in copies]
        return next(
            (Entry(copies[copy], url, item_codec().validate_json(item)) for copy, url, item in found), None
        )

    def gaps(self, copies: Mapping[int, Calendar]) -> list[Gap]:
        query = "SELECT problem, ref, first, last FROM objects WHERE copy = ? AND problem IS NOT NULL"
        with self._reading(copies):
            return [
                Gap(calendar.name, problem, ref, None if first is None else _span(first, last))
                for copy, calendar in copies.items()
                for problem, ref, first, last in self._db.execute(query, [copy])
            ]

    def contacts(self, copies: Collection[int]) -> list[Contact]:
        query = "SELECT DISTINCT contact FROM people WHERE copy = ?"
        with self._reading(copies):
            found = {contact for copy in copies for (contact,) in self._db.execute(query, [copy])}
        return [contact_codec().validate_json(contact) for contact in sorted(found)]

    @contextmanager
    def _reading(self, copies: Collection[int]) -> Iterator[None]:
        """A process with another policy may drop a copy, which must not then read as an empty calendar."""
        with self._db:
            self._db.execute("BEGIN")
            if not set(copies) <= {copy for (copy,) in self._db.execute("SELECT id FROM copies")}:
                raise _dropped()
            yield


def _dropped() -> Failed:
    return Failed("syncing", say("The local copy of the calendar is being rebuilt. Try again."))


def _seconds(span: Span) -> tuple[int, int]:
    return (span.start - _EPOCH) // _SECOND, (span.end - _EPOCH) // _SECOND


def _span(first: int, last: int) -> Span:
    return Span(_EPOCH + first * _SECOND, _EPOCH + last * _SECOND)
