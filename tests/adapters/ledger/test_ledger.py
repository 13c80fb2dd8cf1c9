"""The ledger's format, and what it promises to processes that share it."""

import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event

from adapters.ledger import credential_tables
from adapters.ledger.store import Ledger, Quota
from adapters.tasks import side_by_side
from guards.model.results import Failed
from guards.plans import lifecycle
from guards.plans.lifecycle import Claim, PlanRecord
from tests.support import databases

pytestmark = pytest.mark.anyio

NOW = datetime(2031, 3, 4, tzinfo=UTC)
RECORD = PlanRecord("p1", "me", "{}", NOW, NOW + timedelta(minutes=15), step_count=1)


@pytest.fixture
def opened(tmp_path):
    """Gives the same ledger each time, as another process would open it."""
    return partial(Ledger, tmp_path / "state", databases.new_address())


def before_the_first_migration(ledger):
    with ledger.database.begin() as db:
        credential_tables.metadata.drop_all(db)
        db.exec_driver_sql("DELETE FROM alembic_version")


@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_new_ledger_and_a_migrated_one_have_the_tables_that_the_code_uses(opened, is_migrated):
    if is_migrated:
        before_the_first_migration(opened())
    with opened().database.begin() as db:
        assert compare_metadata(MigrationContext.configure(db), credential_tables.metadata) == []


async def test_a_ledger_from_a_newer_version_is_refused_and_left_alone(opened, tmp_path):
    newer = opened()
    with newer.database.begin() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    before = databases.contents(newer, tmp_path / "state")
    with pytest.raises(Failed, match="newer Calwarden"):
        await opened().add(RECORD)
    assert databases.contents(newer, tmp_path / "state") == before


@pytest.mark.parametrize("is_new", [False, True])
def test_processes_that_start_together_migrate_once(opened, is_new):
    if not is_new:
        before_the_first_migration(opened())
    script = """
import logging, sys, pathlib, alembic.command, psycopg
from adapters.ledger.store import Ledger
logging.basicConfig(stream=sys.stdout, level="INFO")
print(flush=True)
sys.stdin.read()
list(Ledger(pathlib.Path(sys.argv[1]), *sys.argv[2:]).trail())
"""
    command = [sys.executable, "-c", script, *filter(None, opened.args)]
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    logged = b""
    for process in processes:
        with process:
            logged += process.stdout.read()
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert logged.count(b"Running upgrade  -> 0001") == (0 if is_new and not opened.args[1] else 1)


async def test_of_two_changes_to_one_record_only_the_first_is_stored(opened):
    one, other = opened(), opened()
    await one.add(RECORD)
    assert await one.swap(lifecycle.advance(RECORD, "rejected", NOW))
    assert not await other.swap(lifecycle.advance(RECORD, "approved", NOW))
    assert not await other.add(replace(RECORD, id="p2"), lifecycle.supersede(RECORD, "p2", NOW))
    assert [(record.id, record.state) for record in await other.newest(["me"], 9)] == [("p1", "rejected")]


async def test_plans_that_begin_together_never_pass_a_quota(opened):
    ledgers = opened(), opened()
    records = [replace(RECORD, id=f"p{n}") for n in range(16)]
    for ledger in ledgers:  # so that each has its connections ready
        await side_by_side(lambda _, ledger=ledger: ledger.user_of("nobody"), records)
    await side_by_side(ledgers[0].add, records)

    async def begin(n):
        begun = lifecycle.begin(records[n], "grant:focus", Claim(until=NOW), NOW)
        return await ledgers[n % 2].swap(begun, Quota(["me"], NOW, steps=3))

    assert sum(isinstance(stored, PlanRecord) for _, stored in await side_by_side(begin, range(16))) == 3


async def test_a_login_may_be_remembered_by_many_at_once(opened):
    ledgers = opened(), opened()
    for user in ("me", "renamed"):
        done = await side_by_side(lambda n, user=user: ledgers[n % 2].remember_login("one", user), range(16))
        assert [failure for _, failure in done if failure] == []
        assert await ledgers[0].user_of("one") == user


async def test_a_plans_body_is_frozen_and_belongs_to_one_user(opened):
    ledger = opened()
    await ledger.add(replace(RECORD, body='"周会"'))
    await ledger.swap(replace(RECORD, body="other"))
    assert (await ledger.plan("p1", ["me"])).body == '"周会"'
    assert await ledger.plan("p1", ["you"]) is None and await ledger.plan("p1", []) is None
    assert await ledger.plan("p1\0", ["me"]) is None


@databases.sqlite_only
async def test_a_claim_is_flushed_past_the_drives_cache_and_an_ordinary_change_is_not(opened):
    ledger, flushed = opened(), []
    await ledger.add(RECORD)
    with ledger.database.begin() as db:
        engine = db.engine
    event.listen(engine, "commit", lambda db: flushed.append(db.exec_driver_sql("PRAGMA fullfsync").scalar()))

    claimed = await ledger.swap(lifecycle.begin(RECORD, "cli", Claim(until=NOW), NOW))
    await ledger.swap(lifecycle.release(claimed, NOW))

    assert flushed == [1, 0]


async def test_a_backlog_is_erased_whole_though_in_short_transactions(opened, monkeypatch):
    monkeypatch.setattr("adapters.ledger.store._AT_ONCE", 2)
    ledger = opened()
    for number in range(5):
        await ledger.add(replace(RECORD, id=f"p{number}"))
    await ledger.add(replace(RECORD, id="later", user="you", expires_at=NOW + timedelta(days=2)))

    await ledger.erase(NOW + timedelta(days=1))

    assert [record.body for record in await ledger.newest(["me"], 9)] == [None] * 5
    assert (await ledger.plan("later", None)).body == "{}"
