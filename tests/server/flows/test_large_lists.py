"""Lists of plans give every plan, and hold only a few large ones at a time."""

import tracemalloc
from dataclasses import replace
from datetime import timedelta

import pytest

from guards.request.arguments import ListChanges
from server.flows import history
from server.flows.call import Call
from server.flows.plan_list import PlanList
from server.flows.review import PlanReview
from tests.server.flows.process import CREATE

pytestmark = pytest.mark.anyio

SIZE, COUNT = 2 * history.AT_ONCE, 12


async def by_tool(process):
    result = await history.list_changes(Call(process.service), ListChanges(limit=20))
    return [plan["plan_id"] for plan in result.data["plans"]]


async def on_the_page(process):
    listing = await PlanList(PlanReview(process.service, "page")).page(lambda plan: plan.after.record.id)
    return listing.earlier


@pytest.mark.parametrize("listed", [by_tool, on_the_page])
async def test_large_written_plans_are_not_held_together(start, listed):
    process = start(grants=[])
    plan_id = await process.plan(CREATE)
    await process.decide(plan_id, approves=True)
    await process.confirm(plan_id)
    done, older = await process.record(plan_id), [f"old{number}" for number in range(COUNT)]
    await listed(process)
    for number, key in enumerate(older, 1):
        then = done.created_at - timedelta(minutes=number)
        await process.ledger.add(replace(done, id=key, created_at=then, body=done.body.ljust(SIZE + number)))

    tracemalloc.start()
    try:
        assert await listed(process) == [plan_id, *older]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < SIZE * COUNT / 2


async def test_each_plan_of_a_long_line_names_the_last_as_its_successor(start):
    process = start(grants=[])
    line = [await process.plan(CREATE)]
    for number in range(12):
        more = CREATE.model_copy(update={"title": f"Course {number}"})
        line.append(await process.plan(more, extending=line[-1]))

    last, *earlier = (await history.list_changes(Call(process.service), ListChanges(limit=20))).data["plans"]
    first = await PlanReview(process.service, "page").recorded(line[0])

    assert [plan["plan_id"] for plan in (last, *earlier)] == line[::-1]
    assert {plan["successor"]["plan_id"] for plan in earlier} == {first.successor.record.id} == {line[-1]}


async def test_a_plan_that_is_made_during_a_listing_doubles_no_other(start, monkeypatch):
    monkeypatch.setattr(history, "_PAGE", 2)
    process = start(grants=[])
    made, newest = [await process.plan(CREATE) for _ in range(4)], process.service.ledger.newest

    async def with_one_more(*arguments):
        page = await newest(*arguments)
        if len(made) == 4:
            made.append(await process.plan(CREATE))
        return page

    monkeypatch.setattr(process.service.ledger, "newest", with_one_more)
    listed = (await history.list_changes(Call(process.service), ListChanges(limit=20))).data["plans"]
    assert sorted(plan["plan_id"] for plan in listed) == sorted(made[:4])
