"""The ledger's format, and what it promises to processes that share it."""

import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from adapters.ledger.sign_in_tables import sign_ins
from adapters.ledger.store import Ledger
from guards import lifecycle
from guards.lifecycle import Record
from guards.results import Failed

pytestmark = pytest.mark.anyio

NOW = datetime(2031, 3, 4, tzinfo=UTC)
RECORD = Record("p1", "me", "{}", NOW, NOW + timedelta(minutes=15), step_count=1)


def test_the_migrations_build_the_tables_that_the_code_uses(tmp_path):
    with Ledger(tmp_path).engine.begin() as db:
        assert compare_metadata(MigrationContext.configure(db), sign_ins.metadata) == []


def test_a_ledger_from_a_newer_version_is_refused_and_left_alone(tmp_path):
    with Ledger(tmp_path).engine.begin() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    before = (tmp_path / "ledger.sqlite3").read_bytes()
    with pytest.raises(Failed, match="newer Calwarden"):
        Ledger(tmp_path)
    assert (tmp_path / "ledger.sqlite3").read_bytes() == before


def test_processes_that_start_together_make_one_ledger(tmp_path):
    script = (
        "import sys, pathlib, alembic.command; from adapters.ledger.store import Ledger;"
        "print(flush=True); sys.stdin.read(); Ledger(pathlib.Path(sys.argv[1]))"
    )
    command = [sys.executable, "-c", script, tmp_path / "state"]
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for process in processes:
        with process.stdout as ready:
            ready.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0, 0, 0]


async def test_of_two_changes_to_one_record_only_the_first_is_stored(tmp_path):
    one, other = Ledger(tmp_path), Ledger(tmp_path)
    await one.add(RECORD)
    assert await one.swap(lifecycle.advance(RECORD, "rejected", NOW))
    assert not await other.swap(lifecycle.advance(RECORD, "approved", NOW))
    assert not await other.add(replace(RECORD, id="p2"), lifecycle.supersede(RECORD, "p2", NOW))
    assert [(record.id, record.state) for record in await other.newest(["me"], 9)] == [("p1", "rejected")]


async def test_a_plans_body_is_frozen_and_belongs_to_one_user(tmp_path):
    ledger = Ledger(tmp_path)
    await ledger.add(RECORD)
    await ledger.swap(replace(RECORD, body="other"))
    assert (await ledger.plan("p1", ["me"])).body == "{}"
    assert await ledger.plan("p1", ["you"]) is None and await ledger.plan("p1", []) is None
