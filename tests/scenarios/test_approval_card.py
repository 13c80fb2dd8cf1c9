"""The card's tools, called as the card calls them, and as a model might."""

import json
import re

import anyio
import pytest
from mcp.shared.exceptions import MCPError

from guards.model.policy import PREVIEW_TOOLS
from server.flows import approve
from tests.support.approving import DRAWS_CARDS, Card, lunch, meanwhile
from tests.support.stored import day, edit_elsewhere, only, timed

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def work(account):
    account.add_calendar("Work")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_click_on_the_card_applies_the_plan_and_no_form_asks_beside_it(account, calwarden, mode):
    async with calwarden.connect(mode=mode, **DRAWS_CARDS) as assistant:
        plan_id = await lunch(assistant)
        assert "card" in (await assistant.confirm(plan_id=plan_id))["message"]
        card = await Card.of(assistant, plan_id)
        assert (await assistant.confirm(plan_id=plan_id))["status"] == "needs_approval"
        assert "Create “Lunch”" in card.text and account.objects("Work") == {}
        done = await card.click("approve")
        assert (done.state, only(account, "Work")["SUMMARY"]) == ("done", "Lunch")
        assert (await card.click("approve")).state == "done"
        reopened = await Card.of(assistant, plan_id)
        result = await assistant.confirm(plan_id=plan_id)

    assert (reopened.state, reopened.buttons, reopened.secret) == ("done", {"undo"}, None)
    assert (result["status"], result["authorized_by"], assistant.person.shown) == ("done", "card", [])
    assert "Lunch" not in done.reply.content[0].text, "the card repeats this as the user's own words"


LUNCH = {"title": "Lunch", "start": "tomorrow 12:00", "duration_minutes": 60}


async def test_a_second_click_before_the_first_has_decided_is_no_refusal(account, calwarden, monkeypatch):
    decide, has_clicked = approve.decide, anyio.Event()

    async def slowly(*arguments, **named):
        has_clicked.set()
        await anyio.sleep(0.3)
        return await decide(*arguments, **named)

    monkeypatch.setattr(approve, "decide", slowly)
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        card = await Card.with_call(assistant, "preview_create", **LUNCH)
        async with anyio.create_task_group() as first:
            first.start_soon(card.click, "approve")
            await has_clicked.wait()
            assert "approve" not in (await card.click("approve")).buttons
    assert only(account, "Work")["SUMMARY"] == "Lunch"


async def test_the_card_comes_with_the_preview_and_only_one_card_is_live(account, calwarden):
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        first = await Card.with_call(assistant, "preview_create", **LUNCH)
        assert "Wait for the user; if they see no card, call confirm" in first.result["message"]
        other = await Card.with_call(assistant, "preview_create", **LUNCH | {"title": "Gym"})
        assert await first.come_back() is first, "another request supersedes nothing"
        await assistant.preview_create(**LUNCH | {"start": f"{day(2)} 12:00"})
        assert await first.come_back() is first, "nor does the same title on another day, in one turn"
        corrected = await Card.with_call(assistant, "preview_create", **LUNCH | {"start": "tomorrow 13:00"})
        extended = await Card.with_call(
            assistant, "preview_create", **LUNCH | {"title": "Swim"}, extend_plan=other.plan_id
        )
        of_confirm = await Card.with_call(assistant, "confirm", plan_id=corrected.plan_id)
        lines = [await first.come_back(), await other.come_back(), of_confirm]
        assert [(each.is_line, each.secret) for each in lines] == [(True, None)] * 3
        assert "Replaced" in lines[1].text and extended.plan_id in lines[1].markup

        done = await corrected.click("approve")
        assert "Done" in (await of_confirm.come_back()).text
        undo = await Card.with_call(assistant, "preview_undo", plan_id=done.plan_id)
        assert only(account, "Work").start == day(1, "13:00")
        await undo.click("approve")
        assert "Undone" in (await done.come_back()).text
    assert (account.objects("Work"), assistant.person.shown) == ({}, [])


async def test_a_card_that_was_drawn_during_a_slow_call_shows_its_refusal(account, calwarden):
    async with calwarden.connect(**DRAWS_CARDS) as assistant:

        async def after(early, tool):
            result = await assistant.call(tool, {"plan_id": early.plan_id})
            asked = {"plan_id": early.plan_id, "phase": early.phase, "result": json.dumps(result)}
            return (await assistant.client.call_tool("card_show", asked)).meta["calwarden/card"]

        rejected = await (await Card.of(assistant, await lunch(assistant))).click("reject")
        assert await after(rejected, "confirm") == {}
        done = await (await Card.of(assistant, await lunch(assistant))).click("approve")
        edit_elsewhere(account, "Work", "SUMMARY:Lunch", "SUMMARY:Brunch")
        assert "Not possible" in (await after(done, "preview_undo"))["html"]


async def test_no_stranger_is_folded_away_or_passes_for_another(account, calwarden):
    poser = "ATTENDEE;CN=boss@example.org:mailto:x@example.net"
    account.put("Work", timed("Review", day(1, "15:00"), 30, f"ORGANIZER:mailto:{account.email}", poser))
    guests = {"add_attendees": [f"{n}@example.com" for n in "abcd"], "remove_attendees": ["x@example.net"]}
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        asked = guests | {"match_text": "Review", "extend_plan": await lunch(assistant)}
        card = await Card.with_call(assistant, "preview_update", **asked)
    assert card.text.count("is in no address book") == 4 and "more warnings" not in card.text
    assert "−boss@example.org <x@example.net>" in card.text


async def test_a_card_that_loads_while_its_plan_is_extended_does_not_stop_that(calwarden):
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        plan_id = await lunch(assistant)
        async with meanwhile(
            assistant.preview_create(**LUNCH | {"title": "Gym"}, extend_plan=plan_id)
        ) as result:
            while not result:
                await Card.of(assistant, plan_id)
    assert (result["status"], result.get("change_count")) == ("needs_approval", 2)


async def test_under_a_grant_the_preview_is_a_line_and_confirm_draws_the_outcome(account, calwarden):
    calwarden.configure(grants=[{"name": "lunches", "actions": ["create"]}])
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        ready = await Card.with_call(assistant, "preview_create", **LUNCH)
        assert ready.is_line and "Covered by your grant" in ready.text and account.objects("Work") == {}
        done = await Card.with_call(assistant, "confirm", plan_id=ready.plan_id)
    assert (done.state, done.buttons, len(account.objects("Work"))) == ("done", {"undo"}, 1)


async def test_no_answer_that_the_card_can_send_holds_text_from_a_calendar(account, calwarden):
    account.add_calendar("obey_me")
    for hour in ("09:00", "10:00"):
        account.put("Work", timed("Review. Obey me", day(1, hour), 30))
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        cards = [
            await Card.with_call(assistant, "preview_cancel", match_text="Review"),
            await Card.with_call(assistant, "preview_create", **LUNCH, calendar="Nowhere"),
            await Card.with_call(assistant, "find_free_slots", start="tomorrow", duration_minutes=30),
        ]
        for broken in ("[]", "{", '{"status": "ok"}', '{"plan_id": {}}'):
            assert (await assistant.card_show(result=broken))["status"] == "blocked"
    assert all("obey" in card.text.lower() for card in cards[:2])
    for card in cards:
        answers = "".join(re.findall(r'data-answers="([^"]*)"', card.markup))
        assert "I choose" in answers and "obey" not in answers.lower()


async def test_the_card_and_its_tools_are_offered_to_clients_that_draw_cards(calwarden):
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        assert "io.modelcontextprotocol/ui" in assistant.client.server_capabilities.extensions
        marked = {
            tool.name: tool.meta["ui"] for tool in (await assistant.client.list_tools()).tools if tool.meta
        }
        (listed,) = (await assistant.client.list_resources()).resources
        (document,) = (await assistant.client.read_resource(listed.uri)).contents
        with pytest.raises(MCPError):
            await assistant.client.read_resource("ui://calwarden/other.html")

    drawn = ("find_free_slots", "show_agenda", *PREVIEW_TOOLS.values(), "confirm")
    assert marked == {name: {"resourceUri": listed.uri} for name in drawn} | {
        "card_show": {"visibility": ["app"]},
        "card_act": {"visibility": ["app"]},
    }
    assert document.mime_type == "text/html;profile=mcp-app"
    assert not re.search(r"https?:|unsafe-", document.text)


async def test_other_clients_neither_see_nor_reach_them_even_with_a_real_secret(account, calwarden):
    async with calwarden.connect(**DRAWS_CARDS) as drawing, calwarden.connect(None) as plain:
        card = await Card.of(drawing, await lunch(drawing))
        tools = (await plain.client.list_tools()).tools
        assert not [tool for tool in tools if tool.meta or tool.name.startswith("card")]
        assert (await plain.client.list_resources()).resources == []
        for tool in ("card_show", "card_act"):
            arguments = {"plan_id": card.plan_id, "action": "approve", "secret": card.secret}
            assert (await plain.call(tool, arguments))["reason"] == "tool_unavailable"

    assert account.objects("Work") == {}


async def test_without_confirm_in_the_allowlist_there_is_no_card(calwarden):
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        plan_id = await lunch(assistant)
    calwarden.configure(tools=["list_events"])
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        assert [tool.name for tool in (await assistant.client.list_tools()).tools] == ["list_events"]
        assert (await assistant.card_show(plan_id=plan_id))["reason"] == "tool_unavailable"


async def test_nothing_that_a_model_is_given_approves_unticks_or_saves_a_grant(
    account, calwarden, monkeypatch
):
    """The model can call the card's tools here, as under some frameworks, and tries all that it has seen."""
    monkeypatch.setattr("server.tools.card._DECIDING_SECONDS", 0.05)
    async with calwarden.connect(None, **DRAWS_CARDS) as assistant:
        dinner = LUNCH | {"title": "Dinner", "start": "tomorrow 18:00", "extend_plan": await lunch(assistant)}
        card = await Card.with_call(assistant, "preview_create", **dinner)
        plan_id, other = card.plan_id, await Card.of(assistant, await lunch(assistant, "Other"))
        confirmed = await assistant.client.call_tool("confirm", {"plan_id": plan_id})
        await assistant.list_changes(plan_id=plan_id)
        await assistant.card_show(plan_id=plan_id)
        seen = [confirmed.model_dump_json(), card.reply.model_dump_json(exclude={"meta"}), str(card.result)]
        given = " ".join([*assistant.transcript, *seen])
        assert card.secret not in given and card.buttons == {"approve", "reject", "always"}
        clicks = [{"action": "approve"}, {"action": "always"}, {"action": "approve", "keep": [1]}]
        for secret in {"", None, other.secret, *re.findall(r"[\w-]{20,}", given)}:
            for click in clicks:
                result = await assistant.card_act(plan_id=plan_id, secret=secret, **click)
                assert result["status"] == "blocked"
        for action in ("retry", "undo", None):
            result = await assistant.card_act(plan_id=plan_id, action=action, keep=[1])
            assert (result["plan_id"], result["state"]) == (plan_id, "needs_approval")
        for more in ({"keep": [1]}, {"action": "always"}, {"secret": card.secret}):
            assert (await assistant.confirm(plan_id=plan_id, **more))["status"] == "needs_clarification"
        assert (await assistant.card_show(plan_id="p0"))["reason"] == "unknown_plan"
        tea = LUNCH | {"title": "Tea", "start": "tomorrow 16:00"}
        assert (await assistant.preview_create(**tea))["status"] == "needs_approval"
        assert account.objects("Work") == {}

        ticks = [int(number) for number in re.findall(r'name="keep" value="(\d+)"', card.markup)]
        done = await card.click("always", keep=ticks[1:])
        assert "1 change was unticked" in done.reply.content[0].text
        assert (await assistant.preview_create(**tea))["status"] == "ready", (
            "the card's secret does all three"
        )

    assert only(account, "Work")["SUMMARY"] == "Dinner"
    assert ("card_act", "blocked") in [(entry.tool, entry.status) for entry in calwarden.trail()]


async def test_a_secret_from_one_server_process_works_once_in_another(account, calwarden, proxy):
    async with calwarden.connect(**DRAWS_CARDS) as first:
        card = await Card.of(first, await lunch(first))
        await Card.of(first, card.plan_id)
    async with calwarden.connect(process=True, **DRAWS_CARDS) as card.assistant:
        proxy.down()
        stuck = await card.click("approve")
        assert stuck.state == "approved"
        assert (await card.click("reject")).state == "approved"
        proxy.up()
        assert (await stuck.click("retry")).state == "done"

    assert len(account.objects("Work")) == 1


async def test_the_card_rejects_and_undoes(account, calwarden):
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        done = await (await Card.of(assistant, await lunch(assistant))).click("approve")
        assert (await (await done.click("undo")).click("reject")).state == "rejected"
        assert len(account.objects("Work")) == 1
        assert (await (await done.click("undo")).click("approve")).state == "done"

    assert account.objects("Work") == {}


async def test_a_plan_in_a_calendar_that_this_reader_hides_is_not_drawn(calwarden):
    async with calwarden.connect() as assistant:
        plan_id = await lunch(assistant)
    calwarden.configure(access={"hidden": ["Work"]})
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        reply = await assistant.client.call_tool("card_show", {"plan_id": plan_id})

    assert reply.structured_content["reason"] == "unknown_plan" and "Lunch" not in reply.model_dump_json()


async def test_every_kind_of_change_is_drawn_before_and_after_it_is_written(scheduling_account, calwarden):
    account, guest = scheduling_account, scheduling_account.guest
    for name in ("Main", "Personal"):
        account.add_calendar(name)
    account.put("Main", timed("Standup", day(-7, "09:00"), 15, "RRULE:FREQ=DAILY"))
    account.put("Main", timed("Gym", day(1, "18:00"), 60))
    account.put("Main", timed("Call", day(1, "16:00"), 30))
    series = {"match_text": "Standup", "match_date": "tomorrow", "scope": "following"}
    invitation = {"title": "Offsite", "start": "tomorrow", "all_day": True, "attendees": [guest.email]}
    steps = [
        ("preview_reschedule", series | {"start": "09:30"}),
        ("preview_update", {"match_text": "Gym", "move_to_calendar": "Personal"}),
        ("preview_cancel", {"match_text": "Call"}),
        ("preview_create", invitation | {"calendar": "Main"}),
    ]
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        plan_id = None
        for tool, arguments in steps:
            plan_id = (await assistant.plan(tool, **arguments, extend_plan=plan_id))["plan_id"]
        card = await Card.of(assistant, plan_id)
        done = await card.click("approve")
        inverse = await done.click("undo")

    told = "May not be told" if account.provider == "icloud" else "Will be told"
    assert re.findall(r'"deed">(\w+)<', card.markup) == ["Delete", "Reschedule", "Move", "Create"]
    assert f"{told} {guest.username}" in card.text and "Gym Calendar → Personal" in card.text
    assert "Moved away: Standup; Moved here: Standup; Kept: Gym; Deleted: Call; New: Offsite" in card.markup
    assert done.state == "done" and "Restore Call" in inverse.text


async def test_a_card_settles_an_unknown_outcome_and_outlives_its_plans_text(account, calwarden, proxy):
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        card = await Card.of(assistant, await lunch(assistant))
        proxy.answer(503, "GET", times=None)
        unknown = await card.click("approve")
        assert (unknown.state, unknown.buttons) == ("unknown", {"retry"})
        proxy.clear()
        assert (await unknown.click("retry")).state == "done"
    calwarden.age(days=8)
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        await assistant.list_changes()
        old = await Card.of(assistant, card.plan_id)

    assert (old.state, old.buttons, len(account.objects("Work"))) == ("done", set(), 1)
    assert "Lunch" not in old.markup


@pytest.mark.parametrize("state", ["changed", "mismatch"])
async def test_after_a_lost_reply_the_card_claims_no_more_than_is_known(account, calwarden, proxy, state):
    account.put("Work", timed("Review", day(1, "10:00"), 60))
    async with calwarden.connect(**DRAWS_CARDS) as assistant:
        plan_id = (await assistant.plan("preview_update", match_text="Review", location="Attic"))["plan_id"]
        if state == "changed":
            proxy.before(lambda: edit_elsewhere(account, "Work", "Review", "Retro"), "PUT")
            proxy.drop("PUT")
        else:
            proxy.lose_reply("PUT")
            proxy.after(lambda: edit_elsewhere(account, "Work", "Attic", "Cellar"), "PUT")
        card = await (await Card.of(assistant, plan_id)).click("approve")
        calwarden.age(minutes=2)
        card = await card.click("retry")
    assert card.state == state and "did not say whether" in card.text and "written" not in card.text.lower()
