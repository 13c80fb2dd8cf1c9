"""A plan's states, and a person's word on it."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from guards import lifecycle
from guards.authorization import consent
from guards.lifecycle import TRANSITIONS, Claim, Outcome, Record

NOW = datetime(2031, 3, 4, tzinfo=UTC)
RECORD = Record("p1", "me", "{}", NOW, NOW + timedelta(minutes=15), step_count=2)


@pytest.mark.parametrize(
    ("steps", "state"),
    [
        (["done"], "unknown"),
        (["done", "done"], "done"),
        (["done", "mismatch"], "mismatch"),
        (["done", "failed"], "partial"),
        (["done", "changed"], "partial"),
        (["mismatch"], "partial"),
        (["failed"], "failed"),
        (["changed"], "changed"),
    ],
)
def test_a_plan_ends_as_if_nothing_were_written_only_when_nothing_was(steps, state):
    record = lifecycle.begin(RECORD, "cli", Claim(until=NOW), NOW)
    for step in steps:
        record = lifecycle.settle(record, Outcome(state=step), NOW)
    assert record.state == state
    assert record.may_have_written == (steps[0] in ("done", "mismatch"))


@pytest.mark.parametrize("state", ["done", "failed", "changed", "rejected", "superseded"])
def test_a_plan_that_has_ended_cannot_be_approved_or_begun(state):
    ended = replace(RECORD, state=state)
    assert consent.decide(ended, "cli", True, ended.digest, NOW) is None
    with pytest.raises(ValueError, match="cannot go"):
        lifecycle.begin(ended, "cli", Claim(until=NOW), NOW)


@pytest.mark.parametrize("other", [{"body": "{ }"}, {"user": "you"}, {"id": "p2"}])
def test_an_approval_is_for_one_users_very_plan(other):
    approved = consent.decide(RECORD, "cli", True, RECORD.digest, NOW)
    assert approved.is_approved and not replace(approved, **other).is_approved
    assert consent.decide(replace(RECORD, **other), "cli", True, RECORD.digest, NOW) is None


def test_an_approval_can_be_taken_back_until_the_write_begins():
    approved = consent.decide(RECORD, "cli", True, RECORD.digest, NOW)
    assert consent.decide(approved, "cli", False, RECORD.digest, NOW).state == "rejected"
    begun = lifecycle.begin(approved, "cli", Claim(until=NOW), NOW)
    assert consent.decide(begun, "cli", False, RECORD.digest, NOW) is None


def test_the_docs_show_the_transition_table():
    page = (Path(__file__).parents[2] / "docs" / "ledger.md").read_text("utf-8")
    table = page.partition("| From | To |")[2].partition("\n\n")[0]
    rows = filter(None, (re.findall(r"`(\w+)`", line) for line in table.splitlines()))
    assert {source: set(targets) for source, *targets in rows} == TRANSITIONS
