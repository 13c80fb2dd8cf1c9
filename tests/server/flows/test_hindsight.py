"""What is said of a plan afterwards: once it is undone or replaced, or a request of it has come late."""

from datetime import timedelta

import pytest

from guards.model.results import Blocked, NeedsClarification
from guards.request.arguments import ListChanges, PreviewCancel, PreviewUndo, PreviewUpdate
from server.flows import history
from server.flows.call import Call
from server.flows.plan_list import PlanList
from server.flows.review import PlanReview
from server.web.plan_view import phase, sheet, standing
from tests.server.flows.process import CANCEL, CREATE, GRANT, RETITLE, TICK, review, verdict
from tests.support.proxy import WRITES
from tests.support.stored import titles

pytestmark = pytest.mark.anyio

REHOME = PreviewUpdate(match_text="Review", move_to_calendar="Home")


@pytest.fixture
async def process(start, account, clock):
    """Its clock moves on with each confirm, which a person has approved where that is needed."""
    account.add_calendar("Home")
    process = start(grants=[GRANT])
    confirm = process.confirm

    async def approved(plan_id):
        clock.skip(TICK)
        if (await process.record(plan_id)).state == "needs_approval":
            await process.decide(plan_id, True)
        return await confirm(plan_id)

    process.confirm = approved
    return process


async def written(process, *requests, status="done"):
    plan_id = await process.plan(*requests)
    assert (await process.confirm(plan_id)).status == status
    return plan_id


def undo(plan_id):
    return PreviewUndo(plan_id=plan_id)


async def listed(process, plan_id):
    plans = (await history.list_changes(Call(process.service), ListChanges())).data["plans"]
    return next(plan for plan in plans if plan["plan_id"] == plan_id)


async def shown(process, plan_id):
    return sheet(await PlanReview(process.service, "page").show(plan_id))


async def offered(process):
    with pytest.raises(NeedsClarification) as asked:
        await process.plan(PreviewUndo())
    return [option.value for option in asked.value.questions[0].options]


def hold_back(proxy, **which):
    """The requests get no answer. Calling what the list holds delivers them."""
    held = []
    proxy.rule(lambda request, forward: held.append(lambda: forward(request)), WRITES, **which)
    return held


async def given_up(process, proxy, clock, *requests, skip=0):
    """A plan whose two requests for one step are still on their way after the lease."""
    held = hold_back(proxy, times=2, skip=skip)
    plan_id = await written(process, *requests, status="unknown")
    clock.skip(process.lease)
    result = await process.confirm(plan_id)
    assert result.status == ("partial" if skip else "failed") and "may still arrive" in result.message
    return plan_id, held


# Undone


async def test_an_undo_counts_only_while_it_is_written_and_not_undone_itself(process):
    plan_id = await written(process, RETITLE)
    await process.decide(await process.plan(undo(plan_id)), False)
    back = await process.plan(undo(plan_id))
    assert "undone_by" not in (await process.confirm(plan_id)).data

    await process.confirm(back)
    result, page = await process.confirm(plan_id), await shown(process, plan_id)
    assert result.data["undone_by"] == (await listed(process, plan_id))["undone_by"] == back
    assert "has been undone" in result.message and "Done" not in result.message
    assert (page.status.label, page.actions, page.link.plan_id) == ("Undone", set(), back)
    assert page.phase == phase(await PlanReview(process.service, "page").recorded(plan_id)) != "done"
    assert await offered(process) == [back]

    redo = await written(process, undo(back))
    assert "undone_by" not in await listed(process, plan_id)
    assert (await shown(process, plan_id)).actions == {"undo"}
    await written(process, undo(redo))
    assert (await listed(process, plan_id))["undone_by"] == back


async def test_an_undo_that_stops_halfway_is_told_apart_until_another_finishes_it(process, proxy):
    plan_id = await written(process, CREATE, RETITLE)
    proxy.answer(403, WRITES, skip=1)
    half = await written(process, undo(plan_id), status="partial")
    entry, page = await listed(process, plan_id), await shown(process, plan_id)
    assert entry["partly_undone_by"] == half and "undone_by" not in entry
    assert (page.status.label, page.actions) == ("Partly undone", {"undo"})
    rest = await written(process, undo(plan_id))
    assert (await listed(process, plan_id))["undone_by"] == rest
    await written(process, undo(half))
    assert "undone_by" not in await listed(process, plan_id)


async def test_an_undo_is_whole_though_what_it_was_extended_with_failed(process, proxy):
    plan_id = await written(process, RETITLE)
    proxy.answer(403, WRITES, skip=1)
    both = await written(process, undo(plan_id), CREATE, status="partial")
    assert (await listed(process, plan_id))["undone_by"] == both


# Replaced


async def test_a_changed_plan_names_the_last_of_its_successors_even_once_erased(process, account, clock):
    first = fresh = await process.plan(RETITLE)
    for hour in ("11:00", "12:00"):
        account.put("Work", review(at=hour), "review.ics")
        fresh = (await process.confirm(fresh)).data["plan_id"]
    waiting = await process.confirm(first)
    assert waiting.data["plan_id"] == fresh and "nothing was written" in waiting.message
    last = await process.plan(CREATE, extending=fresh)
    await process.confirm(last)

    result = await process.confirm(first)
    assert result.data["successor"] == {"plan_id": last, "state": "done"} and "plan_id" not in result.data
    for text in (result.message, *[(await shown(process, each)).explanation for each in (first, fresh)]):
        assert "has been written" in text and "nothing" not in text.lower()
    for replaced in (first, fresh):
        with pytest.raises(Blocked, match=f"undo plan {last}"):
            await process.plan(undo(replaced))

    back = await written(process, undo(last))
    await process.ledger.erase(clock.now + timedelta(days=1))
    assert (await listed(process, first))["successor"] == {
        "plan_id": last,
        "state": "done",
        "undone_by": back,
    }
    assert (await shown(process, last)).status.label == "Undone"


async def test_a_successor_that_was_rejected_is_not_offered(process, account):
    plan_id = await process.plan(RETITLE)
    account.put("Work", review(at="12:00"), "review.ics")
    await process.decide((await process.confirm(plan_id)).data["plan_id"], False)
    result = await process.confirm(plan_id)
    assert result.data["successor"]["state"] == "rejected" and "confirm the new" not in result.message


# Late


async def by_confirm(process, plan_id):
    return (await process.confirm(plan_id)).status


async def by_the_list(process, plan_id):
    return (await listed(process, plan_id))["state"]


async def by_the_page(process, plan_id):
    return (await shown(process, plan_id)).state


async def by_an_undo(process, plan_id):
    await process.plan(undo(plan_id))
    return (await process.record(plan_id)).state


@pytest.mark.parametrize(
    ("request_", "look"),
    [(CREATE, by_confirm), (RETITLE, by_the_list), (CANCEL, by_the_page), (REHOME, by_an_undo)],
)
async def test_a_request_that_lands_after_its_lease_is_found_and_can_be_undone(
    process, account, proxy, clock, request_, look
):
    plan_id, held = await given_up(process, proxy, clock, request_)
    assert (await shown(process, plan_id)).actions == {"retry"}
    with pytest.raises(Blocked, match="may still arrive"):
        await process.plan(undo(plan_id))
    held[0]()
    assert await look(process, plan_id) == "done"
    assert [row.status for row in process.ledger.trail() if row.tool == "settle"] == ["done"]
    back = await written(process, undo(plan_id))
    assert (await listed(process, plan_id))["undone_by"] == back
    assert (titles(account, "Work"), titles(account, "Home")) == (["Review"], [])


@pytest.mark.parametrize(
    ("skip", "status", "states"), [(0, "partial", ["done", "not_started"]), (1, "done", ["done", "done"])]
)
async def test_a_late_step_counts_and_starts_no_other(process, proxy, clock, skip, status, states):
    plan_id, held = await given_up(process, proxy, clock, CREATE, CANCEL, skip=skip)
    held[0]()
    result = await process.confirm(plan_id)
    assert (result.status, [change["state"] for change in result.data["changes"]]) == (status, states)
    assert len(proxy.writes) == 2 + skip and "may still arrive" not in result.message


async def test_a_changed_plan_whose_move_lands_all_the_same_says_so(process, account, proxy, clock):
    """Radicale moves an event whatever its ETag."""
    held = hold_back(proxy, times=2)
    plan_id = await written(process, REHOME, status="unknown")
    account.put("Work", review("LOCATION:Hall"), "review.ics")
    clock.skip(process.lease)
    assert await by_confirm(process, plan_id) == "changed"
    held[0]()
    result = await process.confirm(plan_id)
    assert (result.status, titles(account, "Home")) == ("mismatch", ["Review"])


@pytest.mark.parametrize("request_", [RETITLE, CANCEL])
async def test_a_second_try_does_not_pass_for_the_first(process, proxy, clock, request_):
    plan_id, _ = await given_up(process, proxy, clock, request_)
    await written(process, request_)
    result = await process.confirm(plan_id)
    assert verdict(result) == ("failed", "not_stored") and "may still arrive" not in result.message


async def test_a_late_write_is_found_though_a_later_plan_has_written_over_it(process, proxy, clock):
    plan_id, held = await given_up(process, proxy, clock, RETITLE)
    held[0]()
    await written(process, PreviewUpdate(match_text="Retro", title="Wrap-up"))
    assert await by_confirm(process, plan_id) == "done"


async def test_a_plan_left_unknown_is_settled_by_the_list_of_a_process_that_has_not_signed_in(
    process, start, proxy, clock
):
    held = hold_back(proxy, times=2)
    await written(process, CREATE, status="unknown")
    held[0]()
    clock.skip(process.lease)
    listing = await PlanList(PlanReview(start().service, "page")).page(lambda plan: standing(plan.after))
    assert [each.label for each in listing.earlier] == ["Done"]


@pytest.mark.parametrize(("fault", "codes"), [("drop", ["request_may_arrive"]), ("lose_reply", [])])
async def test_an_undo_warns_only_of_a_request_that_is_not_known_to_have_arrived(
    process, proxy, fault, codes
):
    getattr(proxy, fault)("PUT")
    back = await process.plan(undo(await written(process, CREATE)))
    assert [caution.code for caution in (await process.record(back)).plan.cautions] == codes


@pytest.mark.parametrize("request_", [CREATE, REHOME])
async def test_a_copy_that_lands_after_the_undo_makes_the_plan_stand_again(process, account, proxy, request_):
    held = hold_back(proxy)
    plan_id = await written(process, request_)
    back = await written(process, undo(plan_id))
    assert (await listed(process, plan_id))["undone_by"] == back
    held[0]()
    assert "delayed request" in (await process.confirm(back)).message
    result = await process.confirm(plan_id)
    assert "delayed request" in result.message and not {"undone_by", "partly_undone_by"} & set(result.data)
    again = await written(process, undo(plan_id))
    assert (await listed(process, plan_id))["undone_by"] == again
    assert (titles(account, "Work"), titles(account, "Home")) == (["Review"], [])


async def test_a_second_restoring_does_not_pass_for_a_late_copy_of_the_first(process, proxy):
    deleted = await written(process, CANCEL)
    hold_back(proxy)
    restored = await written(process, undo(deleted))
    deleted_again = await written(process, undo(restored))
    await written(process, undo(deleted))
    assert (await listed(process, restored))["undone_by"] == deleted_again
    assert "delayed request" not in (await process.confirm(restored)).message


async def test_a_last_step_that_lands_after_the_undo_of_the_others_stands(process, account, proxy, clock):
    plan_id, held = await given_up(process, proxy, clock, RETITLE, CREATE, skip=1)
    back = await written(process, undo(plan_id))
    held[0]()
    assert (await process.confirm(plan_id)).data["partly_undone_by"] == back
    await written(process, undo(plan_id))
    assert titles(account, "Work") == ["Review"]


async def test_the_confirm_that_settles_a_plan_counts_what_a_later_plan_found(process, account, proxy, clock):
    plan_id = await process.plan(CREATE)
    proxy.rule(lambda request, forward: forward(request) and proxy.answer(502, "GET"), WRITES)
    assert (await process.confirm(plan_id)).status == "unknown"
    clock.skip(2 * process.lease)
    await written(process, PreviewCancel(match_text="Focus"))
    assert (await process.confirm(plan_id)).status == "done"
    assert titles(account, "Work") == ["Review"]
