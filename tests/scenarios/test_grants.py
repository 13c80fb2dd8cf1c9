"""Standing approval. The client has no forms, so whatever is written was written by a grant."""

import anyio
import pytest

from tests.support.client import verdict
from tests.support.stored import day, timed

pytestmark = pytest.mark.anyio

NEW = {"title": "Focus", "start": f"{day(2)}T15:00", "duration_minutes": 30, "calendar": "Work"}
GRANT = {"name": "focus", "actions": ["create", "reschedule"], "calendars": ["Work"]}
GUESTS = {"with_attendees": True}


@pytest.fixture(autouse=True)
def calendars(account):
    account.add_calendar("Work")
    account.add_calendar("Home")
    account.add_contact("Kim", "kim@example.org")
    account.put("Work", timed("Reading", day(2, "08:00"), 60))
    guests = (f"ORGANIZER:mailto:{account.email}", "ATTENDEE:mailto:kim@example.org")
    account.put("Work", timed("Review", day(2, "10:00"), 60, *guests))


def at(hour):
    return NEW | {"start": f"{day(2)}T{hour}:00"}


async def confirmed(assistant, tool="preview_create", **arguments):
    plan = await assistant.plan(tool, **arguments)
    return (await assistant.confirm(plan_id=plan["plan_id"]))["status"]


@pytest.mark.parametrize(
    ("tool", "arguments", "widened"),
    [
        ("preview_cancel", {"match_text": "Reading"}, {"actions": ["cancel"]}),
        ("preview_create", NEW | {"calendar": "Home"}, {"calendars": ["home"]}),
        ("preview_create", NEW | {"attendees": ["Kim"]}, GUESTS),
        ("preview_reschedule", {"match_text": "Review", "start": "16:00"}, GUESTS),
        ("preview_update", {"match_text": "Review", "clear": ["attendees"]}, GUESTS),
        ("preview_create", at(10), {"allow_warnings": ["conflict"]}),
        (
            "preview_update",
            {"match_text": "Reading", "move_to_calendar": "Home"},
            {"calendars": ["Work", "Home"]},
        ),
    ],
    ids=["action", "calendar", "new guest", "a meeting", "guests before", "warning", "both ends of a move"],
)
async def test_a_grant_covers_only_what_it_names(account, calwarden, tool, arguments, widened):
    grant, before = GRANT | {"actions": ["create", "reschedule", "update"]}, account.snapshot()
    calwarden.configure(grants=[grant])
    async with calwarden.connect(None) as assistant:
        plan = await assistant.plan(tool, **arguments)
        result = await assistant.confirm(plan_id=plan["plan_id"])
    assert (plan["status"], result["status"], account.snapshot()) == (*["needs_approval"] * 2, before)
    calwarden.configure(grants=[grant | widened])
    async with calwarden.connect(None) as assistant:
        result = await assistant.confirm(plan_id=plan["plan_id"])
    assert (result["status"], result["authorized_by"]) == ("done", "grant:focus")
    assert account.snapshot() != before


async def test_a_grant_is_judged_at_confirm_and_never_kept_as_an_approval(calwarden, proxy):
    calwarden.configure(grants=[GRANT])
    async with calwarden.connect(None) as assistant:
        plan = await assistant.plan("preview_create", **NEW)
        assert (plan["status"], plan["authorized_by"], proxy.writes) == ("ready", "grant:focus", [])
        proxy.answer(401, "PUT")
        assert verdict(await assistant.confirm(plan_id=plan["plan_id"])) == ("failed", "auth_failed")
    for policy in ({}, {"grants": [GRANT], "preferences": {"working_hours": "06:00-07:00"}}):
        calwarden.configure(**policy)
        async with calwarden.connect(None) as assistant:
            assert (await assistant.confirm(plan_id=plan["plan_id"]))["status"] == "needs_approval"


async def test_low_confidence_sends_a_plan_to_a_person_and_high_confidence_permits_nothing(calwarden):
    calwarden.configure(grants=[GRANT])
    async with calwarden.connect(None) as assistant:
        assert await confirmed(assistant, **at(12), confidence=0) == "needs_approval"
        assert await confirmed(assistant, **at(13) | {"calendar": "Home"}, confidence=1) == "needs_approval"
        assert await confirmed(assistant, **at(14), confidence=0.8) == "done"
        unsure = await assistant.plan("preview_create", **at(15), confidence=0.79)
        extension = {"confidence": 1, "extend_plan": unsure["plan_id"]}
        assert await confirmed(assistant, **at(16), **extension) == "needs_approval"


async def test_every_step_must_be_covered_and_each_counts_toward_the_day(calwarden):
    calwarden.configure(grants=[GRANT | {"max_per_day": 3}])
    async with calwarden.connect(None) as assistant:

        async def two_steps(tool, first, second):
            plan = await assistant.plan(tool, **first)
            return await confirmed(assistant, **second, extend_plan=plan["plan_id"])

        assert await two_steps("preview_cancel", {"match_text": "Reading"}, at(12)) == "needs_approval"
        assert await two_steps("preview_create", at(13), at(14)) == "done"
        assert await two_steps("preview_create", at(15), at(16)) == "needs_approval"
        assert [await confirmed(assistant, **at(hour)) for hour in (17, 18)] == ["done", "needs_approval"]
        calwarden.age(days=1)
        assert await confirmed(assistant, **at(18)) == "done"


async def test_the_daily_limit_holds_when_many_plans_are_confirmed_at_once(account, calwarden):
    calwarden.configure(grants=[GRANT | {"max_per_day": 2}])
    statuses = []

    async def confirm(assistant, plan):
        statuses.append((await assistant.confirm(plan_id=plan["plan_id"]))["status"])

    async with calwarden.connect(None) as one, calwarden.connect(None) as other:
        plans = [await one.plan("preview_create", **at(hour)) for hour in range(12, 18)]
        async with anyio.create_task_group() as group:
            for assistant, plan in zip([one, other] * 3, plans, strict=True):
                group.start_soon(confirm, assistant, plan)
    assert sorted(statuses) == ["done"] * 2 + ["needs_approval"] * 4
    assert len(account.objects("Work")) == 4


async def test_no_grant_covers_the_plan_that_follows_a_change(account, calwarden):
    calwarden.configure(grants=[GRANT | {"allow_warnings": ["conflict"]}])
    async with calwarden.connect(None) as assistant:
        plan = await assistant.plan("preview_create", **NEW)
        account.put("Work", timed("Dentist", day(2, "15:00"), 30))
        fresh = await assistant.confirm(plan_id=plan["plan_id"])
        assert fresh["status"] == "changed"
        assert (await assistant.confirm(plan_id=fresh["plan_id"]))["status"] == "needs_approval"


async def test_no_grant_covers_a_change_that_a_person_rejected_that_day(calwarden):
    calwarden.configure(grants=[GRANT])
    async with calwarden.connect(False) as assistant:
        assert await confirmed(assistant, **NEW, confidence=0.5) == "blocked"
    reworded = NEW | {"title": "FOCUS ", "duration_minutes": 31, "confidence": 0.99}
    async with calwarden.connect(None) as assistant:
        assert await confirmed(assistant, **reworded) == "needs_approval"
        assert await confirmed(assistant, **at(17)) == "done"
        calwarden.age(days=1)
        assert await confirmed(assistant, **reworded) == "done"


@pytest.mark.parametrize(("actions", "status"), [(["undo"], "needs_approval"), (["undo", "cancel"], "done")])
async def test_an_undo_needs_a_grant_for_the_writes_inside_it(calwarden, actions, status):
    calwarden.configure(grants=[GRANT | {"actions": ["create", *actions]}])
    async with calwarden.connect(None) as assistant:
        made = await assistant.apply("preview_create", **NEW)
        assert await confirmed(assistant, "preview_undo", plan_id=made["plan_id"]) == status
