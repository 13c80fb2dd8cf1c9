"""What leaves the ledger with time, though no tool is called."""

from datetime import timedelta

import pytest

from adapters.ledger import store
from adapters.ledger.clock import now
from guards.checks.audit import AuditEntry
from guards.plans.lifecycle import PlanRecord
from server.config.settings import Settings
from server.runtime import retention
from tests.support import databases
from tests.support.approving import eventually

pytestmark = pytest.mark.anyio


async def test_a_server_that_is_never_called_erases_old_text(calwarden):
    ledger, long_ago = calwarden.ledger, now() - timedelta(days=8)
    await ledger.add(PlanRecord("old", "me", '"Biopsy"', long_ago, long_ago))
    await ledger.add(PlanRecord("new", "me", '"Lunch"', now(), now()))

    async with calwarden.connect(process=True):
        await eventually(lambda: "Biopsy" not in databases.contents(ledger, calwarden.state_dir))

    assert [record.body for record in await ledger.newest(["me"], 9)] == ['"Lunch"', None]


@pytest.mark.parametrize(("days", "kept"), [(None, 7), (30, 2)])
async def test_the_audit_trail_is_whole_unless_audit_days_is_set(calwarden, monkeypatch, days, kept):
    monkeypatch.setattr(store, "_AT_ONCE", 2)
    ledger, ages = calwarden.ledger, [4000, 400, 90, 40, 31, 29, 0]
    for age in ages:
        await ledger.note(AuditEntry(at=now() - timedelta(days=age), tool="list_events", status=str(age)))

    await retention.erase(ledger, Settings(audit_days=days))

    assert [int(entry.status) for entry in ledger.trail()] == ages[-kept:]


async def test_a_process_that_lives_for_one_call_shortens_the_trail_too(calwarden):
    calwarden.configure(audit_days=30)
    await calwarden.ledger.note(AuditEntry(at=now() - timedelta(days=31), tool="get_event", status="ok"))

    async with calwarden.connect() as assistant:
        await assistant.list_changes()

    assert [entry.tool for entry in calwarden.ledger.trail()] == ["list_changes"]
