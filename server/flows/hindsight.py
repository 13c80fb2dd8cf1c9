"""Plans as they stand now. Whatever reports on an earlier plan asks here first."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from adapters.ledger.database import Unavailable
from guards.plans import aftermath
from guards.plans.aftermath import Aftermath
from guards.plans.lifecycle import PlanRecord
from server.flows.call import Call
from server.flows.late_requests import SecondLook

_READ_SECONDS = 10


class Hindsight:
    """For one call. It reads calendars for `seconds` at most, and only where a request went unanswered."""

    def __init__(self, call: Call, users: Collection[str], seconds: float = _READ_SECONDS) -> None:
        self._call, self._users, self._ledger = call, users, call.service.ledger
        self._look = SecondLook(call, seconds)
        self._records: dict[str, PlanRecord] = {}
        self._looked_at: set[str] = set()
        self._undo_ids: list[str] | None = None

    def know(self, records: Iterable[PlanRecord]) -> None:
        """Records that the caller has at hand, and that need not be fetched again."""
        self._records = {record.id: record for record in records} | self._records

    async def of(self, record: PlanRecord) -> Aftermath:
        record = await self._current(record)
        state = record.state_at(self._call.now)
        if not record.may_have_written:
            return Aftermath(record, state, successor=await self._successor(record))
        thwarted = False
        for plan_id in record.undoes:
            if undone := await self._record(plan_id):
                thwarted |= bool(aftermath.arrived_after(record, await self._current(undone)))
        undos = await self._undos()
        own = aftermath.undos_of(record, undos)
        came_back = bool(own and aftermath.arrived_after(own[-1], record))
        return Aftermath(record, state, aftermath.reversal(record, undos), None, came_back, thwarted)

    async def _current(self, record: PlanRecord) -> PlanRecord:
        """The record, once the late requests of this plan and of its undos have been looked for."""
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
        """The last in the chain: a fresh plan may have been extended, or found outdated in its turn."""
        last = record
        with suppress(Unavailable):  # the plan's own end is known all the same
            while last.progress.successor and (following := await self._record(last.progress.successor)):
                last = await self._current(following)
        return None if last is record else await self.of(last)

    async def _record(self, plan_id: str) -> PlanRecord | None:
        if plan_id not in self._records and (record := await self._ledger.plan(plan_id, self._users)):
            self.know([record])
        return self._records.get(plan_id)

    async def _undos(self) -> list[PlanRecord]:
        if self._undo_ids is None:
            self.know(undos := await self._ledger.undos(self._users))
            self._undo_ids = [undo.id for undo in undos]
        return [self._records[plan_id] for plan_id in self._undo_ids]
