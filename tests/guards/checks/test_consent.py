"""A person's word on a plan, and the one-time secrets by which it arrives."""

from dataclasses import replace
from datetime import timedelta
from typing import get_args

import pytest

from guards.checks import consent
from guards.plans.lifecycle import State
from tests.guards.samples import APPROVED, EXPIRY, NOW, WAITING

LATER = NOW + timedelta(seconds=5)
ANOTHER_PLAN = pytest.mark.parametrize("other", [{"body": "{ }"}, {"user": "you"}, {"id": "p2"}])


def test_an_approval_records_its_channel():
    assert consent.decide(WAITING, "cli", True, WAITING.digest, NOW) == APPROVED
    assert get_args(consent.Channel) == ("elicitation", "cli", "page", "card")


@ANOTHER_PLAN
def test_a_decision_is_for_one_users_very_plan(other):
    assert APPROVED.is_approved and not replace(APPROVED, **other).is_approved
    for approve in (True, False):
        assert consent.decide(replace(WAITING, **other), "cli", approve, WAITING.digest, NOW) is None


def test_a_rejection_leaves_nothing_of_an_earlier_approval():
    rejected = consent.decide(APPROVED, "page", False, APPROVED.digest, LATER)
    assert (rejected.state, rejected.ended_at) == ("rejected", LATER)
    assert (rejected.is_approved, rejected.authorized_by) == (False, None)


@pytest.mark.parametrize("when", [NOW, EXPIRY])
@pytest.mark.parametrize("state", get_args(State))
def test_a_plan_is_approved_while_it_waits_and_can_be_rejected_until_its_write_begins(state, when):
    record = replace(consent.issue_card_secret(WAITING, "secret", NOW), state=state)
    waits = when < EXPIRY and state == "needs_approval"
    unbegun = when < EXPIRY and state in ("needs_approval", "approved")
    assert bool(consent.decide(record, "cli", True, record.digest, when)) == waits
    assert bool(consent.ask(record, "client", "token", when)) == waits
    assert bool(consent.decide(record, "cli", False, record.digest, when)) == unbegun
    assert bool(consent.issue_card_secret(record, "another", when)) == unbegun
    assert bool(consent.take_card_secret(record, "secret", when)) == unbegun


def test_each_client_is_asked_once_even_after_it_has_answered():
    asked = consent.ask(consent.ask(WAITING, "one", "first", NOW), "other", "second", NOW)
    answered, _ = consent.take_answer(asked, "first", NOW)
    for record in (asked, answered):
        assert [consent.ask(record, client, "third", NOW) for client in ("one", "other")] == [None, None]


def test_a_forms_token_works_once_and_tells_how_long_the_form_was_open():
    asked = consent.ask(consent.ask(WAITING, "one", "first", NOW), "other", "second", NOW)
    answered, open_for = consent.take_answer(asked, "second", LATER)
    assert (answered.state, open_for) == ("needs_approval", LATER - NOW)
    assert [consent.take_answer(answered, token, LATER) for token in ("second", "", "guess")] == [None] * 3
    assert consent.take_answer(answered, "first", LATER)


def test_a_cards_secret_works_once_and_leaves_the_other_cards_open():
    issued = consent.issue_card_secret(consent.issue_card_secret(WAITING, "first", NOW), "second", NOW)
    taken = consent.take_card_secret(issued, "first", NOW)
    assert taken.state == "needs_approval"
    assert [consent.take_card_secret(taken, secret, NOW) for secret in ("first", "", "guess")] == [None] * 3
    assert consent.take_card_secret(taken, "second", NOW)


@ANOTHER_PLAN
def test_a_cards_secret_is_for_the_plan_that_it_showed(other):
    issued = consent.issue_card_secret(WAITING, "secret", NOW)
    assert consent.take_card_secret(replace(issued, **other), "secret", NOW) is None


def test_the_latest_sixteen_cards_stay_open():
    record = WAITING
    for number in range(20):
        record = consent.issue_card_secret(record, str(number), NOW)
    assert [n for n in range(20) if consent.take_card_secret(record, str(n), NOW)] == list(range(4, 20))


def test_whoever_reads_the_ledger_learns_no_token_and_no_secret():
    record = consent.issue_card_secret(consent.ask(WAITING, "client", "t0ken", NOW), "s3cret", NOW)
    stored = record.progress.model_dump_json()
    assert "t0ken" not in stored and "s3cret" not in stored
