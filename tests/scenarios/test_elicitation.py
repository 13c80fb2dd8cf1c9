"""Approval by a form, in the form of each protocol era."""

import pytest
from mcp_types import ElicitResult, InputRequiredResult

from tests.support.client import Person, verdict
from tests.support.stored import day

pytestmark = pytest.mark.anyio

NEW = {"title": "Sync", "start": f"{day(2)}T15:00", "duration_minutes": 30}
YES = {"approval": ElicitResult(action="accept", content={"approve": True})}
both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture(autouse=True)
def work(account):
    account.add_calendar("Work")


async def planned(assistant, **arguments):
    return (await assistant.plan("preview_create", **NEW | arguments))["plan_id"]


@both_eras
async def test_the_form_shows_all_that_a_guest_will_get_and_has_one_box_that_starts_empty(calwarden, mode):
    description = "Agenda. " * 1000 + "The end."
    async with calwarden.connect(mode=mode) as assistant:
        result = await assistant.apply(
            "preview_create", **NEW, attendees=["kim@example.org"], description=description
        )
    assert result["authorized_by"] == "elicitation"
    (shown,), (schema,) = assistant.person.shown, assistant.person.schemas
    assert description in shown and "kim@example.org" in shown
    assert list(schema["properties"]) == schema["required"] == ["approve"]
    assert schema["properties"]["approve"].items() >= {"type": "boolean", "default": False}.items()


@both_eras
async def test_no_rejects_the_plan_for_good(account, calwarden, mode):
    async with calwarden.connect(False, mode=mode) as assistant:
        plan_id = await planned(assistant)
        assert verdict(await assistant.confirm(plan_id=plan_id)) == ("blocked", "rejected")
        assistant.person.answer = True
        assert verdict(await assistant.confirm(plan_id=plan_id)) == ("blocked", "rejected")
    assert account.objects("Work") == {}


@both_eras
async def test_a_decline_that_took_a_person_some_time_rejects(calwarden, mode):
    async def decline_slowly():
        calwarden.age(seconds=2)
        return ElicitResult(action="decline")

    async with calwarden.connect(Person(decline_slowly), mode=mode) as assistant:
        assert verdict(await assistant.confirm(plan_id=await planned(assistant))) == ("blocked", "rejected")


@both_eras
@pytest.mark.parametrize(
    "answer",
    [
        ElicitResult(action="cancel", content={"approve": True}),
        ElicitResult(action="accept", content={}),
        ElicitResult(action="accept", content={"approve": "true"}),
        ElicitResult(action="decline"),
    ],
    ids=["cancel", "empty form", "no boolean", "instant decline"],
)
async def test_what_is_no_answer_leaves_the_plan_waiting_and_the_client_is_not_asked_again(
    account, calwarden, mode, answer
):
    async def answer_at_once():
        calwarden.age(seconds=-5)  # however busy the machine is
        return answer

    person = Person(answer_at_once)
    async with calwarden.connect(person, mode=mode) as assistant:
        plan_id = await planned(assistant)
        assert (await assistant.confirm(plan_id=plan_id))["status"] == "needs_approval"
    async with calwarden.connect(person, mode=mode) as assistant:
        assert (await assistant.confirm(plan_id=plan_id))["status"] == "needs_approval"
    assert (len(person.shown), account.objects("Work")) == (1, {})


async def by_hand(assistant, plan_id, **answered):
    """One round of revision 2026-07-28: the form's state, or the result's status."""
    reply = await assistant.client.session.call_tool(
        "confirm", {"plan_id": plan_id}, allow_input_required=True, **answered
    )
    if isinstance(reply, InputRequiredResult):
        return reply.request_state
    return reply.structured_content["status"]


async def test_a_yes_counts_only_with_the_state_of_that_plans_own_form(account, calwarden):
    async with calwarden.connect() as assistant:
        plan_id, other = await planned(assistant), await planned(assistant, title="Other")
        state, others = await by_hand(assistant, plan_id), await by_hand(assistant, other)
        for wrong in (None, "made-up", plan_id, others):
            assert (
                await by_hand(assistant, plan_id, input_responses=YES, request_state=wrong)
                == "needs_approval"
            )
        assert account.objects("Work") == {}
    async with calwarden.connect() as assistant:
        for _ in range(2):
            assert await by_hand(assistant, plan_id, input_responses=YES, request_state=state) == "done"
    assert len(account.objects("Work")) == 1


async def test_a_state_that_was_answered_cannot_be_answered_again(account, calwarden):
    cancelled = {"approval": ElicitResult(action="cancel")}
    async with calwarden.connect() as assistant:
        plan_id = await planned(assistant)
        state = await by_hand(assistant, plan_id)
        for answer in (cancelled, YES):
            status = await by_hand(assistant, plan_id, input_responses=answer, request_state=state)
            assert status == "needs_approval"
    assert account.objects("Work") == {}
