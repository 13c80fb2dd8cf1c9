"""Works out how earlier plans stand now: undone, replaced, or written late. Every report starts here."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime

from adapters.ledger.database import Unavailable
from adapters.ledger.store import Ledger
from guards.plans import aftermath
from guards.plans.aftermath import Aftermath
from guards.plans.lifecycle import PlanRecord
from server.flows.call import Call
from server.flows.late_requests import SecondLook

_READ_SECONDS = 10


class Hindsight:
    """Gives plans their `Aftermath` at the time `at`. It caches records, so it serves one call only."""

    def __init__(self, ledger: Ledger, users: Collection[str], look: SecondLook, at: datetime) -> None:
        self._ledger, self._users, self._look, self._at = ledger, users, look, at
        self._records: dict[str, PlanRecord] = {}
        self._looked_at: set[str] = set()
        self._undo_ids: list[str] | None = None
        self._stand_ins: dict[str, str] = {}  # by a superseded plan's id, that of the last to replace it

    @classmethod
    def for_call(cls, call: Call, users: Collection[str], seconds: float = _READ_SECONDS) -> "Hindsight":
        """Return one that reads calendars for `seconds` at most, and only where a request went unanswered."""
        service = call.service
        return cls(service.ledger, users, SecondLook(service, service.ledger, call.now, seconds), call.now)

    def know(self, records: Iterable[PlanRecord]) -> None:
        """Cache records that the caller has already, so that they are not fetched again."""
        self._records = {record.id: record for record in records} | self._records

    def forget_settled(self) -> None:
        """Drop all records but those of undos and of plans with a request open, so that a list holds few."""
        awaited = (key for key, each in self._records.items() if _awaits_a_request(each))
        for plan_id in self._records.keys() - {*awaited, *(self._undo_ids or ())}:
            self._forget(plan_id)

    def _forget(self, plan_id: str) -> None:
        self._records.pop(plan_id, None)
        self._looked_at.discard(plan_id)

    async def of(self, record: PlanRecord) -> Aftermath:
        """Return what has become of the plan. A late request that this finds is stored in its record."""
        record = await self._current(record)
        state = record.state_at(self._at)
        if not record.may_have_written:
            return Aftermath(record, state, successor=await self._successor(record))
        thwarted = False
        for plan_id in record.undoes:
            if undone := await self._record(plan_id):
                thwarted |= bool(aftermath.arrived_after(record, await self._current(undone)))
        undos = await self._undos()
        own = aftermath.undos_of(record, undos)
        came_back = bool(own and aftermath.arrived_after(own[-1], record))
        reversal, rest = aftermath.reversal(record, undos), await self._successor(record)
        return Aftermath(record, state, reversal, None, came_back, thwarted, rest)

    async def _current(self, record: PlanRecord) -> PlanRecord:
        """Return the record, once the late requests of this plan and of its undos have been looked for."""
        if record.id not in self._looked_at:
            self._looked_at.add(record.id)
            record = self._records[record.id] = await self._look.at_its_end(record)
            if record.may_have_written:
                for undo in await self._undos():
                    if record.id in undo.undoes:
                        await self._current(undo)
                if (reversal := aftermath.reversal(record, await self._undos())) and reversal.whole:
                    self._records[record.id] = await self._look.since_its_undo(record, reversal.by)
        return self._records[record.id]

    async def _successor(self, record: PlanRecord) -> Aftermath | None:
        """Return the last plan that replaced this one, if any did. A fresh plan can be replaced too."""
        last = record
        with suppress(Unavailable):  # the plan's own outcome is known, and has to be reported
            while following := await self._following(last):
                if last.state == "superseded":  # a plan that was built in many calls has a long line of them
                    self._forget(last.id)
                last = await self._current(following)
                if last.may_have_written:  # what follows this one is its rest, and does not replace it
                    break
        if last is record:
            return None
        if record.state == "superseded":
            self._stand_ins[record.id] = last.id
        return await self.of(last)

    async def _following(self, record: PlanRecord) -> PlanRecord | None:
        """Return the plan's successor or, where that is known to be superseded, the last in its place."""
        plan_id = record.progress.successor
        return await self._record(self._stand_ins.get(plan_id, plan_id)) if plan_id else None

    async def _record(self, plan_id: str) -> PlanRecord | None:
        if plan_id not in self._records and (record := await self._ledger.plan(plan_id, self._users)):
            self.know([record])
        return self._records.get(plan_id)

    async def _undos(self) -> list[PlanRecord]:
        if self._undo_ids is None:
            self.know(undos := await self._ledger.undos(self._users))
            self._undo_ids = [undo.id for undo in undos]
        return [self._records[plan_id] for plan_id in self._undo_ids]


def _awaits_a_request(record: PlanRecord) -> bool:
    return bool(record.progress.claim) or any(each.may_arrive for each in record.progress.outcomes)
