"""Which waiting plans are open in a browser, so that no plan gets a second tab.

A tab is a lock on a file. Other processes see that too, and it ends with the process that serves the tab.
"""

from contextlib import suppress
from pathlib import Path

import anyio
from filelock import FileLock, Timeout

from guards.plans.lifecycle import PlanRecord
from server.flows import approve, audit
from server.runtime.context import Service

SILENCE_SECONDS = 75.0  # browsers let a tab in the background poll once a minute


class Tabs:
    """The tabs that this process serves."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._locks: dict[str, FileLock] = {}
        self._closed_at: dict[str, float] = {}  # when a tab's silence will mean that it was closed

    def claim(self, record: PlanRecord) -> bool:
        """Mark a plan as open in a tab. Return False if it has one already, in any process."""
        if record.id in self._locks:
            return False
        lock = FileLock(self._service.folder / f"{record.id}.tab", mode=0o600, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            return False
        self._locks[record.id] = lock
        self._extend_deadline(record.id)  # a browser may take a link and never open it
        self._service.background.start_soon(self._hold, record, lock)
        return True

    def heard_from(self, record: PlanRecord) -> None:
        """Note a poll from a plan's tab, which shows that the tab is still open."""
        if not approve.is_decided(record):
            self.claim(record)
        if record.id in self._locks:
            self._extend_deadline(record.id)

    def _extend_deadline(self, plan_id: str) -> None:
        self._closed_at[plan_id] = anyio.current_time() + SILENCE_SECONDS

    def release(self, plan_id: str) -> None:
        self._closed_at.pop(plan_id, None)
        if lock := self._locks.pop(plan_id, None):
            lock.release()
            with suppress(OSError):
                Path(lock.lock_file).unlink()

    async def _hold(self, record: PlanRecord, lock: FileLock) -> None:
        """Keep the lock until the plan is decided or its tab stops polling."""

        def is_over(latest: PlanRecord) -> bool:
            if not lock.is_locked:
                return True
            return approve.is_decided(latest) or anyio.current_time() > self._closed_at[record.id]

        try:
            await approve.until(self._service.ledger, record, is_over)
        except Exception as error:
            audit.result_of(error, self._service)
        finally:
            if lock.is_locked:
                self.release(record.id)
