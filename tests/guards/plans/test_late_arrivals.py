"""Requests that went unanswered: how they are counted, recognised when they arrive, and recorded."""

from dataclasses import replace
from datetime import timedelta

import pytest

from guards.checks import verify
from guards.model.results import Difference
from guards.plans import lifecycle
from guards.plans.progress import Claim, Outcome, Progress
from tests.guards.samples import EXPIRY, HOME, NOW, WAITING, ZONE, event, move, step, stored

LATER, LEASE = NOW + timedelta(hours=1), timedelta(seconds=20)
OLD, NEW, ROOM = event(), event(title="Retro"), "LOCATION:Room 9"
CREATE, RETITLE, DELETE, MOVE = step(None, NEW), step(OLD, NEW), step(OLD, None), move(OLD)
MOVED_AND_EDITED = step(OLD, NEW, at=HOME)
DIFFERENCES = (Difference("title", "Retro", "Theirs"),)

DONE = Outcome(state="done", at=NOW)
LOST = Outcome(state="failed", reason="not_stored", at=NOW, unanswered=2)


def record(state, *outcomes, steps=2, **progress):
    return replace(WAITING, state=state, step_count=steps, progress=Progress(outcomes=outcomes, **progress))


def test_an_outcome_stored_without_counts_has_no_request_open_and_none_late():
    outcome = Outcome.model_validate({"state": "done"})
    assert (outcome.unanswered, outcome.late, Claim(until=NOW).repeated) == (0, False, False)


@pytest.mark.parametrize(
    ("outcome", "took_effect", "may_arrive", "may_yet_write"),
    [
        (DONE, True, False, False),
        (Outcome(state="mismatch", at=NOW, unanswered=1), True, True, False),
        (LOST, False, True, True),
        (Outcome(state="failed", reason="not_stored", at=NOW), False, False, False),
        (Outcome(state="failed", reason="not_stored"), False, True, True),  # as 0.2.0 stored it
        (Outcome(state="failed", reason="refused"), False, False, False),
    ],
)
def test_what_an_outcome_leaves_open(outcome, took_effect, may_arrive, may_yet_write):
    assert (outcome.took_effect, outcome.may_arrive) == (took_effect, may_arrive)
    assert record("partial", DONE, outcome).may_yet_write is may_yet_write


@pytest.mark.parametrize(
    ("state", "claim", "second"),
    [
        ("unknown", Claim(until=NOW), "unknown"),
        ("unknown", None, "not_started"),
        ("partial", Claim(until=NOW), "not_started"),
    ],
)
def test_only_a_step_that_a_running_plan_has_claimed_is_unknown(state, claim, second):
    assert record(state, DONE, steps=3, claim=claim).step_states == ["done", second, "not_started"]


def test_a_plan_counts_as_being_written_until_its_end_its_claim_or_a_lease_after_its_last_step():
    claimed = record("unknown", DONE, DONE, steps=4, claim=Claim(until=EXPIRY))
    assert claimed.writing_until(LEASE) == EXPIRY
    assert lifecycle.settle(claimed, DONE, LATER).writing_until(LEASE) == LATER + LEASE
    assert lifecycle.settle(claimed, LOST, LATER).writing_until(LEASE) == LATER
    assert record("unknown").writing_until(LEASE) == WAITING.created_at + LEASE


@pytest.mark.parametrize(("steps", "state"), [(2, "done"), (3, "partial")])
def test_a_step_that_arrives_late_counts_and_starts_no_other(steps, state):
    arrived = lifecycle.arrive(record("partial", DONE, LOST, steps=steps), 1, DONE, LATER)
    assert arrived.state == state
    assert arrived.progress.outcomes == (DONE, Outcome(state="done", at=LATER, late=True, unanswered=1))


def test_a_changed_plan_whose_request_arrives_loses_its_successor_and_reports_what_was_found():
    changed = record("changed", Outcome(state="changed"), steps=1, successor="p2")
    arrived = lifecycle.arrive(changed, 0, Outcome(state="mismatch", differences=DIFFERENCES), LATER)
    progress = arrived.progress
    assert (arrived.state, progress.successor, progress.differences) == ("mismatch", None, DIFFERENCES)
    assert progress.outcomes[0].unanswered == 0


def test_a_second_copy_of_a_written_step_changes_only_its_count_and_time():
    written = record("done", Outcome(state="done", read_back=NEW, at=NOW, unanswered=1), DONE)
    again = Outcome(state="done", read_back=NEW, at=LATER, late=True)
    assert lifecycle.arrive(written, 0, Outcome(state="mismatch"), LATER) == record("done", again, DONE)


@pytest.mark.parametrize(("at", "kept"), [(NOW, NOW), (None, LATER)])
def test_an_overtaken_request_can_no_longer_arrive(at, kept):
    overtaken = lifecycle.overtake(record("partial", DONE, LOST.model_copy(update={"at": at})), 1, LATER)
    assert overtaken == record("partial", DONE, Outcome(state="failed", reason="not_stored", at=kept))


@pytest.mark.parametrize(
    ("answer", "held", "unanswered"),
    [
        ("lost", NEW, 0),
        ("lost", event(ROOM, title="Retro"), 0),
        ("lost", OLD, 1),
        ("refused", OLD, 0),
        ("accepted", OLD, 1),
    ],
    ids=["planned", "overlaid", "old", "refused", "slow to show"],
)
def test_a_request_is_open_unless_it_was_refused_or_shows(answer, held, unanswered):
    finding = verify.find(RETITLE, stored(held), None, ZONE)
    assert verify.judge(RETITLE, answer, finding, None, ZONE).unanswered == unanswered
    claim = Claim(until=NOW, answer=None if answer == "lost" else answer, repeated=True)
    assert verify.judge_claim(RETITLE, claim, finding, ZONE).unanswered == unanswered + 1


def test_another_calls_step_is_reported_in_the_users_zone():
    finding = verify.find(RETITLE, stored(event(end="20310304T110000Z")), None, ZONE)
    (difference,) = verify.judge_claim(RETITLE, Claim(until=NOW), finding, ZONE).differences
    assert "19:00" in difference.found


@pytest.mark.parametrize(
    ("later", "earlier", "covers_up"),
    [
        (CREATE, DELETE, False),
        (CREATE, CREATE, True),
        (step(None, NEW, name="b.ics"), CREATE, False),
        (RETITLE, RETITLE, True),
        (RETITLE, DELETE, False),
        (RETITLE, MOVE, False),
        (DELETE, DELETE, True),
        (MOVED_AND_EDITED, MOVE, True),
        (MOVED_AND_EDITED, RETITLE, False),
    ],
)
def test_which_later_write_hides_whether_a_request_arrived(later, earlier, covers_up):
    assert verify.covers_up(later, earlier) is covers_up


@pytest.mark.parametrize(("earlier", "at"), [(RETITLE, RETITLE.calendar), (MOVE, HOME.place)])
def test_what_a_later_plan_found_stands_in_for_a_read(earlier, at):
    longer = event(end="20310304T110000Z", title="Retro")
    later = step(longer, None, calendar=at, url=at.url + "a.ics", etag='"2"')
    finding = verify.as_found_by(later, earlier, ZONE)
    assert (finding.held, finding.stored.url, finding.stored.etag) == ("overlaid", later.url, '"2"')
    assert any("19:00" in difference.found for difference in finding.differences)


def test_a_later_step_without_an_etag_tells_by_its_content():
    finding = verify.as_found_by(step(NEW, None, etag=None), CREATE, ZONE)
    assert (finding.held, finding.stored.etag) == ("planned", "")


def test_a_later_creation_shows_that_the_url_was_free():
    assert verify.as_found_by(CREATE, CREATE, ZONE) == verify.find(CREATE, None, None, ZONE)
