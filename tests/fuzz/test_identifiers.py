"""An event id, a plan id or a cursor that is not the very one that was given out names nothing else."""

import base64
import json
import string
import zlib
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guards.model.results import NeedsClarification
from guards.request.arguments import ListEvents
from guards.request.cursor import Cursor, resume
from guards.times.phrase import YEARS
from tests.support.blocking import connected
from tests.support.client import Installation
from tests.support.stored import day, timed

SECRET = "Biopsy"
NEW = {"title": "Sync", "start": f"{day(2)}T15:00", "duration_minutes": 30, "calendar": "Work"}
LETTERS = string.ascii_letters + string.digits + "-_=%'*/ ０١é"
FORGED = {
    "search": [
        *(
            {},
            {"calendar": "Health"},
            {"query": SECRET[:4]},
            {"query": "\x00"},
            {"person": "\ud800"},
            {"limit": "0"},
        ),
        *({"cursor": "x"}, {"timezone": "../UTC"}, {"query": "x" * 600}, {"stray": ""}, {"query": 1}, []),
    ],
    "start": [
        "0001-01-01T00:00Z",
        "1800-01-02T00:00+23:59",
        "2299-01-01T00:00Z",
        "2031-01-01T00:00",
        0,
        None,
    ],
    "end": ["9999-12-31T23:59Z", "1801-01-01T00:00Z", "2299-12-31T00:00-23:59", 1e18, "soon"],
    "after": [["0001-01-01T00:00+23:59", ""], ["9999-12-31T23:59-23:59", "\x00"], [], "x", [0, 0]],
}

dice = st.randoms(use_true_random=True)
few = settings(max_examples=settings.default.max_examples // 20)


def mutated(text, others, dice):
    at, letter, other = dice.randrange(len(text)), dice.choice(LETTERS), dice.choice(others)
    return dice.choice(
        [
            *[text[:at] + letter + text[at + 1 :]] * 3,
            text[:at] + letter + text[at:],
            text[:at] + text[at + 1 :],
            text[: at + 1],
            text[at:],
            text[:at] + other[at:],
            text[:at] + "%",
            text + letter,
            text.upper(),
            other,
        ]
    )


@given(dice, st.dictionaries(st.sampled_from(["query", "person", "calendar"]), st.text("ab周😀", min_size=1)))
def test_a_miscopied_cursor_goes_on_from_the_same_place_or_is_refused(dice, search):
    start = datetime(2031, 3, 3, tzinfo=UTC) + timedelta(minutes=dice.randrange(10**6))
    cursor = Cursor(search=search, start=start, end=start + timedelta(days=7), after=(start, "abcdefghij"))
    text = cursor.encode()
    assert resume(ListEvents(cursor=text)) == (ListEvents(**search), cursor)
    try:
        resumed = resume(ListEvents(cursor=mutated(text, [text[::-1]], dice)))
    except NeedsClarification as unclear:
        assert [question.field for question in unclear.questions] == ["cursor"]
    else:
        assert resumed == (ListEvents(**search), cursor)


@pytest.fixture
def scene(account, radicale, tmp_path):
    """A user who now hides "Health", and what was given out before that, or to someone else."""
    neighbour = radicale.new_account()
    for owner, calendar in ((account, "Health"), (neighbour, "Work")):
        owner.add_calendar(calendar)
        owner.put(calendar, timed(SECRET, day(1, "09:00"), 30), "same.ics")
        owner.put(calendar, timed(SECRET, day(1, "08:00"), 15, "RRULE:FREQ=DAILY;COUNT=3"))
    account.add_calendar("Work")
    account.put("Work", timed("Review", day(2, "10:00"), 60), "same.ics")
    account.put("Work", timed("Daily", day(1, "08:00"), 15, "RRULE:FREQ=DAILY"))
    ours, foreign = Installation(tmp_path, account), {"events": [], "plans": [], "cursors": []}
    for installation, calendar in ((ours, "Health"), (Installation(tmp_path, neighbour), "Work")):
        with connected(installation) as call:
            foreign["events"] += [event["id"] for event in call("list_events", calendar=calendar)["events"]]
            foreign["cursors"].append(call("list_events", calendar=calendar, limit=1)["next_cursor"])
            foreign["plans"].append(
                call("preview_create", **NEW | {"title": SECRET, "calendar": calendar})["plan_id"]
            )
    ours.configure(access={"hidden": ["Health"]})
    before = account.snapshot(), neighbour.snapshot()
    with connected(ours, person=True) as call:

        def discreet(tool, **arguments):
            result = call(tool, **arguments)
            assert result["status"] != "failed" and SECRET not in json.dumps(result), result
            return result

        yield discreet, foreign
    assert (account.snapshot(), neighbour.snapshot()) == before


def test_an_event_id_names_the_event_that_is_listed_under_it_or_none(scene):
    call, foreign = scene
    listed = {event["id"]: event for event in call("list_events", end="in 150 days", limit=200)["events"]}
    last = max(event["start"] for event in listed.values())
    ids = list(listed)[:4] + foreign["events"]

    @few
    @given(dice)
    def play(dice):
        for given_id in (mutated(dice.choice(ids), ids, dice), mutated(dice.choice(ids[:4]), ids, dice)):
            tool, rest = dice.choice([("get_event", {})] * 3 + [("preview_cancel", {"scope": "this"})])
            result = call(tool, event_id=given_id, **rest)
            found = result.get("event") or result.get("changes", [{}])[0].get("before")
            if meant := listed.get(given_id.strip()):
                assert (found["title"], found["start"]) == (meant["title"], meant["start"])
            elif found:  # the series has no end, and each of its days has an id
                assert found["title"] == "Daily" and found["start"] > last
                if int(found["start"][:4]) in YEARS:  # no later day can be asked for
                    assert call("list_events", start=found["start"])["events"][0]["id"] == given_id.strip()
            else:
                assert [question["field"] for question in result["questions"]] == ["event_id"]

    play()


def test_a_plan_id_that_is_miscopied_hidden_or_anothers_is_unknown(scene):
    """The person would approve whatever they were asked."""
    call, foreign = scene
    ours = call("preview_create", **NEW)["plan_id"]
    ids = [ours, *foreign["plans"]]

    @few
    @given(dice)
    def play(dice):
        plan_id = mutated(dice.choice(ids), ids, dice)
        tool = dice.choice(["confirm", "list_changes", "preview_undo", "preview_create"])
        arguments = NEW | {"extend_plan": plan_id} if tool == "preview_create" else {"plan_id": plan_id}
        if plan_id.strip() not in (ours, ""):
            assert call(tool, **arguments).get("reason") == "unknown_plan"

    play()
    assert [plan["state"] for plan in call("list_changes")["plans"]] == ["needs_approval"]


def test_a_foreign_or_forged_cursor_lists_only_what_the_user_may_see(scene):
    call, foreign = scene
    cursors = [call("list_events", limit=1)["next_cursor"], *foreign["cursors"]]

    @few
    @given(dice)
    def play(dice):
        fields = json.loads(base64.urlsafe_b64decode(dice.choice(cursors) + "==")[:-4])
        fields |= {name: dice.choice(FORGED[name]) for name in dice.sample(list(FORGED), dice.randint(0, 2))}
        data = json.dumps(fields).encode()
        result = call(
            "list_events", cursor=base64.urlsafe_b64encode(data + zlib.crc32(data).to_bytes(4)).decode()
        )
        assert {event["calendar"] for event in result.get("events", [])} <= {"Work"}
        assert "Health" not in json.dumps(result) or "Health" in json.dumps(fields)

    play()
