"""A ledger that a release wrote opens whole. Each format has a dump in formats/, which is never edited."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from adapters.ledger.store import Ledger
from adapters.ledger.tables import HEAD
from guards.showing import wording

FORMATS = Path(__file__).with_name("formats")
SUMMARIES = [
    "Create “产品评审”: Wed 5 Mar 2031, 15:00–15:45",
    "Reschedule “Standup”: Tue 18 Mar 2031, 17:00–18:00 → Tue 18 Mar 2031, 18:00–19:00",
]


def test_the_present_format_has_a_dump():
    assert (FORMATS / f"{HEAD}.sql").exists()


@pytest.mark.anyio
@pytest.mark.parametrize("dump", sorted(FORMATS.glob("*.sql")), ids=lambda path: path.stem)
async def test_plans_approvals_and_the_audit_trail_are_all_still_there(dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "ledger.sqlite3")) as db:
        db.executescript(dump.read_text("utf-8"))
        stored = db.execute("SELECT id, state, authorized_by FROM plans ORDER BY created_at").fetchall()
        calls = db.execute("SELECT tool, status FROM audit ORDER BY id").fetchall()

    ledger = Ledger(tmp_path, None)
    records = [await ledger.plan(plan_id, None) for plan_id, _, _ in stored]

    assert [(record.id, record.state, record.authorized_by) for record in records] == stored
    assert [record.is_approved for record in records] == [by == "elicitation" for _, _, by in stored]
    assert [(entry.tool, entry.status) for entry in ledger.trail()] == calls
    assert {step.method for record in records for step in record.plan.steps} == {
        "create",
        "replace",
        "delete",
        "move",
    }
    for record, summary in zip(records, SUMMARIES, strict=False):
        assert wording.summary(record.plan).startswith(summary)
