"""Which calendars an entry limits, and what an entry that limits none holds back."""

from dataclasses import replace

import pytest

from guards.model.calendars import Collection, Identity, Rights
from guards.model.policy import Access
from guards.model.results import Failed
from guards.query.access_limits import Binding, Known, name_digest
from guards.query.calendar_list import calendar_list, calendar_refs

HOME = Identity("home", "https://home.test/me/", "Me", (), False)
OFFICE = Identity("office", "https://office.test/me/", "Me", (), False)
DOWN = {"office": Failed("unreachable", "No answer.")}


def listing(me=HOME, **names):
    """Calendars by the last part of their address."""
    rights = Rights(read=True, create=True, edit=True, delete=True)
    return [(me, Collection(f"{me.user}{folder}/", name, rights, True, "")) for folder, name in names.items()]


def seen(listed, access):
    return {listed[0][0].user: Known().after_listing(calendar_refs(listed), access)}


def levels(found):
    return {calendar.name: calendar.access for calendar in found.calendars}


@pytest.mark.parametrize("entry", ["personal", "home/Personal", "home/Personal (me/a)"])
@pytest.mark.parametrize(("key", "level"), [("hidden", None), ("busy_only", "busy"), ("read_only", "read")])
def test_a_limit_stays_on_a_renamed_calendar(entry, key, level):
    access = Access(**{key: [entry]})
    known = seen(listing(a="Personal", w="Work"), access)

    found = calendar_list(listing(a="Old", w="Work"), {}, access, known=known)

    assert (levels(found).get("Old"), levels(found)["Work"], found.writes_stopped) == (level, "write", None)
    assert (f"{HOME.user}a/" in found.concealed) == (key != "read_only")


def test_an_entry_keeps_its_calendar_when_it_is_respelt_or_moved_to_another_list():
    known = seen(listing(a="Personal"), Access(read_only=["Personal"]))
    found = calendar_list(listing(a="Old", b="Personal"), {}, Access(busy_only=["PERSONAL"]), known=known)

    assert levels(found) == {"Old": "busy", "Personal": "busy"}


def test_a_persons_own_binding_does_not_count_for_the_files_entry_of_that_name():
    known = {HOME.user: Known(frozenset({Binding("settings", name_digest("Personal"), f"{HOME.user}a/")}))}

    assert levels(
        calendar_list(listing(a="Old", b="Personal"), {}, Access(hidden=["Personal"]), known=known)
    ) == {"Old": "write"}


def test_a_hidden_calendar_that_takes_anothers_name_does_not_show_in_that_name():
    access = Access(hidden=["Personal"])
    known = seen(listing(a="Personal"), access)

    assert levels(calendar_list(listing(a="Work", w="Work"), {}, access, known=known)) == {"Work": "write"}


def test_the_namesake_of_a_calendar_that_is_hidden_by_its_address_keeps_its_long_name():
    access, listed = Access(hidden=["home/Work (me/a)"]), listing(a="Work", b="Work")

    assert levels(calendar_list(listed, {}, access, known=seen(listed, access))) == {
        "home/Work (me/b)": "write"
    }


@pytest.mark.parametrize("key", ["hidden", "busy_only", "read_only"])
@pytest.mark.parametrize("how", ["by its account", "bound", "last seen"])
def test_an_entry_that_is_known_to_be_for_the_account_that_is_down_stops_nothing(key, how):
    access = Access(**{key: ["office/Team" if how == "by its account" else "team"]})
    office = seen(listing(OFFICE, t="Team"), access if how == "bound" else Access())[OFFICE.user]
    known = {"bound": replace(office, names=frozenset()), "last seen": office}.get(how, Known())

    found = calendar_list(listing(w="Work"), DOWN, access, known={OFFICE.user: known})

    assert (levels(found), found.outages, found.writes_stopped) == ({"Work": "write"}, DOWN, None)


@pytest.mark.parametrize("key", ["hidden", "busy_only"])
def test_a_concealing_entry_that_nobody_can_place_shows_no_calendar_and_is_not_quoted(key):
    access = Access(**{key: ["Dairy"]}, read_only=["Gone"])

    found = calendar_list(listing(d="Diary"), DOWN, access, known=seen(listing(OFFICE, t="Team"), access))

    message = found.outages["home"].result.message
    assert (found.calendars, list(found.outages)) == ([], ["home", "office"])
    assert "No answer." in message and f"access.{key}" in message and "Dairy" not in message


@pytest.mark.parametrize(("outages", "reason"), [({}, "not_configured"), (DOWN, "unreachable")])
def test_a_read_only_entry_that_nobody_can_place_stops_only_writes(outages, reason):
    access = Access(read_only=["Famly"])

    found = calendar_list(listing(f="Family"), outages, access, known=seen(listing(OFFICE, t="Team"), access))

    assert (list(levels(found)), found.outages, found.writes_stopped.reason) == (["Family"], outages, reason)
