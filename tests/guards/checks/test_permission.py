"""Whether the user may make a change at all."""

from dataclasses import replace

import pytest
from pydantic import TypeAdapter

from guards import ical
from guards.checks import permission
from guards.model.events import Person
from guards.model.policy import Access
from guards.model.results import Blocked, ToolStop
from guards.plans.effects import is_meeting, newcomers
from guards.plans.plan import Intent, ObjectChange
from tests.guards.samples import (
    ALL_RIGHTS,
    HOME,
    ME,
    WORK,
    ZONE,
    calendar,
    directory,
    event,
    move,
    people,
    series,
    step,
)

ALONE = event()
MINE = event(*people("me", "me", "kim"))
KIMS = event(*people("kim", "kim", "me"))
PRIVATE = event("CLASS:PRIVATE")
SHARED = calendar("Team", owned=False)
NO_ADDRESS = calendar("Work", me=replace(ME, addresses=("https://dav.example.org/me/",)))


def refusal(check, *arguments, **named):
    """The reason for which `check` stops the call, or None."""
    try:
        check(*arguments, **named)
    except ToolStop as stop:
        assert stop.result.message
        return stop.result.data["reason"]
    return None


def check_role(kind, data, at=WORK, **edit):
    on_event = {"zone": "UTC", "calendar_url": "", "url": "", "key": "", "scope": None, "spare_uid": ""}
    intent = TypeAdapter(Intent).validate_python(
        on_event | {"kind": kind, "edit": ical.Edit(**edit), "response": "accepted"}
    )
    item = ical.read(data)
    permission.check_role(intent.purpose, item, item.first(ZONE), at)


@pytest.mark.parametrize(
    ("data", "at"),
    [
        (ALONE, calendar("Health", access="busy")),
        (PRIVATE, SHARED),
        (series(second=["CLASS:PRIVATE"]), SHARED),
    ],
    ids=["busy only", "someone else's private event", "one private occurrence"],
)
def test_an_event_whose_text_is_concealed_is_not_even_previewed(data, at):
    with pytest.raises(ToolStop, match="Only the time") as stop:
        check_role("cancel", data, at)
    result = stop.value.result
    assert (result.status, result.data) == ("preview_only", {"changes": [], "reason": "read_only"})


@pytest.mark.parametrize(
    ("kind", "data", "edit", "reason"),
    [
        ("cancel", ALONE, {}, None),
        ("cancel", PRIVATE, {}, None),
        ("cancel", MINE, {}, None),
        ("cancel", event(*people("airline")), {}, None),
        ("cancel", KIMS, {}, "not_organizer"),
        ("cancel", series(second=people("kim", "me")), {}, "not_organizer"),
        ("reschedule", KIMS, {}, "not_organizer"),
        ("update", MINE, {"title": "Retro"}, None),
        ("update", KIMS, {"title": "Retro"}, "not_organizer"),
        ("update", KIMS, {"reminders": (10,), "title": "Retro"}, "not_organizer"),
        ("update", KIMS, {"reminders": (10,)}, None),
        ("respond", KIMS, {}, None),
        ("respond", ALONE, {}, "not_invited"),
        ("respond", MINE, {}, "not_invited"),
        ("respond", event(*people("kim", "lee")), {}, "not_invited"),
    ],
)
def test_an_organizer_changes_a_meeting_and_a_guest_only_answers_or_sets_reminders(kind, data, edit, reason):
    assert refusal(check_role, kind, data, **edit) == reason


def test_in_a_read_only_calendar_the_missing_right_is_left_to_be_the_reason():
    assert refusal(check_role, "cancel", KIMS, calendar("Team", access="read")) is None


@pytest.mark.parametrize(
    ("kind", "data", "at", "advice"),
    [
        ("cancel", KIMS, WORK, "^“kim@example.org” organizes .* accept or decline"),
        ("cancel", KIMS, NO_ADDRESS, "organized by “kim@example.org”.*CALWARDEN_EMAIL"),
        ("respond", KIMS, NO_ADDRESS, "which guest you are.*CALWARDEN_EMAIL"),
        ("respond", event(*people("kim", "lee")), WORK, "no invitation to you.* other_emails"),
        ("respond", ALONE, WORK, r"nothing to answer\.$"),
        ("respond", ALONE, NO_ADDRESS, r"nothing to answer\.$"),
    ],
)
def test_a_refusal_gives_the_advice_that_can_help(kind, data, at, advice):
    with pytest.raises(Blocked, match=advice):
        check_role(kind, data, at)


@pytest.mark.parametrize(
    ("write", "has_guests", "new_guests"),
    [
        (step(None, ALONE), False, []),
        (step(None, event(*people("airline"))), False, []),
        (step(None, event(*people("me", "me"))), False, []),
        (step(None, MINE), True, ["kim"]),
        (step(MINE, None), True, []),
        (step(MINE, ALONE), True, []),
        (step(MINE, event(*people("me", "kim", "lee"))), True, ["lee"]),
        (step(series(), series(second=people("me", "lee"))), True, ["lee"]),
        (move(MINE), True, []),
    ],
)
def test_a_step_is_a_meeting_if_anyone_else_is_in_it_before_or_after(write, has_guests, new_guests):
    assert is_meeting(write) == has_guests
    assert [person.email.partition("@")[0] for person in newcomers(write)] == new_guests


def test_the_guests_of_a_split_series_are_not_new_to_its_second_half():
    split = ObjectChange(actions=frozenset({"update"}), before=MINE, after=MINE)
    assert newcomers(step(None, MINE, revisions=(split,))) == []


def test_in_another_account_the_users_own_address_from_the_first_is_a_new_guest():
    elsewhere = calendar("Club", me=replace(ME, addresses=("me@club.example",)))
    copy = step(MINE, MINE, at=elsewhere, moves_from=WORK.place)
    assert [person.email for person in newcomers(copy)] == ["me@example.org"]


@pytest.mark.parametrize(
    ("domains", "address", "reason"),
    [
        (None, "kim@anywhere.example", None),
        (["example.org"], "kim@example.org", None),
        (["example.org"], '"kim@home"@example.org', None),
        (["example.org"], "kim@example.org@other.example", "attendee_not_allowed"),
        (["example.org"], "kim@sub.example.org", "attendee_not_allowed"),
        (["example.org"], "kim@notexample.org", "attendee_not_allowed"),
        ([], "kim@example.org", "attendee_not_allowed"),
    ],
)
def test_a_guest_has_to_be_of_exactly_an_allowed_domain(domains, address, reason):
    assert refusal(permission.check_guests, [Person(address)], Access(attendee_domains=domains)) == reason


@pytest.mark.parametrize(("domains", "named"), [(["a.cn", "b.cn"], "a.cn, b.cn"), ([], "no domain")])
def test_a_refused_guest_is_named_whole_and_so_are_the_domains(domains, named):
    longest = "k" * 308 + "@example.org"
    with pytest.raises(Blocked, match=f"^“{longest}” cannot be invited.* from {named}\\.$"):
        permission.check_guests([Person(longest)], Access(attendee_domains=domains))
    with pytest.raises(Blocked, match="…” cannot be invited"):
        permission.check_guests([Person("k" + longest)], Access(attendee_domains=domains))


def of_account(user, schedules):
    return calendar("Club", me=replace(ME, user=user, schedules=schedules))


@pytest.mark.parametrize(
    ("data", "source", "destination", "reason"),
    [
        (PRIVATE, WORK, HOME, None),
        (PRIVATE, WORK, SHARED, "unsupported"),
        (ALONE, WORK, SHARED, None),
        (event(*people("airline")), WORK, SHARED, None),
        (event(*people("me", "me")), WORK, SHARED, None),
        (MINE, WORK, HOME, None),
        (MINE, WORK, SHARED, "unsupported"),
        (MINE, SHARED, WORK, "unsupported"),
        (MINE, of_account("one", True), of_account("other", False), "unsupported"),
        (MINE, of_account("one", False), of_account("other", True), "unsupported"),
        (MINE, of_account("one", False), of_account("other", False), None),
    ],
)
def test_a_move_may_neither_expose_a_private_event_nor_make_a_server_send_mail(
    data, source, destination, reason
):
    assert refusal(permission.check_movable, ical.read(data), source, destination) == reason


def test_an_original_is_removed_only_where_the_server_would_notice_a_later_edit():
    assert refusal(permission.check_removable, honours_conditions=True) is None
    assert refusal(permission.check_removable, honours_conditions=False) == "unsupported"


@pytest.mark.parametrize(
    ("write", "needs"),
    [
        (step(None, ALONE), {(WORK, "create")}),
        (step(ALONE, MINE), {(WORK, "edit")}),
        (step(ALONE, None), {(WORK, "delete")}),
        (step(ALONE, None, moves_to=HOME.place), {(WORK, "delete")}),
        (move(ALONE), {(WORK, "delete"), (HOME, "create")}),
    ],
)
def test_a_step_needs_just_the_rights_that_it_uses(write, needs):
    assert permission.unwritable([write], directory()) is None
    for poor, other in ((WORK, HOME), (HOME, WORK)):
        for right in ("create", "edit", "delete"):
            without = directory(replace(poor, rights=replace(ALL_RIGHTS, **{right: False})), other)
            assert permission.unwritable([write], without) == (poor.place if (poor, right) in needs else None)


def test_any_step_in_a_calendar_that_is_out_of_sight_makes_the_plan_unwritable():
    steps = [step(None, ALONE), step(None, ALONE, at=HOME)]
    assert permission.unwritable(steps, directory(WORK)) == HOME.place
