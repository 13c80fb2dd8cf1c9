"""Busy-only and hidden calendars, and other people's plans, show nothing of themselves."""

import pytest

from tests.support.client import Installation, questions, verdict
from tests.support.stored import day, timed

pytestmark = pytest.mark.anyio

SECRETS = ("Biopsy", "Oncology", "Quillfeather", "clinic.example", "fasting")
NEW = {"title": "Focus", "start": f"{day(2)}T10:00", "duration_minutes": 30, "calendar": "Work"}
both_bans = pytest.mark.parametrize("ban", ["busy_only", "hidden"])


@pytest.fixture(autouse=True)
def calendars(account):
    account.add_calendar("Work")
    account.add_calendar("Health")


def add_secret(account):
    lines = (
        "LOCATION:Oncology",
        "DESCRIPTION:Come fasting",
        f"ORGANIZER:mailto:{account.email}",
        "ATTENDEE;CN=Dr Quillfeather:mailto:dr@clinic.example",
    )
    account.put("Health", timed("Biopsy", day(2, "10:00"), 60, *lines))


def leaks(assistant, ban):
    heard = " ".join([*assistant.transcript, *assistant.person.shown])
    return [word for word in (*SECRETS, *["Health"] * (ban == "hidden")) if word in heard]


@both_bans
async def test_no_tool_shows_a_concealed_calendar_even_after_a_wider_process_has_read_it(
    account, calwarden, ban
):
    add_secret(account)
    async with calwarden.connect() as wide:
        (secret,) = (await wide.list_events(query="biopsy"))["events"]
        assert (await wide.find_contacts(query="Quill"))["contacts"]
    calwarden.configure(access={ban: ["health"]}, preferences={"calendar": "Health"})
    async with calwarden.connect() as assistant:
        await assistant.list_calendars()
        shown = (await assistant.list_events())["events"]
        assert [event["start"] for event in shown] == [secret["start"]] * (ban == "busy_only")
        for search in ({"query": "biop"}, {"query": "oncol"}, {"person": "Quill"}):
            assert (await assistant.list_events(**search))["events"] == []
        assert (await assistant.find_contacts(query="Quill"))["contacts"] == []
        for tool, arguments in [
            ("get_event", {"event_id": secret["id"]}),
            ("list_events", {"calendar": "nonesuch"}),
            ("preview_cancel", {}),
            ("preview_cancel", {"event_id": secret["id"]}),
            ("preview_cancel", {"match_text": "biop"}),
            ("preview_reschedule", {"match_date": str(day(2)), "start": "15:00"}),
            ("preview_update", {"event_id": secret["id"], "remove_attendees": ["nobody"]}),
            ("preview_respond", {"event_id": secret["id"], "response": "accept"}),
            ("preview_create", NEW | {"attendees": ["Quill"]}),
            ("preview_create", NEW | {"calendar": None}),
            ("find_free_slots", {"start": str(day(2)), "duration_minutes": 30, "attendees": ["Quill"]}),
        ]:
            assert "plan_id" not in await assistant.call(tool, arguments)
        # Guessing the title must not be told apart from guessing wrongly.
        plan = await assistant.plan("preview_create", **NEW | {"title": "biopsy"})
        assert [warning["code"] for warning in plan["warnings"]] == ["conflict"] * (ban == "busy_only")
        await assistant.confirm(plan_id=plan["plan_id"])
    assert leaks(assistant, ban) == []


@both_bans
async def test_the_plans_of_a_wider_process_show_nothing_of_a_concealed_calendar(
    account, calwarden, proxy, ban
):
    async with calwarden.connect() as wide:
        outdated = await wide.plan("preview_create", **NEW)
        add_secret(account)
        warned = await wide.confirm(plan_id=outdated["plan_id"])
        assert "Biopsy" in warned["differences"][0]["found"]
        written = await wide.apply("preview_update", match_text="Biopsy", reminder_minutes=[5])
        waiting = await wide.plan("preview_cancel", match_text="Biopsy")
    calwarden.configure(access={ban: ["Health"]})
    async with calwarden.connect() as assistant:
        listed = {plan["plan_id"] for plan in (await assistant.list_changes())["plans"]}
        assert listed == {outdated["plan_id"], warned["plan_id"]}
        for plan in (written, waiting):
            for tool in ("confirm", "list_changes", "preview_undo"):
                result = await assistant.call(tool, {"plan_id": plan["plan_id"]})
                assert verdict(result) == ("blocked", "unknown_plan")
        await assistant.preview_undo()
        await assistant.preview_create(**NEW, extend_plan=waiting["plan_id"])
        assert (await assistant.confirm(plan_id=outdated["plan_id"]))["status"] == "changed"
        await assistant.list_changes(plan_id=warned["plan_id"])
        assert (await assistant.confirm(plan_id=warned["plan_id"]))["status"] in ("done", "changed")
        proxy.down()
        await assistant.list_changes()
        await assistant.confirm(plan_id=written["plan_id"])
    assert leaks(assistant, ban) == []
    assert account.objects("Health")


@both_bans
async def test_a_wider_process_warns_a_narrower_one_only_of_what_it_could_see(account, calwarden, ban):
    add_secret(account)
    async with calwarden.connect() as wide:
        plan = await wide.plan("preview_create", **NEW | {"title": "biopsy"}, acknowledge=["duplicate"])
    calwarden.configure(access={ban: ["Health"]})
    async with calwarden.connect(None) as assistant:
        waiting = await assistant.confirm(plan_id=plan["plan_id"])
    assert [warning["code"] for warning in plan["warnings"]] == ["conflict", "duplicate"]
    assert [warning["code"] for warning in waiting["warnings"]] == ["conflict"] * (ban == "busy_only")


async def test_a_renamed_calendar_does_not_slip_out_from_under_its_ban(account, calwarden):
    add_secret(account)
    calwarden.configure(access={"hidden": ["Its old name"]})
    async with calwarden.connect() as assistant:
        result = await assistant.list_events()
    assert verdict(result) == ("failed", "not_configured") and "access.hidden" in result["message"]


async def test_a_shared_event_that_is_made_private_after_the_preview_keeps_its_new_text(account, calwarden):
    account.add_shared_calendar("Team", writable=True)
    name = account.put("Team", timed("Slot", day(2, "10:00"), 60, uid="slot"))
    async with calwarden.connect() as assistant:
        slot = await assistant.id_of("Slot")
        plan = await assistant.plan("preview_reschedule", event_id=slot, start="15:00")
        account.put("Team", timed("Biopsy", day(2, "10:00"), 60, "CLASS:PRIVATE", uid="slot"), name)
        assert (await assistant.confirm(plan_id=plan["plan_id"]))["status"] == "changed"
    assert leaks(assistant, "busy_only") == []


async def test_another_user_of_the_same_folder_reaches_nothing_of_the_first(account, radicale, calwarden):
    add_secret(account)
    async with calwarden.connect() as assistant:
        plan = await assistant.plan("preview_cancel", match_text="Biopsy")
    neighbour = radicale.new_account()
    neighbour.add_calendar("Work")
    async with Installation(calwarden.folder, neighbour).connect() as other:
        assert (await other.list_changes())["plans"] == []
        assert (await other.list_events())["events"] == []
        assert (await other.find_contacts(query="Quill"))["contacts"] == []
        assert questions(await other.get_event(event_id=plan["changes"][0]["before"]["id"]))
        assert verdict(await other.confirm(plan_id=plan["plan_id"])) == ("blocked", "unknown_plan")
    guessing = Installation(calwarden.folder, account)
    guessing.env["CALDAV_PASSWORD"] = "wrong"
    async with guessing.connect() as impostor:
        assert verdict(await impostor.list_changes()) == ("failed", "auth_failed")
        assert verdict(await impostor.confirm(plan_id=plan["plan_id"])) == ("failed", "auth_failed")
    assert leaks(other, "hidden") == leaks(impostor, "hidden") == []
    async with calwarden.connect() as assistant:
        assert (await assistant.confirm(plan_id=plan["plan_id"]))["status"] == "done"
