"""What `confirm` checks before the first write, and what it says when something gets in between."""

import asyncio
import threading
import time
from dataclasses import replace
from datetime import timedelta

import pytest

from guards.plans import lifecycle
from guards.plans.progress import Claim
from guards.request.arguments import PreviewCreate, PreviewReschedule, PreviewUndo
from server.flows import commit, confirm, recheck
from server.flows.confirm import Waiting
from tests.server.flows.process import CANCEL, CREATE, GRANT, RETITLE, TICK, down, review, verdict
from tests.support.objects import event
from tests.support.stored import day, timed, titles

pytestmark = pytest.mark.anyio


@pytest.fixture
def new_york():
    """As the machine's own zone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()


async def test_a_plan_waits_with_its_warnings_until_a_person_approves(start, account, proxy):
    account.put("Work", timed("Dentist", day(2, "15:00"), 30))
    process = start()
    plan_id = await process.plan(CREATE)
    waiting = await process.confirm(plan_id)
    assert (waiting.record.id, proxy.writes) == (plan_id, [])
    assert "Focus" in waiting.preview and "Dentist" in waiting.preview
    await process.decide(plan_id, True)
    done = await process.confirm(plan_id)
    assert (done.status, done.data["authorized_by"]) == ("done", "cli")
    assert done.data["changes"][0]["after"]["start"] == day(2, "15:00").isoformat()
    assert (await process.confirm(plan_id), len(proxy.writes)) == (done, 1)


async def test_a_large_plan_is_checked_and_reported_off_the_event_loop(start, monkeypatch):
    monkeypatch.setattr("server.flows.threads.SMALL_BYTES", 0)
    process, threads = start(), set()
    plan_id = await process.plan(CREATE, RETITLE)

    def watched(work):
        return lambda *arguments: (threads.add(threading.current_thread()), work(*arguments))[1]

    for module, name in ((confirm, "permit"), (confirm.tool_results, "ended"), (commit.recheck, "obstacles")):
        monkeypatch.setattr(module, name, watched(getattr(module, name)))
    assert (await process.confirm(plan_id)).status == "done"
    assert threads and threading.current_thread() not in threads


async def test_a_waiting_plans_warning_quotes_nothing_that_this_process_conceals(start, account):
    account.add_calendar("Health")
    account.put("Health", timed("Dentist", day(2, "15:00"), 30))
    waiting = await start(access={"busy_only": ["Health"]}).confirm(await start().plan(CREATE))
    assert "overlaps" in waiting.preview and "Dentist" not in waiting.preview


async def test_a_grant_is_judged_by_this_processs_own_warnings(start):
    plan_id = await start().plan(CREATE)
    assert isinstance(await start(preferences={"working_hours": "06:00-07:00"}).confirm(plan_id), Waiting)


async def test_an_all_day_series_is_rechecked_on_the_users_own_days(start, account):
    process = start()
    days = PreviewCreate(title="Leave", start=str(day(3)), all_day=True, repeat="FREQ=DAILY;COUNT=2")
    assert (await process.confirm(await process.plan(days))).status == "done"


async def test_a_change_that_cannot_clash_waits_for_no_sync(start, account, proxy):
    process = start()
    plan_id = await process.plan(CANCEL)
    account.put("Work", timed("Dentist", day(2, "15:00"), 30))
    proxy.clear()
    assert (await process.confirm(plan_id)).status == "done"
    assert "REPORT" not in [request.method for request in proxy.requests]


@pytest.mark.parametrize("to", ["01:00", "03:00"])
async def test_a_floating_time_is_rechecked_in_the_users_zone_not_the_machines(start, account, new_york, to):
    """There the clocks skip 02:00 that night, and Python takes it for one of these, by its version."""
    account.put("Work", event("Vigil", start="20310309T020000", end="20310309T023000"))
    process = start()
    move = PreviewReschedule(match_text="Vigil", match_date="2031-03-09", start=f"2031-03-09T{to}")
    plan_id = await process.plan(move)
    account.put("Work", event("Call", start="20310308T170000Z", end="20310308T193000Z"))
    result = await process.confirm(plan_id)
    assert result.status == "changed" and "Call" in result.data["differences"][0]["found"]


async def test_nothing_is_looked_for_at_an_address_that_only_the_plan_knows(start, proxy):
    process = start()
    plan_id = await process.plan(CREATE)
    proxy.clear()
    assert (await process.confirm(plan_id)).status == "done"
    assert [each.method for each in proxy.requests if each.path.endswith(".ics")] == ["PUT", "GET"]


async def test_an_undos_second_step_on_one_event_is_not_compared_with_what_precedes_the_first(start, account):
    account.add_calendar("Home")
    process = start(grants=[GRANT | {"actions": ["update", "undo"]}])
    plan_id = await process.plan(RETITLE.model_copy(update={"move_to_calendar": "Home"}))
    await process.confirm(plan_id)
    assert (await process.confirm(await process.plan(PreviewUndo(plan_id=plan_id)))).status == "done"
    assert (titles(account, "Work"), titles(account, "Home")) == (["Review"], [])


async def test_a_waiting_plan_without_its_text_has_expired(start, proxy):
    process = start()
    await process.ledger.add(replace(await process.record(await process.plan(CREATE)), id="p1", body=None))
    assert (verdict(await process.confirm("p1")), proxy.writes) == (("blocked", "expired"), [])


async def test_a_plan_that_expires_during_its_recheck_is_not_written(start, proxy, clock, monkeypatch):
    process = start()
    plan_id, check = await process.plan(CANCEL), recheck.edited_objects
    monkeypatch.setattr(
        recheck, "edited_objects", lambda *given: clock.skip(timedelta(minutes=15)) or check(*given)
    )
    assert (verdict(await process.confirm(plan_id)), proxy.writes) == (("blocked", "expired"), [])


async def test_a_rejection_in_the_last_instant_stops_the_write(start, proxy):
    process, other = start(), start()
    plan_id = await process.plan(CREATE)
    process.before_storing(lambda: other.decide(plan_id, False))
    assert (verdict(await process.confirm(plan_id)), proxy.writes) == (("blocked", "rejected"), [])


async def test_two_plans_cannot_both_take_a_grants_last_step(start, proxy):
    process, other = (start(grants=[GRANT | {"max_per_day": 1}]) for _ in range(2))
    ours, theirs = await process.plan(CREATE), await process.plan(CANCEL)
    process.before_storing(lambda: other.confirm(theirs))
    assert isinstance(await process.confirm(ours), Waiting)
    assert [write.method for write in proxy.writes] == ["DELETE"]


@pytest.mark.parametrize("then", ["finds no grant", "cannot read"])
async def test_a_call_that_another_overtook_reports_that_ones_write(start, proxy, monkeypatch, then):
    slow, quick = start(grants=[]), start()
    plan_id, edited_objects = await slow.plan(RETITLE), recheck.edited_objects

    async def overtaken(*arguments):
        monkeypatch.setattr(recheck, "edited_objects", edited_objects)
        found = await edited_objects(*arguments)
        await quick.confirm(plan_id)
        if then == "cannot read":
            proxy.answer(502, "GET")
            await edited_objects(*arguments)
        return found

    monkeypatch.setattr(recheck, "edited_objects", overtaken)
    assert ((await slow.confirm(plan_id)).status, len(proxy.writes)) == ("done", 1)


async def test_a_plan_begins_with_a_whole_lease(start, clock):
    process, claims = start(), []
    plan_id = await process.plan(CANCEL)

    async def look():
        claims.append((await process.record(plan_id)).progress.claim)

    process.before_storing(look, skip=1)
    await process.confirm(plan_id)
    assert claims == [Claim(until=clock.now + process.lease)]


async def test_a_plan_that_another_call_puts_back_unsent_is_taken_up_afresh(start, proxy, clock):
    process, other = start(), start()
    record = await process.record(await process.plan(CANCEL))
    begun = await other.ledger.swap(lifecycle.begin(record, "grant:all", Claim(until=clock.now), clock.now))
    process.before_storing(lambda: other.ledger.swap(lifecycle.release(begun, clock.now)))
    assert ((await process.confirm(record.id)).status, len(proxy.writes)) == ("done", 1)


@pytest.fixture
def rechecks(monkeypatch):
    """One entry for each time that a begun plan's remaining steps are checked again."""
    calls, check = [], recheck.check_the_rest
    monkeypatch.setattr(recheck, "check_the_rest", lambda *given: calls.append(given) or check(*given))
    return calls


@pytest.mark.parametrize(("short_of_a_lease", "count"), [(TICK, 0), (timedelta(0), 1)])
async def test_an_interrupted_plan_is_rechecked_once_if_others_have_stopped_waiting_for_it(
    start, proxy, clock, rechecks, short_of_a_lease, count
):
    process = start()
    plan_id = await process.plan(CREATE, CANCEL, CREATE.model_copy(update={"start": f"{day(3)}T15:00"}))
    async with process.confirming(plan_id, proxy.hold("PUT")):
        process.group.cancel_scope.cancel()
    clock.skip(process.lease - short_of_a_lease)
    assert ((await process.confirm(plan_id)).status, len(rechecks)) == ("done", count)


async def test_the_call_that_begins_a_plan_rechecks_it_only_before_the_first_step(start, clock, rechecks):
    process = start()
    plan_id = await process.plan(CREATE, CANCEL)

    async def slow():
        clock.skip(process.lease)

    process.before_storing(slow)
    assert ((await process.confirm(plan_id)).status, rechecks) == ("done", [])


# A calendar that has changed


async def test_a_rejection_outranks_a_change_that_is_found_at_the_same_moment(start, account):
    process, other = start(), start()
    plan_id = await process.plan(RETITLE)
    account.put("Work", review(at="12:00"), "review.ics")
    process.before_storing(lambda: other.decide(plan_id, False))
    assert verdict(await process.confirm(plan_id)) == ("blocked", "rejected")


async def test_an_edit_gives_a_fresh_plan_that_is_no_surer_and_that_no_grant_covers(
    start, account, proxy, clock
):
    process = start()
    plan_id = await process.plan(RETITLE.model_copy(update={"confidence": 0.9}))
    account.put("Work", review(at="12:00"), "review.ics")
    result = await process.confirm(plan_id)
    assert result.status == "changed" and "12:00" in result.data["differences"][0]["found"]
    assert result.data["changes"][0]["after"]["start"] == day(2, "12:00").isoformat()
    assert result.data["expires_at"].endswith("+08:00")
    assert (await process.record(plan_id)).ended_at == clock.now
    assert await process.confirm(plan_id) == result
    fresh = await process.confirm(result.data["plan_id"])
    assert (fresh.plan.confidence, fresh.plan.follows_change, proxy.writes) == (0.9, True, [])
    await process.decide(fresh.record.id, True)
    assert (await process.confirm(plan_id)).data["plan_id"] == fresh.record.id


async def test_a_fresh_plan_that_is_concealed_or_erased_is_not_offered(start, account, clock):
    account.add_calendar("Home")
    process = start()
    plan_id = await process.plan(RETITLE)
    account.put("Work", review(at="12:00"), "review.ics")
    fresh = (await process.confirm(plan_id)).data["plan_id"]
    wider = await process.plan(CREATE.model_copy(update={"calendar": "Home"}), extending=fresh)
    assert "plan_id" not in (await start(access={"hidden": ["Home"]}).confirm(plan_id)).data
    erased = replace(await process.record(wider), id="p2", body=None)
    await process.ledger.add(erased, lifecycle.follow(await process.record(plan_id), "p2", clock.now))
    result = await process.confirm(plan_id)
    assert (result.status, "plan_id" in result.data) == ("changed", False)


async def test_an_edit_that_the_server_catches_gives_a_fresh_plan_too(start, account, proxy):
    process = start()
    plan_id = await process.plan(RETITLE)
    proxy.before(lambda: account.put("Work", review("LOCATION:Room 9"), "review.ics"), "PUT")
    result = await process.confirm(plan_id)
    assert (result.status, result.data["changes"][0]["after"]["location"]) == ("changed", "Room 9")


async def test_a_clash_that_has_appeared_is_told_as_far_as_the_reader_may_see_it(start, account, proxy):
    account.add_calendar("Health")
    process = start()
    plan_id = await process.plan(CREATE)
    account.put("Health", timed("Dentist", day(2, "15:00"), 30))
    result = await process.confirm(plan_id)
    assert (result.status, proxy.writes) == ("changed", [])
    assert (
        "Dentist" in result.data["differences"][0]["found"]
        and "15:00" in result.data["differences"][0]["found"]
    )
    concealed = await start(access={"busy_only": ["Health"]}).confirm(plan_id)
    assert concealed.data["warnings"] and "Dentist" not in repr(concealed)


async def test_a_request_that_no_longer_makes_sense_gets_no_fresh_plan(start, account, clock):
    process = start()
    plan_id = await process.plan(RETITLE)
    account.delete("Work", "review.ics")
    result = await process.confirm(plan_id)
    assert (result.status, list(result.data)) == ("changed", ["differences"])
    assert (await process.record(plan_id)).ended_at == clock.now


async def test_an_undo_finds_that_its_event_has_come_back_by_another_way(start, account, proxy):
    process = start()
    plan_id = await process.plan(CANCEL)
    await process.confirm(plan_id)
    undo = await process.plan(PreviewUndo(plan_id=plan_id))
    account.put("Work", review(at="12:00"), "review.ics")
    proxy.clear()
    await process.decide(undo, True)
    assert ((await process.confirm(undo)).status, proxy.writes) == ("changed", [])


async def test_a_deleted_calendar_is_a_change(start, account, clock):
    process = start()
    plan_id = await process.plan(CREATE)
    account.delete("Work")
    result = await process.confirm(plan_id)
    assert result.data == {"differences": [{"field": "calendar", "expected": "Work", "found": "absent"}]}
    assert (await process.record(plan_id)).ended_at == clock.now


async def test_two_calls_that_find_the_same_change_offer_the_same_fresh_plan(start, account, proxy, clock):
    slow, quick = start(), start()
    plan_id = await slow.plan(RETITLE)
    async with slow.confirming(plan_id, proxy.hold("PUT")) as results:
        account.put("Work", review("LOCATION:Room 9"), "review.ics")
        clock.skip(slow.lease)
        first = await quick.confirm(plan_id)
    assert (results[0].status, results[0].data["plan_id"]) == ("changed", first.data["plan_id"])


async def test_a_plan_is_still_changed_where_the_fresh_one_cannot_be_read(start, account):
    process = start()
    plan_id, read = await process.plan(RETITLE), process.ledger.plan
    account.put("Work", review(at="12:00"), "review.ics")
    process.ledger.plan = lambda wanted, users: (read if wanted == plan_id else down)(wanted, users)
    result = await process.confirm(plan_id)
    assert (result.status, list(result.data)) == ("changed", ["differences"])


async def test_a_start_that_passes_while_the_person_decides_is_no_change(start, account, clock):
    process = start(plan_minutes=7 * 24 * 60)
    plan_id = await process.plan(CREATE)
    clock.skip(timedelta(days=3))
    assert (await process.confirm(plan_id)).status == "done"
    assert titles(account, "Work") == ["Review", "Focus"]


# Rights


@pytest.mark.parametrize(
    ("policy", "expected", "words"),
    [
        ({"access": {"read_only": ["Work"]}}, ("preview_only", "read_only"), "“Work” is read-only"),
        ({"access": {"read_only": ["Wrok"]}}, ("failed", "not_configured"), "“Wrok”"),
        ({"tools": ["preview_create"]}, ("preview_only", "read_only"), "without the confirm tool"),
        ({"tools": ["preview_update", "confirm"]}, ("blocked", "tool_unavailable"), "not available"),
        ({"access": {"attendee_domains": ["example.org"]}}, ("blocked", "attendee_not_allowed"), "kim@"),
    ],
)
async def test_no_approval_mends_a_right_that_this_process_lacks(start, proxy, policy, expected, words):
    wide = start()
    plan_id = await wide.plan(PreviewCreate(**CREATE.model_dump() | {"attendees": ["kim@example.net"]}))
    await wide.decide(plan_id, True)
    result = await start(**policy).confirm(plan_id)
    assert (verdict(result), proxy.writes) == (expected, []) and words in result.message
    if result.status == "preview_only":
        assert result.data["changes"][0]["after"]["start"] == day(2, "15:00").isoformat()


async def test_an_outage_is_neither_a_deleted_calendar_nor_a_missing_right(start, proxy):
    process = start()
    plan_id = await process.plan(CREATE)
    proxy.down()
    assert verdict(await process.confirm(plan_id)) == ("failed", "unreachable")
    proxy.up()
    assert (await process.confirm(plan_id)).status == "done"


async def test_another_accounts_outage_does_not_hide_a_missing_right(start, account, proxy):
    plan_id = await start().plan(CREATE)
    proxy.answer(503, path="/away/", times=None)
    away = {
        "name": "away",
        "url": f"{proxy.origin}/away/",
        "username": "me",
        "password_command": ["echo", "x"],
    }
    account.revoke_write("Work")
    assert verdict(await start(accounts=[away]).confirm(plan_id)) == ("preview_only", "read_only")


# Faults


async def test_a_call_that_is_cancelled_between_two_steps_writes_no_more(start, proxy):
    process = start()
    plan_id = await process.plan(CREATE, CANCEL)
    held = proxy.hold("GET", path="review.ics", skip=1)  # the first is the recheck's
    call = asyncio.create_task(process.confirm(plan_id))
    call.add_done_callback(lambda _: held.reached.set())
    await asyncio.to_thread(held.wait)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert [write.method for write in proxy.writes] == ["PUT"]
