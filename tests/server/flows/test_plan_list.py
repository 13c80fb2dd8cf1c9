"""The review page's list: which plans it has, what a search finds, and how much it loads."""

from dataclasses import replace
from datetime import timedelta

import pytest

from adapters.ledger.plan_list import PlanLister
from guards.request.arguments import PreviewUndo
from server.flows.plan_list import PAGE, PlanList
from server.flows.review import PlanReview
from tests.server.flows.process import CREATE
from tests.support.stored import day, timed

pytestmark = pytest.mark.anyio


def plans_of(process, **more):
    return PlanList(PlanReview(process.service, "page"), **more)


def id_of(listed):
    return listed.after.record.id


async def written(process, **fields):
    plan_id = await process.plan(CREATE.model_copy(update=fields))
    await process.decide(plan_id, approves=True)
    assert (await process.confirm(plan_id)).status == "done"
    return plan_id


async def test_a_search_finds_only_what_the_reader_may_see(start, account):
    account.add_calendar("Health")
    account.put("Health", timed("Dentist", day(2, "15:00"), 30))
    process = start(grants=[])
    review = await written(process, title="产品设计评审", location="Café Zürich")  # warned of the dentist
    therapy = await written(process, title="Therapy sessions", calendar="Health")
    undo = await process.plan(PreviewUndo(plan_id=review))
    everything = plans_of(process)
    limited = plans_of(start(access={"busy_only": ["Health"]}), index=everything.index)

    for query, found, seen in [
        ("", [therapy, review], [review]),
        ("评审　产品", [review], [review]),
        ("ＣＡＦＥ zurich", [review], [review]),
        ("therapy session", [therapy], []),
        ("health", [therapy], []),
        ("dentist", [], []),
        ("%", [], []),
    ]:
        assert [(await each.page(id_of, query)).earlier for each in (everything, limited)] == [found, seen]
    assert (await limited.page(id_of, "therapy")).waiting == [undo]


async def test_a_week_is_listed_in_pages_and_a_plan_is_indexed_once(start, monkeypatch):
    process = start(grants=[])
    first = await process.record(await process.plan(CREATE))
    for hours in range(1, 200):
        then = first.created_at - timedelta(hours=hours, minutes=-30)
        await process.ledger.add(replace(first, id=f"old-{hours}", created_at=then, expires_at=then))
    loaded, records, plans = [], PlanLister.records, plans_of(process)
    monkeypatch.setattr(
        PlanLister, "records", lambda self, ids, enough: loaded.extend(ids) or records(self, ids, enough)
    )

    newest = await plans.page(id_of)
    assert (newest.waiting, newest.earlier[0], newest.has_older) == ([first.id], "old-1", True)
    assert len(set(loaded)) == PAGE + 2
    oldest = await plans.page(id_of, "focus", 168 // PAGE)
    assert (oldest.earlier[-1], oldest.has_older) == ("old-168", False)
    loaded.clear()
    assert (await plans.page(id_of, "lunch")).earlier == [] and loaded == [first.id]

    versions = [await plans.version(), await plans.version()]
    extended = await process.plan(CREATE.model_copy(update={"title": "More"}), extending=first.id)
    versions.append(await plans.version())
    await process.decide(extended, approves=False)
    assert len({*versions, await plans.version()}) == 3
