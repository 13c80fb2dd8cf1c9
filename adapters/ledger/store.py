"""Reads and writes the ledger. Its transactions run off the event loop."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, func, or_, select

from adapters.ledger import clock, journal, saved_grants, statements, tables
from adapters.ledger.credential_tables import people, sign_ins
from adapters.ledger.database import Database, exclusively
from adapters.ledger.saved_grants import Saving
from adapters.ledger.tables import audit, logins, plans
from adapters.ledger.transactions import autocommit, transaction, upsert
from guards.checks.audit import AuditEntry
from guards.checks.grants import Today
from guards.model.memo import Memo
from guards.plans.lifecycle import KEEP_BODIES, PlanRecord, erased
from guards.plans.progress import Entry, Progress

_PLAIN = [column.name for column in plans.columns if column.name not in ("marks", "progress")]
_AT_ONCE = 1000  # rows, so that no transaction holds the ledger for long

# Each stage of a call reads its plan again, and all the records then hold one copy of the body.
_shared_body = Memo[str](lambda body: body, 0, at_least=2)


@dataclass(frozen=True)
class Quota:
    """A grant's limit: at most `steps` steps begun since `since`, counting the plan that is being stored."""

    users: Collection[str]
    since: datetime
    steps: int


@dataclass(frozen=True)
class SavedQuota(Quota):
    """The limit of the saved grant called `name`. Nothing fits it once that is revoked or has expired."""

    name: str


@dataclass(frozen=True)
class Queue:
    """Selects the plans that a new one may have to wait for: begun by `users`, and not ended by `since`."""

    users: Collection[str]
    since: datetime
    passed: frozenset[str] = frozenset()  # the ids of those that need not be waited for


class Ledger:
    """Stores plans and the audit trail. Passing None as `users` selects everyone's plans."""

    def __init__(self, folder: Path, url: str | None = None) -> None:
        """Use the PostgreSQL database at `url`, or else SQLite in `folder`. Nothing is opened yet."""
        self.database = Database(folder, url)

    @transaction
    def add(
        self,
        db: Connection,
        record: PlanRecord,
        instead_of: PlanRecord | None = None,
        saving: Saving | None = None,
    ) -> bool:
        """Store a new plan, and in the same transaction update `instead_of`, the plan that it replaces.

        Returns False, and stores nothing, if another process has updated `instead_of` first. The grant of
        `saving` is stored with the plan, which has to be approved for that.
        """
        if instead_of and not _swap(db, instead_of):
            return False
        db.execute(statements.ADD, _values(record))
        if saving and record.is_approved:
            saved_grants.save(db, saving)
        return True

    async def swap(
        self,
        record: PlanRecord,
        quota: Quota | None = None,
        queue: Queue | None = None,
        saving: Saving | None = None,
    ) -> PlanRecord | None:
        """Update a plan's record by compare-and-swap, and return it with its new revision.

        Returns None, and stores nothing, if another process updated it first, if it would exceed `quota`, or
        if a plan is ahead of it in `queue`. The grant of `saving` is stored only together with the record.
        """

        def store(db: Connection) -> bool:
            for user in sorted({user for limit in (quota, queue) if limit for user in limit.users}):
                saved_grants.lock_quota(db, user)
            if queue and db.scalar(statements.ONE_AHEAD, _ahead(queue)):
                return False
            is_swapped = (quota is None or _fits(db, record, quota)) and _swap(db, record)
            if is_swapped and saving:
                saved_grants.save(db, saving)
            return is_swapped

        is_stored = await self.database.run(store, flushed=record.progress.claim is not None)
        return replace(record, revision=record.revision + 1) if is_stored else None

    async def append(self, record: PlanRecord, entry: Entry) -> PlanRecord | None:
        """Store `record` as `swap` does, but by writing only `entry`, which is all that is new in it."""
        is_stored = await self.database.run(
            lambda db: journal.append(db, record, entry), flushed=entry.claim is not None
        )
        return replace(record, revision=record.revision + 1) if is_stored else None

    @autocommit
    def plan(self, db: Connection, plan_id: str, users: Collection[str] | None) -> PlanRecord | None:
        return _record(db, plan_id, users)

    @autocommit
    def newest(
        self, db: Connection, users: Collection[str] | None, limit: int, offset: int = 0, enough: int = 0
    ) -> list[PlanRecord]:
        """Return up to `limit` plans, newest first. It ends early once their bodies add up to `enough`."""
        return first_records(db, db.scalars(_newest_ids(users, limit).offset(offset)).all(), users, enough)

    @autocommit
    def made_after(self, db: Connection, users: Collection[str], moment: datetime, limit: int) -> list[str]:
        """Return the ids of up to `limit` plans that were made after `moment`, newest first."""
        return list(db.scalars(_newest_ids(users, limit).where(plans.c.created_at > moment)))

    @autocommit
    def waiting(self, db: Connection, users: Collection[str] | None, now: datetime) -> list[PlanRecord]:
        """Return the unexpired plans that need approval, newest first."""
        query = select(plans).where(plans.c.state == "needs_approval", plans.c.expires_at > now, *_of(users))
        return [record_in(db, row) for row in db.execute(query.order_by(plans.c.created_at.desc()))]

    @autocommit
    def undos(self, db: Connection, users: Collection[str]) -> list[PlanRecord]:
        """Return the begun plans that undo another, oldest first."""
        return [record_in(db, row) for row in db.execute(statements.UNDOS, {"users": list(users)})]

    @autocommit
    def begun_at(
        self, db: Connection, urls: Collection[str], users: Collection[str], since: datetime
    ) -> list[PlanRecord]:
        """Return the plans begun from `since` on that name one of the `urls`, oldest first."""
        # Earlier versions stored what is not ASCII without escapes.
        spellings = {json.dumps(url, ensure_ascii=escaped) for url in urls for escaped in (True, False)}
        named = (plans.c.body.contains(each, autoescape=True) for each in sorted(spellings))
        query = select(plans).where(*_of(users), plans.c.started_at >= since, or_(*named))
        return [record_in(db, row) for row in db.execute(query.order_by(plans.c.started_at))]

    @autocommit
    def ahead(self, db: Connection, queue: Queue) -> list[PlanRecord]:
        """Return the plans that `queue` selects."""
        return [record_in(db, row) for row in db.execute(statements.AHEAD, _ahead(queue))]

    @autocommit
    def pass_ended(self, db: Connection, queue: Queue) -> Queue:
        """Return `queue` without the plans that have ended by now."""
        ended = db.scalars(statements.ENDED_AHEAD, _ahead(queue))
        return replace(queue, passed=queue.passed.union(ended))

    @autocommit
    def local_users(self, db: Connection) -> list[str]:
        """Return the users with plans who never signed in over HTTP: the ledger owner's own accounts."""
        hosted = select(people.c.user).union(select(sign_ins.c.user))
        return list(db.scalars(select(plans.c.user).distinct().where(plans.c.user.not_in(hosted))))

    @autocommit
    def today(self, db: Connection, users: Collection[str], since: datetime) -> Today:
        """Return what grants depend on since `since`: the steps that each has used, and rejected changes."""
        rejected = db.scalars(statements.MARKS_TURNED_DOWN, {"users": list(users), "since": since}).all()
        return Today(_used(db, users, since), {mark for marks in rejected for mark in marks})

    async def erase(self, ended_before: datetime) -> None:
        """Erase the calendar text of plans that ended, or else expired, before `ended_before`.

        Expired grants go too, since each has its calendar's name.
        """
        ended = func.coalesce(plans.c.ended_at, plans.c.expires_at) < ended_before
        due = select(plans.c.id).where(plans.c.body.is_not(None), ended).limit(_AT_ONCE)
        is_linked = statements.UNDOES | statements.IS_FOLLOWED

        def erase_some(db: Connection) -> int:
            ids = db.scalars(due).all()
            chosen = plans.c.id.in_(ids)
            linked = [record_in(db, row) for row in db.execute(select(plans).where(chosen, is_linked))]
            erasure = plans.update().values(body=None, marks=[], progress="{}", revision=plans.c.revision + 1)
            count = db.execute(erasure.where(chosen)).rowcount
            db.execute(tables.journal.delete().where(tables.journal.c.plan_id.in_(ids)))
            for record in linked:
                links = erased(record).model_dump_json(exclude_defaults=True)
                db.execute(plans.update().where(plans.c.id == record.id).values(progress=links))
            return count

        await self._in_batches(erase_some)
        await self._in_batches(lambda db: saved_grants.remove_expired(db, clock.now()))

    async def shorten_trail(self, before: datetime) -> None:
        """Delete the audit rows that are older than `before`."""
        oldest = select(audit.c.id).order_by(audit.c.id).limit(_AT_ONCE)
        removal = audit.delete().where(audit.c.id.in_(oldest), audit.c.at < before)
        await self._in_batches(lambda db: db.execute(removal).rowcount)

    async def _in_batches(self, remove: Callable[[Connection], int]) -> None:
        """Repeat `remove`, in a transaction each time, until it returns less than a full batch.

        In a single transaction, a large backlog could exceed PostgreSQL's time-out at every attempt.
        """

        def batch(db: Connection) -> int:
            exclusively(db, "erasure")  # two at once could lock the same rows in different orders
            return remove(db)

        while await self.database.run(batch) == _AT_ONCE:
            pass

    @autocommit
    def note(self, db: Connection, entry: AuditEntry) -> None:
        """Append a row to the audit trail."""
        db.execute(statements.NOTE, vars(entry))

    def trail(self) -> Iterator[AuditEntry]:
        """Yield the audit trail, oldest first. It is read in pages, so that a slow reader holds no lock."""
        last = 0
        while True:
            with self.database.begin() as db:
                page = select(audit).where(audit.c.id > last).order_by(audit.c.id).limit(_AT_ONCE)
                rows = db.execute(page).all()
            if not rows:
                return
            last = rows[-1].id
            yield from (AuditEntry(**{k: v for k, v in row._asdict().items() if k != "id"}) for row in rows)

    @transaction
    def remember_login(self, db: Connection, login: str, user: str) -> None:
        """Record which user a configured account signs in as."""
        if db.scalar(select(logins.c.user).where(logins.c.login == login)) != user:
            insert = upsert(db, logins).values(login=login, user=user)
            db.execute(insert.on_conflict_do_update(index_elements=[logins.c.login], set_={"user": user}))

    @autocommit
    def user_of(self, db: Connection, login: str) -> str | None:
        """Return the user that `remember_login` recorded for an account, if any."""
        user: str | None = db.scalar(select(logins.c.user).where(logins.c.login == login))
        return user


def _of(users: Collection[str] | None) -> list[ColumnElement[bool]]:
    return [] if users is None else [plans.c.user.in_(users)]


def _newest_ids(users: Collection[str] | None, limit: int) -> Select[str]:
    return select(plans.c.id).where(*_of(users)).order_by(plans.c.created_at.desc()).limit(limit)


def _record(db: Connection, plan_id: str, users: Collection[str] | None) -> PlanRecord | None:
    query = statements.ANYONES_PLAN if users is None else statements.PLAN
    row = db.execute(query, {"id": plan_id, "users": list(users or ())}).first()
    return record_in(db, row) if row else None


def first_records(
    db: Connection, ids: Iterable[str], users: Collection[str] | None, enough: int
) -> list[PlanRecord]:
    """Return the records with these ids, in order, until their bodies add up to `enough`, if that is given.

    Each has its own query, since a database holds the rows that it sorts, and its driver reads ahead.
    """
    records, size = list[PlanRecord](), 0
    for record in filter(None, (_record(db, plan_id, users) for plan_id in ids)):
        records.append(record)
        size += len(record.body or "")
        if enough and size >= enough:
            break
    return records


def _ahead(queue: Queue) -> dict[str, object]:
    """Return the parameters of the statements that look for plans ahead in `queue`."""
    return {
        "users": list(queue.users),
        "begun_since": queue.since - KEEP_BODIES,  # no plan is open for longer
        "since": queue.since,
        "passed": list(queue.passed),
    }


def _swap(db: Connection, record: PlanRecord) -> bool:
    values = _values(record) | {"revision": record.revision + 1}
    del values["body"]  # a plan is frozen
    revision = journal.clear(db, record) if record.is_long else record.revision
    if revision is None:
        return False
    held = {"held_id": record.id, "held_user": record.user, "held_revision": revision}
    return db.execute(statements.SWAP, values | held).rowcount == 1


def _fits(db: Connection, record: PlanRecord, quota: Quota) -> bool:
    if isinstance(quota, SavedQuota):
        saved = saved_grants.unexpired(db, quota.users, clock.now())
        if not any(grant.name == quota.name for grant in saved):
            return False
    used = _used(db, quota.users, quota.since).get(record.authorized_by or "", 0)
    return used + record.step_count <= quota.steps


def _used(db: Connection, users: Collection[str], since: datetime) -> dict[str, int]:
    """Count the steps begun since `since`, by `authorized_by`. Failed and changed plans do not count."""
    rows = db.execute(statements.STEPS_USED, {"users": list(users), "since": since})
    return {row[0]: row[1] for row in rows}


def _values(record: PlanRecord) -> dict[str, Any]:
    plain = {name: getattr(record, name) for name in _PLAIN}
    return plain | {"marks": sorted(record.marks), "progress": record.progress.model_dump_json()}


def record_in(db: Connection, row: Row[Any]) -> PlanRecord:
    plain = {name: getattr(row, name) for name in _PLAIN}
    plain["body"] = row.body and _shared_body(row.body)
    record = PlanRecord(
        **plain, marks=frozenset(row.marks), progress=Progress.model_validate_json(row.progress)
    )
    return journal.replayed(db, record) if record.is_long and record.state == "unknown" else record
