"""Which requests one step makes, and what is concluded from their answers and the reads after them."""

from unittest import mock

import pytest

from adapters.account.errors import BrokenOff, ConnectFailed, HttpError, Unauthorized
from adapters.account.protocol import Sent
from guards import ical
from guards.model.results import Failed
from guards.plans.placement import Placement
from tests.guards.samples import HOME, WORK, event, move, people, step
from tests.server.flows.memory import (
    CREATE,
    DELETE,
    EARLIER,
    EDIT,
    HERE,
    LOST,
    MOVE,
    NEW,
    OLD,
    STALE,
    THERE,
    on,
    refused,
    throttled,
)

pytestmark = pytest.mark.anyio

DOWN, ACCEPTED = BrokenOff("dav.example.org"), Sent("accepted")
UNSENT, NO_ENTRY = Sent("not_sent", ConnectFailed("dav.example.org")), Sent("refused", Unauthorized())
ELSEWHERE, NO_MOVE = WORK.url + "given.ics", refused(405)
LINKED = event("URL:https://example.org/", title="Retro")


@pytest.mark.parametrize(
    ("one", "held"), [(CREATE, {HERE: NEW}), (EDIT, {HERE: NEW}), (DELETE, {}), (MOVE, {THERE: OLD})]
)
async def test_a_step_is_one_request_and_one_read_of_each_of_its_urls(memory, one, held):
    assert (await memory.write(one)).state == "done"
    assert (memory.methods, memory.held, memory.pauses) == ([one.method], held, [])
    assert memory.reads == [HERE, THERE][: 1 + (one is MOVE)]
    assert (memory.outcome.unanswered, memory.outcome.placement) == (0, None)


async def test_a_large_object_is_compared_and_judged_off_the_event_loop(memory, monkeypatch):
    monkeypatch.setattr("server.flows.threads.SMALL_BYTES", 0)
    with mock.patch.object(memory, "run_in_thread", wraps=memory.run_in_thread) as threaded:
        assert (await memory.write(EDIT)).state == "done"
    assert threaded.call_count == 2


@pytest.mark.parametrize(("reply", "reason"), [(UNSENT, "unreachable"), (NO_ENTRY, "auth_failed")])
async def test_a_request_that_did_not_get_in_needs_no_read(memory, reply, reason):
    memory.replies = [reply]
    with pytest.raises(Failed) as failure:
        await memory.write(EDIT)
    assert (failure.value.reason, memory.record.state, memory.reads) == (reason, "approved", [])


@pytest.mark.parametrize("one", [CREATE, EDIT, DELETE, MOVE])
async def test_a_refusal_is_told_in_the_servers_terms_and_nothing_else_is_tried(memory, one):
    memory.replies = [Sent("refused", HttpError(507))]
    assert ((await memory.write(one)).state, len(memory.sent), memory.pauses) == ("failed", 1, [])
    assert memory.outcome.message != "The server refused the change."


@pytest.mark.parametrize("one", [EDIT, DELETE])
async def test_only_a_move_has_a_way_round_an_unknown_method(memory, one):
    memory.replies = [NO_MOVE]
    assert ((await memory.write(one)).state, len(memory.sent)) == ("failed", 1)


@pytest.mark.parametrize(
    ("reply", "read_back"), [(None, LINKED), (Sent("accepted", etag='"9"'), None), (LOST, None)]
)
async def test_an_addition_is_the_servers_own_only_under_the_etag_of_its_acceptance(memory, reply, read_back):
    memory.replies = [memory.applied(reply, after=LINKED)]
    assert ((await memory.write(EDIT)).state, memory.outcome.read_back) == ("done", read_back)


@pytest.mark.parametrize(("reply", "state"), [(ACCEPTED, "mismatch"), (STALE, "changed")])
async def test_an_edit_by_someone_else_is_told_in_the_plans_zone(memory, reply, state):
    memory.replies = [memory.after(lambda: memory.put(HERE, EARLIER), reply)]
    assert (await memory.write(EDIT)).state == state
    assert any("16:00" in each.found for each in memory.outcome.differences)


# A write that shows late


@pytest.mark.parametrize(("late", "state"), [(1, "done"), (5, "done"), (6, "failed")])
async def test_an_accepted_write_has_five_seconds_to_show(memory, late, state):
    memory.replies = [Sent("accepted", location=ELSEWHERE)]

    async def sleep(seconds):
        memory.pauses.append(seconds)
        if len(memory.pauses) == late:
            memory.put(ELSEWHERE, NEW)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("anyio.sleep", sleep)
        assert (await memory.write(CREATE)).state == state
    assert memory.pauses == [0.2, 0.4, 0.8, 1.6, 2.0][:late] and len(memory.sent) == 1


async def test_what_shows_at_the_last_read_is_told_in_the_plans_zone(memory):
    memory.replies = [ACCEPTED]
    memory.faults = [*[None] * 10, lambda: memory.put(HERE, EARLIER)]
    assert (await memory.write(CREATE)).state == "mismatch"
    assert any("16:00" in each.found for each in memory.outcome.differences)


@pytest.mark.parametrize(("replies", "is_awaited"), [([STALE], False), ([LOST, STALE], True)])
async def test_a_false_condition_is_waited_on_only_if_an_earlier_request_may_be_why(
    memory, replies, is_awaited
):
    memory.replies = [*replies]
    await memory.write(EDIT)
    assert bool(memory.pauses) == is_awaited


# A lost request


@pytest.mark.parametrize("second", [LOST, UNSENT, NO_ENTRY, refused(403), throttled(0)])
async def test_whatever_stops_a_second_request_the_first_may_still_arrive(memory, second):
    memory.replies = [LOST, second]
    record = await memory.write(EDIT)
    assert (record.state, record.progress.claim.answer, memory.pauses) == ("unknown", None, [])
    assert [claim.repeated for claim in memory.claims] == [False, True]


@pytest.mark.parametrize(("second", "unanswered"), [(None, 1), (LOST, 1), (STALE, 0)])
async def test_of_two_requests_one_stays_open_unless_the_second_was_refused(memory, second, unanswered):
    memory.replies = [LOST, memory.applied(second)]
    assert ((await memory.write(EDIT)).state, memory.outcome.unanswered) == ("done", unanswered)


async def test_a_second_request_that_is_accepted_and_does_not_show_ends_the_step(memory):
    memory.replies = [LOST, ACCEPTED]
    assert ((await memory.write(EDIT)).state, memory.outcome.unanswered) == ("failed", 2)


@pytest.mark.parametrize(
    ("one", "faults"), [(step(OLD, NEW, at=on("sogo")), []), (EDIT, [DOWN])], ids=["unconditional", "unread"]
)
async def test_a_lost_request_is_repeated_only_if_that_is_safe(memory, one, faults):
    memory.replies, memory.faults = [LOST], [*faults]
    record = await memory.write(one)
    assert (record.state, record.progress.claim.answer, len(memory.sent)) == ("unknown", None, 1)


async def test_a_request_that_a_later_call_sends_again_is_a_second_one(memory):
    memory.begin(EDIT, long=True, until=memory.clock.now)
    memory.replies = [refused(403)]
    assert ((await memory.run()).state, [claim.repeated for claim in memory.claims]) == ("unknown", [True])


# Where the object is


@pytest.mark.parametrize(
    ("location", "url", "data", "is_found"),
    [
        (ELSEWHERE, ELSEWHERE, NEW, True),
        (ELSEWHERE, HERE, NEW, True),
        ("", WORK.url + "review.ics", NEW, True),
        (ELSEWHERE, ELSEWHERE, ical.with_uid(NEW, "another"), False),
    ],
)
async def test_a_new_object_is_known_by_its_uid_at_any_other_url(memory, location, url, data, is_found):
    memory.replies = [memory.applied(Sent("accepted", location=location), url=url, after=data)]
    assert (await memory.write(CREATE)).state == ("done" if is_found else "failed")
    assert memory.outcome.placement == (Placement(url=url) if is_found and url != HERE else None)


async def test_no_url_is_read_twice_for_one_finding(memory):
    memory.replies = [Sent("refused", HttpError(507), location=HERE)]
    await memory.write(CREATE)
    assert memory.reads == [HERE, WORK.url + "review.ics"]


async def test_a_moved_object_is_followed_to_where_the_server_says(memory):
    given = HOME.url + "given.ics"
    memory.replies = [memory.applied(Sent("accepted", location=given), destination=given)]
    assert ((await memory.write(MOVE)).state, memory.outcome.placement) == ("done", Placement(url=given))


async def test_an_answer_and_its_location_are_kept_while_the_object_cannot_be_read(memory):
    memory.replies = [memory.applied(Sent("accepted", location=ELSEWHERE), url=ELSEWHERE)]
    memory.faults = [DOWN]
    claim = (await memory.write(CREATE)).progress.claim
    assert (claim.answer, claim.placement, memory.pauses) == ("accepted", Placement(url=ELSEWHERE), [])
    assert ((await memory.run()).state, len(memory.sent)) == ("done", 1)


async def test_what_shows_at_the_first_read_is_told_in_the_plans_zone(memory):
    memory.replies = [memory.applied(after=EARLIER)]
    assert ((await memory.write(CREATE)).state, memory.pauses) == ("mismatch", [])
    (start,) = (each for each in memory.outcome.differences if each.field == "start")
    assert "16:00" in start.found


# A move by copy


@pytest.mark.parametrize(
    ("profile", "reply", "is_copied"),
    [
        ("unknown", NO_MOVE, True),
        ("unknown", refused(501), True),
        ("unknown", refused(403), False),
        ("unknown", STALE, False),
        ("icloud", refused(403), True),
        ("icloud", STALE, True),
        ("icloud", ACCEPTED, False),
        ("sogo", NO_MOVE, False),
    ],
)
async def test_a_move_goes_by_copy_where_the_server_lacks_move(memory, profile, reply, is_copied):
    memory.replies = [reply]
    assert (await memory.write(move(OLD, at=on(profile)))).state == ("done" if is_copied else "failed")
    assert memory.methods == (["move", "create", "delete"] if is_copied else ["move"])
    assert [claim.by_copy for claim in memory.claims] == [False, True, True][: len(memory.sent)]
    assert memory.held == {THERE if is_copied else HERE: OLD} and "guests" not in memory.outcome.message


async def test_a_meeting_is_not_moved_by_copy_and_the_result_says_why(memory):
    memory.replies = [NO_MOVE]
    await memory.write(move(event(*people("me", "kim"))))
    assert (memory.methods, memory.outcome.reason) == (["move"], "refused")
    assert "cancel it for the guests" in memory.outcome.message


async def test_nothing_is_copied_of_an_original_that_has_been_edited(memory):
    memory.replies = [memory.after(lambda: memory.put(HERE, EARLIER), NO_MOVE)]
    assert ((await memory.write(MOVE)).state, memory.methods) == ("changed", ["move"])
    memory.begin(MOVE, by_copy=True)
    memory.put(HERE, EARLIER)
    assert ((await memory.run(holding=True)).state, memory.methods) == ("changed", ["move"])
    assert memory.outcome.message == ""


async def test_nothing_is_copied_while_the_original_cannot_be_read(memory):
    memory.faults = [DOWN]
    assert ((await memory.write(MOVE, by_copy=True)).progress.claim.answer, memory.sent) == ("stale", [])


@pytest.mark.parametrize(("copy", "methods", "state"), [(OLD, ["delete"], "done"), (EARLIER, [], "mismatch")])
async def test_a_copy_that_is_there_already_is_not_made_again(memory, copy, methods, state):
    memory.put(THERE, copy)
    assert ((await memory.write(MOVE, by_copy=True)).state, memory.methods) == (state, methods)
    assert all("16:00" in each.found for each in memory.outcome.differences if each.field == "start")
    assert memory.outcome.differences or state == "done"


async def test_each_half_of_a_move_by_copy_has_a_claim_that_outlasts_it(memory):
    def slow():
        memory.clock.skip(memory.lease)

    memory.faults, memory.replies = [slow], [memory.applied(then=slow)]
    assert (await memory.write(MOVE, by_copy=True)).state == "done"
    assert memory.claims[1].until - memory.claims[0].until == memory.lease


@pytest.mark.parametrize(
    ("removal", "state", "answer"),
    [
        ([NO_ENTRY], "mismatch", None),
        ([refused(403)], "mismatch", None),
        ([LOST, LOST], "unknown", None),
        ([throttled(None)], "unknown", "throttled"),
    ],
)
async def test_a_copy_stands_whatever_becomes_of_the_removal(memory, removal, state, answer):
    memory.replies = [None, *removal]
    record = await memory.write(MOVE, by_copy=True)
    assert (record.state, memory.held) == (state, {HERE: OLD, THERE: OLD})
    assert (record.progress.claim and record.progress.claim.answer) == answer


@pytest.mark.parametrize("removal", [NO_ENTRY, refused(403)])
async def test_a_copy_that_stands_beside_its_original_is_kept_for_the_undo(memory, removal):
    memory.replies = [None, removal]
    await memory.write(MOVE, by_copy=True)
    assert memory.outcome.read_back == OLD


async def test_a_copy_that_was_edited_after_its_original_went_counts_as_written(memory):
    memory.begin(MOVE, by_copy=True)
    memory.put(THERE, EARLIER)
    del memory.objects[HERE]
    assert ((await memory.run(holding=True)).state, memory.sent) == ("mismatch", [])
    assert memory.outcome.message.startswith("The change was written")


async def test_a_copy_counts_as_accepted_while_nothing_can_be_read_after_a_refused_removal(memory):
    memory.replies = [None, memory.after(lambda: memory.faults.extend([DOWN] * 9), refused(403))]
    record = await memory.write(MOVE, by_copy=True)
    assert (record.progress.claim.answer, memory.held) == ("accepted", {HERE: OLD, THERE: OLD})


async def test_the_original_stays_while_its_copy_cannot_be_read(memory):
    memory.replies = [memory.applied(then=lambda: memory.faults.extend([DOWN] * 9))]
    record = await memory.write(MOVE, by_copy=True)
    assert (record.progress.claim.answer, memory.methods) == ("accepted", ["create"])


async def test_a_copy_whose_reply_was_lost_stands_too(memory):
    memory.replies = [memory.applied(LOST), NO_ENTRY]
    assert (await memory.write(MOVE, by_copy=True)).state == "mismatch"


@pytest.mark.parametrize(("replies", "unanswered"), [([], 0), ([LOST], 1), ([None, LOST], 1)])
async def test_a_lost_request_of_either_half_stays_open(memory, replies, unanswered):
    memory.replies = [*replies]
    assert (await memory.write(MOVE, by_copy=True)).state == "done"
    assert memory.outcome.unanswered == unanswered


async def test_the_place_of_a_copy_is_recorded_before_the_original_goes(memory):
    given = HOME.url + "given.ics"
    memory.replies = [memory.applied(Sent("accepted", location=given), url=given)]
    assert ((await memory.write(MOVE, by_copy=True)).state, memory.held) == ("done", {given: OLD})
    assert memory.claims[1].placement == memory.outcome.placement == Placement(url=given)
