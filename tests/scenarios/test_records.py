"""What is kept: the history, the audit trail and the log."""

import json
import stat

import pytest

from adapters.ledger.tables import plans
from guards.plans.plan import Plan
from tests.support import databases
from tests.support.client import verdict
from tests.support.objects import event
from tests.support.stored import day, timed

pytestmark = pytest.mark.anyio

PRIVATE = {"title": "Biopsy", "location": "Oncology", "description": "Come fasting"}
NEW = PRIVATE | {"start": f"{day(2)}T15:00", "duration_minutes": 30, "attendees": ["dr@clinic.example"]}
WORDS = ("Biopsy", "Oncology", "fasting", "clinic.example", "correct-horse")


@pytest.fixture(autouse=True)
def work(account):
    account.add_calendar("Work")


def private_words_in(text):
    return [word for word in WORDS if word in text]


async def test_the_trail_has_every_call_and_neither_it_nor_the_log_has_private_text(
    account, calwarden, proxy
):
    account.plant("Work", event("Biopsy", "RRULE:Oncology", "no fasting colon", start="Biopsy"))
    async with calwarden.connect(process=True, mode="legacy") as assistant:
        made = await assistant.apply("preview_create", **NEW)
        await assistant.list_events(query="Biopsy", start=str(day(2)))
        await assistant.preview_cancel(event_id="Biopsy", match_date="Oncology", fasting=True)
        await assistant.confirm(plan_id="Biopsy")
        await assistant.call("Biopsy", {})
        proxy.answer(207, "PROPFIND", body=b"<Biopsy Oncology", times=None)
        await assistant.list_events()
    rows = await calwarden.audit()
    assert [(row["tool"], row["status"], row["reason"], row["authorized_by"]) for row in rows] == [
        ("preview_create", "needs_approval", None, None),
        ("approve", "approved", None, "elicitation"),
        ("confirm", "done", None, "elicitation"),
        ("list_events", "ok", None, None),
        ("preview_cancel", "needs_clarification", "not_found,unknown_argument", None),
        ("confirm", "blocked", "unknown_plan", None),
        ("(unknown)", "blocked", "tool_unavailable", None),
        ("list_events", "failed", "unreachable", None),
    ]
    assert [row["plan_id"] for row in rows[:4]] == [made["plan_id"]] * 3 + [None]
    assert rows[0]["arguments"].items() >= {"start": NEW["start"], "duration_minutes": 30}.items()
    assert rows[2]["candidates"] == rows[3]["candidates"] == [made["changes"][0]["after"]["id"]]
    (version,) = {row["policy_version"] for row in rows}
    assert version
    assert private_words_in(json.dumps(rows) + calwarden.log.read_text()) == []


async def test_the_policy_version_changes_with_the_policy_alone(calwarden):
    for settings in ({}, {"timeout_seconds": 9}, {"access": {"read_only": ["Work"]}}):
        calwarden.configure(**settings)
        async with calwarden.connect() as assistant:
            await assistant.list_calendars()
    first, same, other = (entry.policy_version for entry in calwarden.trail())
    assert first == same != other


async def test_changes_are_listed_newest_first_with_what_became_of_them(calwarden):
    async with calwarden.connect() as assistant:
        done = await assistant.apply("preview_create", **NEW)
        await assistant.plan("preview_cancel", match_text="Biopsy")
        calwarden.age(minutes=20)
        await assistant.plan("preview_update", match_text="Biopsy", title="Visit")
        plans = (await assistant.list_changes())["plans"]
        assert (await assistant.list_changes(limit=1))["plans"] == plans[:1]
        (one,) = (await assistant.list_changes(plan_id=done["plan_id"]))["plans"]
    assert [(plan["state"], plan["authorized_by"]) for plan in plans] == [
        ("needs_approval", None),
        ("expired", None),
        ("done", "elicitation"),
    ]
    assert one["changes"] == done["changes"] and "Biopsy" in one["summary"]


async def test_seven_days_after_a_plan_ends_its_text_is_gone_from_the_file(account, calwarden, proxy):
    name = account.put("Work", timed("Biopsy", day(3, "10:00"), 30, uid="one"))
    async with calwarden.connect() as assistant:
        changed = await assistant.plan("preview_cancel", match_text="Biopsy")
        account.put("Work", timed("Oncology", day(3, "10:00"), 30, uid="one"), name)
        await assistant.confirm(plan_id=changed["plan_id"])
        done = await assistant.apply("preview_create", **NEW | {"description": "Come fasting. " * 2000})

    async def repeat_after(**passed):
        calwarden.age(**passed)
        async with calwarden.connect() as assistant:
            assert (await assistant.confirm(plan_id=done["plan_id"]))["status"] == "done"
            assert (await assistant.confirm(plan_id=changed["plan_id"]))["status"] == "changed"
            undone = await assistant.preview_undo(plan_id=done["plan_id"]) if passed.get("hours") else None
        return undone, databases.contents(calwarden.ledger, calwarden.state_dir)

    _, kept = await repeat_after(days=6, minutes=23 * 60)
    assert "Biopsy" in kept and "QkVHSU46VkNBTEVOREFS" in kept  # BEGIN:VCALENDAR, in base64
    undone, kept = await repeat_after(hours=2)
    assert private_words_in(kept) == [] and "QkVHSU46VkNBTEVOREFS" not in kept
    assert undone["status"] == "blocked" and len(proxy.writes) == 1


@databases.sqlite_only
async def test_only_the_user_can_read_the_state_folder(calwarden):
    calwarden.state_dir.mkdir(mode=0o755)
    async with calwarden.connect() as assistant:
        await assistant.apply("preview_create", **NEW)
        modes = {
            path.name: stat.S_IMODE(path.stat().st_mode)
            for path in (calwarden.state_dir, *calwarden.state_dir.rglob("*"))
        }
    assert modes["ledger.sqlite3"] == 0o600
    assert [name for name, mode in modes.items() if mode & 0o077] == []


@databases.sqlite_only
async def test_with_a_damaged_ledger_nothing_runs_and_the_message_names_the_folder(calwarden):
    calwarden.state_dir.mkdir()
    (calwarden.state_dir / "ledger.sqlite3").write_text("not a database, " * 100)
    async with calwarden.connect() as assistant:
        result = await assistant.preview_create(**NEW)
    assert verdict(result) == ("failed", "not_configured") and str(calwarden.state_dir) in result["message"]


async def test_a_stored_plan_whose_event_can_no_longer_be_read_spoils_no_other(account, calwarden):
    account.put("Work", timed("Lunch", day(3, "12:00"), 60, "X-NOTE:FREQ=YEARLY"))
    async with calwarden.connect() as assistant:
        done = await assistant.apply("preview_update", match_text="Lunch", title="Birthday")
        waiting = await assistant.plan("preview_cancel", match_text="Birthday")
        # As if an earlier version, which took Outlook's lunar rule for a mere note, had stored them.
        with calwarden.ledger.database.begin() as db:
            for row in db.execute(plans.select()).all():
                plan = Plan.model_validate_json(row.body)
                before = plan.steps[0].before.replace(b"X-NOTE", b"X-MICROSOFT-RRULE")
                plan = plan.model_copy(
                    update={"steps": (plan.steps[0].model_copy(update={"before": before}),)}
                )
                db.execute(plans.update().where(plans.c.id == row.id).values(body=plan.model_dump_json()))
        listed = (await assistant.list_changes())["plans"]
        assert {plan["summary"] for plan in listed} == {"(details erased)"} and len(listed) == 2
        assert (await assistant.confirm(plan_id=done["plan_id"]))["status"] == "done"
        assert verdict(await assistant.confirm(plan_id=waiting["plan_id"])) == ("blocked", "expired")
