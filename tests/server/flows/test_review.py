"""The page and the card when something is amiss: a fault after a click, or a server that does not answer."""

import anyio
import pytest

from guards.model.results import Blocked
from guards.render import tool_results
from server.flows import review
from server.flows.review import PlanReview
from tests.server.flows.process import CREATE
from tests.support.stored import day, timed

pytestmark = pytest.mark.anyio


async def test_a_fault_after_a_clicks_write_is_audited_as_unknown(start, proxy, monkeypatch):
    process = start(grants=[])
    shown = await process.record(await process.plan(CREATE))
    monkeypatch.delattr(tool_results, "ended")
    await PlanReview(process.service, "page").act(shown, "approve")
    assert [row.status for row in process.ledger.trail() if row.tool == "confirm"] == ["unknown"]
    assert len(proxy.writes) == 1


async def test_without_a_listing_a_plan_is_shown_by_the_limits_in_the_ledger(start, account, monkeypatch):
    account.add_calendar("Health")
    account.put("Health", timed("Dentist", day(2, "15:00"), 30))
    plan_id = await start().plan(CREATE)
    monkeypatch.setattr(review, "_GLANCE_SECONDS", 0)
    monkeypatch.setattr(review, "list_calendars", lambda service: anyio.sleep_forever())

    view = await PlanReview(start(access={"busy_only": ["Health"]}).service, "page").show(plan_id)
    assert [warning.message for warning in view.plan.cautions] == ["This overlaps or repeats another event."]
    assert view.agenda is None
    with pytest.raises(Blocked, match="no such plan"):
        await PlanReview(start(access={"hidden": ["Work"]}).service, "page").show(plan_id)
