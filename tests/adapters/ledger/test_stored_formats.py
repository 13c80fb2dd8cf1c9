"""A ledger that a release wrote opens whole. Each format has dumps in formats/, which are never edited."""

import json
import sqlite3
from base64 import urlsafe_b64decode
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import alembic.command
import alembic.config
import icalendar
import pytest
from sqlalchemy import MetaData, create_engine

from adapters.ledger import postgres
from adapters.ledger.known_calendars import KnownCalendars
from adapters.ledger.saved_grants import SavedGrants
from adapters.ledger.store import Ledger
from adapters.ledger.tables import HEAD
from guards.checks import grants
from guards.model.policy import Action, Limit
from guards.plans.lifecycle import State
from guards.plans.plan import Create, Plan, Reschedule, Update
from guards.query.access_limits import name_digest
from guards.render import as_text
from server.config.settings import DATABASE_VARIABLE, OperatorSettings
from server.hosted.core.deployment import Deployment
from server.hosted.core.user_settings import UserSettings
from tests.support import databases
from tests.support.hosted import KEY

pytestmark = pytest.mark.anyio

FORMATS = Path(__file__).with_name("formats")
DUMPS = sorted(FORMATS.glob("*.sql"))
EVERY_KIND = FORMATS / "0002-every-kind.sql"
# What that ledger's sign-ins were made with.
SERVER, TOKEN = "http://127.0.0.1:33599/", "cw_eO-ArAVxbSc_tjQ2a2sryThT52HSI0kNOp0Hat_MORw"
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)  # before any grant in a dump expired
SUMMARIES = [
    "Create “产品评审”: Wed 5 Mar 2031, 15:00–15:45",
    "Reschedule “Standup”: Tue 18 Mar 2031, 17:00–18:00 → Tue 18 Mar 2031, 18:00–19:00",
]


@pytest.fixture
def restored(tmp_path):
    """Makes a ledger of a dump, and gives what a query finds in it before Calwarden has opened it."""

    def restored(dump, query, folder=tmp_path):
        folder.mkdir(exist_ok=True)
        with closing(sqlite3.connect(folder / "ledger.sqlite3")) as db:
            db.executescript(dump.read_text("utf-8"))
            return db.execute(query).fetchall()

    return restored


def kept(stored, read):
    """Whether each stored value is in what was read. Sets are stored in any order."""
    if isinstance(stored, dict):
        return all(name in read and kept(value, read[name]) for name, value in stored.items())
    if isinstance(stored, list) and all(isinstance(each, str) for each in stored):
        return sorted(stored) == sorted(read)
    if isinstance(stored, list):
        return len(stored) == len(read) and all(map(kept, stored, read))
    return stored == read


def without_padding(plan):
    """Releases stored an intent with the other kinds' fields too. Those go, where they say nothing."""
    for intent in plan["intents"]:
        if intent["kind"] in ("cancel", "respond"):
            intent.pop("spare_uid", None)  # neither splits a series
            assert all(value in (None, []) for value in intent.pop("edit", {}).values())
        for name, kind in (("keeps_length", "reschedule"), ("move_to", "update"), ("response", "respond")):
            assert intent["kind"] == kind or not intent.pop(name, None)
    return plan


def never_filled(models):
    """The fields that are empty in all of them."""
    return set.intersection(*({name for name, value in vars(each).items() if not value} for each in models))


def test_the_present_format_has_a_dump_whose_plans_have_exactly_the_fields_stored_now(restored):
    stored = restored(FORMATS / f"{HEAD}.sql", "SELECT body FROM plans WHERE body IS NOT NULL")
    assert stored
    for (body,) in stored:
        then, now = json.loads(body), Plan.model_validate_json(body).model_dump(mode="json")
        assert kept(then, now) and kept(now, then)


each_dump = pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.stem)


@each_dump
async def test_plans_and_approvals_are_all_still_there_and_can_be_shown(dump, restored, tmp_path):
    stored = restored(dump, "SELECT id, state, authorized_by, body, progress FROM plans")
    ledger = Ledger(tmp_path)
    for plan_id, state, authorized_by, body, progress in stored:
        record = await ledger.plan(plan_id, None)

        assert (record.state, record.authorized_by) == (state, authorized_by)
        assert record.is_approved == bool(json.loads(progress).get("approved_digest"))
        is_journalled = record.is_long and state == "unknown"
        assert is_journalled or kept(json.loads(progress), record.progress.model_dump(mode="json"))
        if body:
            plan = without_padding(json.loads(body))
            for index, step in json.loads(progress).get("rebuilt", {}).items():
                plan["steps"][int(index)] = step
            assert record.body == body and kept(plan, record.plan.model_dump(mode="json"))
            assert as_text.text(record.plan)


@each_dump
def test_the_audit_trail_is_all_still_there(dump, restored, tmp_path):
    calls = restored(dump, "SELECT tool, status, plan_id, arguments FROM audit ORDER BY id")

    assert [(e.tool, e.status, e.plan_id, json.dumps(e.arguments)) for e in Ledger(tmp_path).trail()] == calls


@databases.postgres_only
@each_dump
async def test_postgresql_upgrades_the_same_rows_to_the_same_ledger(dump, restored, tmp_path):
    ((revision,),) = restored(dump, "SELECT version_num FROM alembic_version")
    address, stored = databases.new_address(), MetaData()
    source, target = create_engine(f"sqlite:///{tmp_path}/ledger.sqlite3"), postgres.engine_for(address, 1)
    with source.connect() as old, target.connect() as new:
        settings = alembic.config.Config(attributes={"connection": new})
        settings.set_main_option("script_location", "adapters.ledger:migrations")
        alembic.command.upgrade(settings, revision)
        stored.reflect(old, only=lambda name, _: name != "alembic_version")
        for table in stored.sorted_tables:
            for row in old.execute(table.select()):
                new.execute(table.insert().values(row._asdict()))
        new.commit()
    source.dispose()
    target.dispose()

    async def read(ledger):
        saved = await SavedGrants(ledger.database).of(None, LONG_AGO)
        return {each.id: each for each in await ledger.newest(None, 99)}, list(ledger.trail()), saved

    assert await read(Ledger(tmp_path, address)) == await read(Ledger(tmp_path))


async def test_a_saved_grant_still_covers_the_plan_that_it_allowed(restored, tmp_path):
    ((plan_id,),) = restored(FORMATS / "0005.sql", "SELECT id FROM plans WHERE authorized_by LIKE 'grant:%'")
    ledger = Ledger(tmp_path)
    (grant,), record = await SavedGrants(ledger.database).of(None, LONG_AGO), await ledger.plan(plan_id, None)

    assert (grant.actions, grant.calendar_name, grant.max_per_day) == (("create",), "工作", 20)
    assert grants.basis(grant) == record.authorized_by and grants.saved_covers(grant, record.plan)


async def test_the_calendars_that_limits_have_named_are_still_there(restored, tmp_path):
    ((user,),) = restored(FORMATS / "0003.sql", "SELECT user FROM known_calendars")
    known = (await KnownCalendars(Ledger(tmp_path).database).recall([user]))[user]

    assert known.names == set(map(name_digest, ("Work", "Family", "日记")))
    for limit in (Limit("read_only", "Family"), Limit("hidden", "Diary", "settings")):
        assert [url.startswith(user) for url in known.urls(limit)] == [True]


async def test_a_long_plan_has_the_steps_of_its_journal(restored, tmp_path):
    ((plan_id,),) = restored(FORMATS / "0004.sql", "SELECT DISTINCT plan_id FROM journal")
    record = await Ledger(tmp_path).plan(plan_id, None)

    assert record.step_states[:4] == ["done", "done", "unknown", "not_started"]
    assert record.progress.claim.answer == "throttled"


async def test_the_versions_of_a_large_series_are_whole_again(restored, tmp_path):
    ((plan_id, body),) = restored(FORMATS / "0005-spliced.sql", "SELECT id, body FROM plans")
    (step,), (stored,) = (await Ledger(tmp_path).plan(plan_id, None)).plan.steps, json.loads(body)["steps"]
    befores, afters = ([getattr(each, side) for each in step.revisions] for side in ("before", "after"))

    assert [urlsafe_b64decode(each["before"])[:6] for each in stored["revisions"][1:]] == [b"splice"] * 2
    assert [*befores, step.after] == [step.before, *afters]
    assert [each.count("LOCATION:会议室 B".encode()) for each in afters] == [1, 2, 3]
    assert [len(icalendar.Calendar.from_ical(each).events) for each in afters] == [3, 4, 5]


async def test_a_stored_plan_says_what_it_said(restored, tmp_path):
    first = restored(FORMATS / "0002.sql", "SELECT id FROM plans ORDER BY created_at LIMIT 2")
    for (plan_id,), summary in zip(first, SUMMARIES, strict=True):
        assert as_text.summary((await Ledger(tmp_path).plan(plan_id, None)).plan).startswith(summary)


async def test_the_dumps_have_every_state_intent_step_and_kind_of_progress(restored, tmp_path):
    records = []
    for dump in DUMPS:
        restored(dump, "SELECT 1", tmp_path / dump.stem)
        records += await Ledger(tmp_path / dump.stem).newest(None, 99)
    plans = [record.plan for record in records if record.plan]
    intents = [intent for plan in plans for intent in plan.intents]
    steps = [step for plan in plans for step in plan.steps]
    progress = [record.progress for record in records]

    assert {record.state for record in records} == set(get_args(State)) and len(plans) < len(records)
    assert {each.kind for each in intents} == set(get_args(Action))
    assert {step.method for step in steps} == {"create", "replace", "delete", "move"}
    assert never_filled(progress) == never_filled(o for each in progress for o in each.outcomes) == set()
    assert never_filled(steps) == set()
    edits = (each.edit for each in intents if isinstance(each, Create | Reschedule | Update))
    assert never_filled(edits) == set()
    assert any(each.claim and each.claim.repeated for each in progress)


async def test_a_token_its_password_and_its_owners_settings_are_still_there(restored, tmp_path, monkeypatch):
    ((choices,),) = restored(EVERY_KIND, "SELECT choices FROM people")
    monkeypatch.setenv("CALWARDEN_SECRET_KEY", KEY)
    monkeypatch.delenv(DATABASE_VARIABLE, raising=False)
    grants = [{"name": "offered", "actions": ["cancel"]}]
    hosted = Deployment(OperatorSettings(accounts=[{"url": SERVER}], grants=grants), tmp_path)

    async with (
        hosted.user_pool.running(),
        hosted.authenticate("access", TOKEN) as user,
    ):  # which sends no request
        settings = user.service.settings

    assert set(json.loads(choices)) == set(UserSettings.model_fields)
    assert kept(json.loads(choices), user.own_settings.model_dump(mode="json"))
    assert (settings.accounts[0].password, user.credential.approves) == ("correct-horse", True)
    assert settings.tools == ("list_events", "preview_create", "confirm")
    assert [grant.name for grant in settings.grants] == ["offered", "专注"]
