"""Plans that are confirmed together come out as if in turn, and wait only for one that is in their way."""

from datetime import timedelta

import anyio
import pytest

from guards.request.arguments import PreviewReschedule, PreviewUpdate
from server.flows import turn
from server.flows.call import Call
from server.flows.confirm import confirm
from tests.server.flows.process import CANCEL, CREATE, GRANT, RETITLE, verdict
from tests.support.stored import day, titles

pytestmark = pytest.mark.anyio

RIVAL = CREATE.model_copy(update={"title": "Gym"})
ELSEWHEN = CREATE.model_copy(update={"title": "Gym", "start": f"{day(3)}T15:00"})
MOVE = PreviewReschedule(match_text="Review", start=f"{day(2)}T15:00")
REHOME = PreviewUpdate(match_text="Review", move_to_calendar="Home")
EVERYTHING = [GRANT | {"actions": [*GRANT["actions"], "reschedule"]}]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(turn, "deadline", lambda seconds_left: anyio.current_time())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([CREATE], [CREATE]),
        ([CREATE], [RIVAL]),
        ([MOVE], [CREATE]),
        ([CREATE], [MOVE]),
        ([RETITLE, CREATE], [ELSEWHEN, RIVAL]),
        ([RETITLE], [REHOME]),
    ],
    ids=["duplicate", "clash", "move, create", "create, move", "later steps", "one event"],
)
async def test_the_second_waits_for_the_first_and_is_changed(start, account, proxy, first, second):
    account.add_calendar("Home")
    one, other = start(grants=EVERYTHING), start(grants=EVERYTHING)
    ours, theirs, held = await one.plan(*first), await other.plan(*second), proxy.hold("PUT")
    ahead = other.ledger.ahead

    async def release_once_refused(queue):
        found = await ahead(queue)
        held.release()
        return found

    other.ledger.ahead = release_once_refused
    async with one.confirming(ours, held) as results:
        result = await other.confirm(theirs)
    assert (results[0].status, result.status, len(proxy.writes)) == ("done", "changed", len(first))


async def test_a_plan_that_was_written_whole_during_the_recheck_is_noticed(start, account, impatient):
    one, other = start(), start()
    ours, theirs = await one.plan(CREATE), await other.plan(RIVAL)
    other.before_storing(lambda: one.confirm(ours))
    assert (await other.confirm(theirs)).status == "changed"
    assert titles(account, "Work") == ["Review", "Focus"]


async def test_two_accounts_of_one_person_take_turns(start, radicale, proxy, monkeypatch):
    second = radicale.new_account()
    second.add_calendar("Home")
    monkeypatch.setenv("SECOND", second.password)
    entry = {"name": "home", "url": second.url, "username": second.username, "password_env": "SECOND"}
    one, other = (start(accounts=[entry]) for _ in range(2))
    ours, theirs = await one.plan(CREATE), await other.plan(RIVAL.model_copy(update={"calendar": "Home"}))
    other.before_storing(lambda: one.confirm(ours))
    assert ((await other.confirm(theirs)).status, titles(second, "Home")) == ("changed", [])


@pytest.mark.parametrize("unrelated", [ELSEWHEN, CANCEL])
async def test_an_unrelated_plan_does_not_wait(start, proxy, impatient, unrelated):
    one, other = start(), start()
    ours, theirs = await one.plan(CREATE), await other.plan(unrelated)
    async with one.confirming(ours, proxy.hold("PUT")) as results:
        assert (await other.confirm(theirs)).status == "done"
    assert results[0].status == "done"


async def test_a_plan_that_ended_before_the_call_is_not_looked_at(start):
    process = start()
    await process.confirm(await process.plan(RETITLE))
    again = await process.plan(PreviewUpdate(match_text="Retro", location="Hall"))
    process.ledger.ahead = None
    assert (await process.confirm(again)).status == "done"


async def test_a_plan_stuck_at_unknown_is_in_the_way_until_its_lease_ends(start, proxy, clock, impatient):
    process = start()
    stuck, waiting = await process.plan(CREATE), await process.plan(RIVAL)
    proxy.drop("PUT", times=2)
    assert (await process.confirm(stuck)).status == "unknown"
    assert verdict(await process.confirm(waiting)) == ("failed", "busy")
    clock.skip(process.lease)
    assert (await process.confirm(waiting)).status == "done"


async def test_a_plan_that_stopped_between_steps_keeps_its_time_for_a_lease_and_then_loses_it(
    start, proxy, clock, impatient
):
    one, other = start(grants=EVERYTHING), start()
    stopped, waiting = await one.plan(ELSEWHEN, MOVE), await other.plan(RIVAL)
    clock.skip(timedelta(minutes=5))
    async with one.confirming(stopped, proxy.hold("PUT")):
        one.group.cancel_scope.cancel()
    assert verdict(await other.confirm(waiting)) == ("failed", "busy")
    clock.skip(one.lease)
    assert (await other.confirm(waiting)).status == "done"
    result = await one.confirm(stopped)
    assert result.status == "partial" and "no longer be free" in result.message
    assert ((await one.record(stopped)).progress.outcomes[-1].reason, len(proxy.writes)) == ("refused", 2)


@pytest.mark.parametrize(("spent", "left"), [(1, None), (60, 5)])
async def test_a_call_waits_for_what_is_left_of_its_time_but_at_least_a_moment(
    start, clock, monkeypatch, spent, left
):
    process, deadline, waits = start(), turn.deadline, []

    def noted(seconds_left):
        waits.append(round(deadline(seconds_left) - anyio.current_time()))
        return deadline(seconds_left)

    monkeypatch.setattr(turn, "deadline", noted)
    plan_id, call = await process.plan(CANCEL), Call(process.service)
    clock.skip(timedelta(seconds=spent))
    await process.decide(plan_id, True)
    await confirm(call, plan_id)
    assert waits == [left or process.service.sync_timeout - spent]
