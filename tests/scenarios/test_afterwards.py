"""Plans confirmed together, and what the model, the card and the terminal are told of a plan afterwards."""

import pytest

from adapters.tasks import side_by_side
from tests.support.approving import DRAWS_CARDS, Card, lunch
from tests.support.client import CALWARDEN
from tests.support.stored import day, titles

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def work(account):
    account.add_calendar("Work")


async def test_of_parallel_confirms_only_those_that_collide_are_changed(account, calwarden, proxy):
    async with calwarden.connect() as assistant:
        plans = [await lunch(assistant, title) for title in ("Lunch", "Lunch", "Gym")]
        plans += [await lunch(assistant, "Walk", start=day(n, "12:00").isoformat()) for n in (2, 3)]
        proxy.delay(0.2, "PUT")
        results = await side_by_side(lambda plan_id: assistant.confirm(plan_id=plan_id), plans)
    statuses = [result["status"] for _, result in results]
    assert (sorted(statuses[:3]), statuses[3:]) == (["changed", "changed", "done"], ["done", "done"])
    assert len(account.objects("Work")) == 3


async def test_two_cards_clicked_together_and_what_they_show_afterwards(account, calwarden, proxy):
    async with calwarden.connect(None, **DRAWS_CARDS) as assistant:
        cards = [await Card.of(assistant, await lunch(assistant, title)) for title in ("Lunch", "Gym")]
        proxy.delay(0.2, "PUT", times=1)
        clicked = {card.state: card for _, card in await side_by_side(lambda c: c.click("approve"), cards)}
        done, changed = clicked["done"].plan_id, clicked["changed"].plan_id

        fresh = (await assistant.confirm(plan_id=changed))["plan_id"]
        await (await Card.of(assistant, fresh)).click("approve")
        back = await (await clicked["done"].click("undo")).click("approve")
        undone, replaced = await Card.of(assistant, done), await Card.of(assistant, changed)
        entries = {each["plan_id"]: each for each in (await assistant.list_changes())["plans"]}

    assert len(titles(account, "Work")) == 1
    assert "Undone" in undone.text and "Written to" not in undone.text and not undone.buttons
    assert undone.reply.structured_content["undone_by"] == entries[done]["undone_by"] == back.plan_id
    assert "has been written" in replaced.text and "nothing was written" not in replaced.text
    assert entries[changed]["successor"] == {"plan_id": fresh, "state": "done"}
    status, text = await calwarden.at_terminal(CALWARDEN, "approve", done, typed="")
    assert status and "has been undone" in text


async def test_the_person_who_approves_an_undo_is_told_that_a_request_may_yet_arrive(calwarden, proxy):
    async with calwarden.connect() as assistant:
        proxy.drop("PUT")
        done = await assistant.confirm(plan_id=await lunch(assistant))
        await assistant.apply("preview_undo", plan_id=done["plan_id"])
    assert "may yet arrive" in assistant.person.shown[-1]


async def test_plans_that_an_outage_withholds_are_not_reported_as_none(account, calwarden, radicale, proxy):
    account.add_calendar("Diary")
    other = radicale.new_account()
    other.add_calendar("Home")
    calwarden.env["OTHER"] = other.password
    home = {"name": "home", "url": other.url, "username": other.username, "password_env": "OTHER"}
    async with calwarden.connect() as assistant:
        await assistant.confirm(plan_id=await lunch(assistant, calendar="Work"))
    results = []
    for accounts in ([], [home]):
        calwarden.configure(access={"hidden": ["Diary"]}, accounts=accounts)
        async with calwarden.connect() as assistant:
            assert (await assistant.list_changes())["message"] == "1 plan."
            proxy.down()
            results.append(await assistant.list_changes())
            proxy.up()
    assert (results[0]["status"], results[0].get("reason")) == ("failed", "unreachable")
    assert results[1]["plans"] == [] and "may be missing" in results[1]["message"]
