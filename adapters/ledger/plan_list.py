"""Lists the plans of the last days without loading their bodies, for the review page."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, select

from adapters.ledger.database import Database
from adapters.ledger.store import first_records
from adapters.ledger.tables import plans
from adapters.ledger.transactions import autocommit
from guards.plans.lifecycle import KEEP_BODIES, PlanRecord


@dataclass(frozen=True)
class PlanLister:
    """Reads the plans that `users` proposed in the seven days before `now`."""

    database: Database
    users: Collection[str]
    now: datetime

    @autocommit
    def ids(self, db: Connection) -> dict[str, bool]:
        """Return the plans' ids, newest first, each with whether it waits. Superseded ones are left out."""
        waits = (plans.c.state == "needs_approval") & (plans.c.expires_at > self.now)
        query = select(plans.c.id, waits).where(*self._recent(), plans.c.state != "superseded")
        return {row[0]: bool(row[1]) for row in db.execute(query.order_by(plans.c.created_at.desc()))}

    @autocommit
    def records(self, db: Connection, ids: Sequence[str], enough: int) -> list[PlanRecord]:
        """Return the records with these ids, in order. It ends early once their bodies add up to `enough`."""
        return first_records(db, ids, self.users, enough)

    @autocommit
    def version(self, db: Connection) -> str:
        """Return a text that changes when a plan is added, is updated or expires."""
        is_open = plans.c.ended_at.is_(None) & (plans.c.expires_at > self.now)
        totals = func.count(), func.count().filter(is_open), func.sum(plans.c.revision)
        return "-".join(map(str, db.execute(select(*totals).where(*self._recent())).one()))

    def _recent(self) -> list[ColumnElement[bool]]:
        return [plans.c.user.in_(self.users), plans.c.created_at > self.now - KEEP_BODIES]
