"""The entries of a policy that name calendars, and what is remembered of the calendars that they named."""

from dataclasses import replace

import pytest
from pydantic import ValidationError

from guards.model.policy import LEVELS, Access, Grant, Limit, Policy, Preferences, with_folder
from guards.query.access_limits import Binding, Known, Limits, name_digest, strictest
from tests.guards.samples import HOME, ME, WORK


def test_no_calendar_is_both_busy_and_never_busy_however_it_is_spelt():
    with pytest.raises(ValidationError, match="“work” is in both"):
        Preferences(counts_as_busy=["Work"], never_busy=["WORK"])
    policy = Policy(preferences={"counts_as_busy": ["Work"], "never_busy": ["Home"]})
    assert policy.preferences.never_busy == ("Home",)


def test_a_grant_may_allow_an_undo_whose_plan_has_a_request_open():
    grant = Grant(name="undo", actions=["undo"], allow_warnings=["request_may_arrive"])
    assert grant.allow_warnings == ("request_may_arrive",)


def test_a_limit_comes_from_the_configuration_and_conceals_unless_it_is_read_only():
    limits = [Limit(level, "Work") for level in LEVELS]
    assert [limit.conceals for limit in limits] == [False, True, True]
    assert {limit.origin for limit in limits} == {"configuration"}
    assert (strictest(limits), strictest([])) == (limits[-1], None)


def test_the_longest_name_has_the_last_two_parts_of_the_url():
    assert with_folder(replace(WORK, url="https://dav.example.org/dav/me/Work/")) == "office/Work (me/Work)"


def test_a_names_digest_is_what_ledgers_hold():
    assert name_digest("WORK") == "00e13ed7af55b27622f1d6eab5bec014"
    assert name_digest("\ud800") == name_digest("?")  # a lone surrogate, as a bad environment gives


def test_a_listing_adds_bindings_and_replaces_names():
    assert Known() == Known().after_listing([], Access())
    earlier = Known().after_listing([WORK, HOME], Access(hidden=["Work"]))
    known = earlier.after_listing([HOME], Access(read_only=["Home"]))
    bound = {Binding("configuration", name_digest(each.name), each.url) for each in (WORK, HOME)}
    assert known == Known(frozenset(bound), frozenset({name_digest("Home")}))
    assert min(bound) < max(bound)  # the ledger sorts them


def test_new_settings_drop_only_the_persons_bindings_that_are_tighter_than_they_chose():
    entry, names = name_digest("Work"), frozenset({"names"})
    kept = {Binding("settings", entry, WORK.url), Binding("configuration", entry, HOME.url)}
    known = Known(frozenset({*kept, Binding("settings", entry, HOME.url)}), names)
    assert known.after_choosing([WORK, HOME], Access(hidden=["Work"])) == Known(frozenset(kept), names)


def test_the_concealed_urls_are_those_bound_to_a_concealing_entry():
    access = Access(busy_only=["Work"], read_only=["Home"])
    assert Limits(access, {ME.user: Known().after_listing([WORK, HOME], access)}).concealed == {WORK.url}


@pytest.mark.parametrize(
    ("user", "down", "is_stray"), [("away", ["away"], False), ("away", [], True), (ME.user, ["away"], True)]
)
def test_an_entry_is_stray_unless_its_calendar_was_seen_on_an_account_that_is_down(user, down, is_stray):
    access = Access(hidden=["Home"])
    known = {user: Known().after_listing([replace(HOME, me=replace(ME, user=user))], access)}
    assert Limits(access, known).stray([WORK], down) == access.limits() * is_stray
