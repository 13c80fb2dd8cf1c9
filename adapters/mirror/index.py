"""Looks up objects by time, text and id, and the people in them, in a copy that is up to date."""

import hashlib
import json
import sqlite3
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from adapters.mirror import object_marks
from adapters.mirror.rows import (
    contact_codec,
    estimate_codec,
    item_codec,
    seconds,
    span_of,
    task_codec,
    uid_key,
)
from adapters.mirror.store import Lost, transaction
from guards.ical import CalendarObject
from guards.model.calendars import BusyRule, Calendar
from guards.model.events import Contact, Span
from guards.query.agenda import REF_LENGTH, AgendaEntry, SpanTest, UnreadableSource
from guards.query.holdings import Held
from guards.query.tasks import TaskEntry

_ENTRY = "objects.key, url, item, meeting"
_HAS_REF = "key BETWEEN :ref AND :ref || '~'"
_OVERLAP = "min(last, :end) - max(first, :start)"

_series_in_use = WeakValueDictionary[bytes, CalendarObject]()  # by the hash of what is stored


@dataclass(frozen=True)
class Index:
    """Reads one collection's copy. Raises `Lost` if the file has been deleted or replaced."""

    path: Path
    file_id: str

    def entries(
        self,
        calendar: Calendar,
        window: Span,
        all_of: Sequence[str],
        any_of: Collection[str],
        only: SpanTest | None = None,
    ) -> list[tuple[AgendaEntry, str | None]]:
        """Return the objects that may have an occurrence in `window`, have the words, and pass `only`.

        With each comes the reason, if expanding it over so long a time has been given up before.
        """
        query = f"""
            SELECT {_ENTRY}, reason, first, last FROM objects
            LEFT JOIN costly ON costly.key = objects.key AND seconds <= {_OVERLAP}
            WHERE item IS NOT NULL AND last >= :start AND first <= :end"""
        if all_of:
            query += " AND NOT EXISTS (SELECT 1 FROM json_each(:all) WHERE NOT instr(text, value))"
        if any_of:
            query += " AND EXISTS (SELECT 1 FROM json_each(:any) WHERE instr(text, value))"
        values = _ends(window) | {"all": json.dumps(list(all_of)), "any": json.dumps(list(any_of))}
        with self._reading() as db:
            found = deque(
                row for row in db.execute(query, values) if only is None or only(span_of(*row[-2:]))
            )
        rows = (found.popleft() for _ in range(len(found)))  # so that each is freed as it is loaded
        return [(_entry(calendar, *row), reason) for *row, reason, _, _ in rows]

    def remember_costly(self, entry: AgendaEntry, window: Span, reason: str) -> None:
        """Note that expanding `entry` over `window` was given up, so that no window as long is tried."""
        query = f"""
            INSERT OR REPLACE INTO costly SELECT key, {_OVERLAP}, :reason
            FROM objects WHERE {_HAS_REF} AND item = :item"""
        values = _ends(window) | {
            "ref": entry.ref,
            "item": item_codec().dump_json(entry.item, exclude_defaults=True),
            "reason": reason,
        }
        with suppress(Lost, OSError), transaction(self.path, writing=True, wait=False) as db:
            db.execute(query, values)

    def entry(self, calendar: Calendar, ref: str) -> AgendaEntry | None:
        """Return the object whose event ids begin with `ref`."""
        query = f"SELECT {_ENTRY} FROM objects WHERE {_HAS_REF} AND item IS NOT NULL"
        with self._reading() as db:
            found = db.execute(query, {"ref": ref}).fetchone()
        return _entry(calendar, *found) if found and len(ref) == REF_LENGTH else None

    def etag(self, ref: str) -> str | None:
        """Return the ETag with which the object at `ref` was copied."""
        with self._reading() as db:
            found = db.execute(f"SELECT etag FROM objects WHERE {_HAS_REF}", {"ref": ref}).fetchone()
        return object_marks.etag_in(found[0]) if found else None

    def copies(self, calendar: Calendar, meeting: str) -> list[AgendaEntry]:
        """Return the objects that have this `meeting_key`."""
        with self._reading() as db:
            found = db.execute(f"SELECT {_ENTRY} FROM objects WHERE meeting = ?", [meeting]).fetchall()
        return [_entry(calendar, *row) for row in found]

    def meetings_among(self, meetings: Collection[str]) -> set[str]:
        """Return those `meetings` of which this calendar holds a copy."""
        query = "SELECT meeting FROM json_each(?) JOIN objects ON meeting = value"
        with self._reading() as db:
            return {meeting for (meeting,) in db.execute(query, [json.dumps(list(meetings))])}

    def gaps(self, source: str, busy_rule: BusyRule = "every_event") -> list[UnreadableSource]:
        """Return the objects that could not be fetched or parsed."""
        query = "SELECT key, problem, first, last, estimate FROM objects WHERE problem IS NOT NULL"
        with self._reading() as db:
            found = sorted(db.execute(query))
        return [
            UnreadableSource(
                source,
                problem,
                key[:REF_LENGTH],
                None if first is None else span_of(first, last),
                estimate_codec().validate_json(estimate) if estimate else None,
                busy_rule,
            )
            for key, problem, first, last, estimate in found
        ]

    def tasks(self, calendar: Calendar) -> tuple[list[TaskEntry], list[UnreadableSource]]:
        """Return the tasks, and those that could not be parsed."""
        query = (
            "SELECT key, url, task, task_problem FROM objects WHERE coalesce(task, task_problem) IS NOT NULL"
        )
        with self._reading() as db:
            found = db.execute(query).fetchall()
        return (
            [
                TaskEntry(key[:REF_LENGTH], calendar, url, task_codec().validate_json(task))
                for key, url, task, _ in found
                if task
            ],
            [
                UnreadableSource(calendar.name, problem, key[:REF_LENGTH])
                for key, *_, problem in found
                if problem
            ],
        )

    def holding(self, calendar: Calendar, uids: Collection[str]) -> dict[str, Held]:
        """Return the objects that have one of `uids`, by UID."""
        by_key = {uid_key(uid): uid for uid in uids}
        query = "SELECT uid, url, sequence, item FROM json_each(?) JOIN objects ON uid = value"
        with self._reading() as db:
            found = db.execute(query, [json.dumps(list(by_key))]).fetchall()
        held = {}
        for key, url, sequence, item in found:
            visible = item_codec().validate_json(item) if item and sequence is not None else None
            held[by_key[key]] = Held(calendar, url, sequence, visible)
        return held

    def people(self) -> set[str]:
        """Return every contact that the objects name, each as JSON."""
        with self._reading() as db:
            found = db.execute("SELECT people FROM objects WHERE people IS NOT NULL")
            return {line for (lines,) in found for line in lines.split("\n")}

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        """Open the file, unless another has taken its name: one that is being rebuilt would lack events."""
        with transaction(self.path) as db:
            if db.execute("SELECT file_id FROM state").fetchone() != (self.file_id,):
                raise Lost
            yield db


def contacts(indexes: Collection[Index]) -> list[Contact]:
    """Return the contacts in all of `indexes`, each once."""
    lines = {line for index in indexes for line in index.people()}
    return [contact_codec().validate_json(line) for line in sorted(lines)]


def _entry(calendar: Calendar, key: str, url: str, item: bytes, meeting: str | None) -> AgendaEntry:
    return AgendaEntry(calendar, url, _item(item), key[:REF_LENGTH], meeting or "")


def _item(stored: bytes) -> CalendarObject:
    """Load an object. A series that is still in use is shared, since each year of a search finds it again."""
    digest = hashlib.sha256(stored).digest()
    item = _series_in_use.get(digest) or item_codec().validate_json(stored)
    if item.recurring:
        _series_in_use[digest] = item
    return item


def _ends(window: Span) -> dict[str, object]:
    start, end = seconds(window)
    return {"start": start, "end": end}
