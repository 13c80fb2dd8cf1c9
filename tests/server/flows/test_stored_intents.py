"""A stored plan's intents are enough to confirm, extend and rebuild it, as 0.2.0 stored them too."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest
from icalendar import Calendar

from guards.request.arguments import PreviewReschedule
from tests.server.flows.process import CANCEL, CREATE, RETITLE, review
from tests.support.stored import day, timed

pytestmark = pytest.mark.anyio

MOVE = PreviewReschedule(match_text="Review", start=f"{day(2)}T12:00")
NO_EDIT = dict.fromkeys(("when", "title", "location", "description", "reminders", "rule"))


async def as_released(process, request):
    """The id of a plan for `request` whose intent has the fields that 0.2.0 stored for every kind."""
    record = await process.record(await process.plan(request))
    plan = json.loads(record.body)
    (intent,) = plan["intents"]
    edit = NO_EDIT | {"add": [], "remove": []} | intent.get("edit", {})
    edit = {name: edit[name] for name in (*NO_EDIT, "add", "remove")}
    padding = {"spare_uid": "spare", "move_to": None, "response": None}
    plan["intents"] = [padding | intent | {"edit": edit, "keeps_length": intent["kind"] == "reschedule"}]
    released = replace(record, id="p" + "0" * 24, body=json.dumps(plan))
    assert await process.ledger.add(released, None)
    assert (await process.record(released.id)).digest == released.digest
    return released.id


async def write(process, plan_id):
    await process.decide(plan_id, True)
    assert (await process.confirm(plan_id)).status == "done"


async def rebuilt(process, plan_id):
    assert (await process.confirm(plan_id)).status == "changed"
    return (await process.record(plan_id)).progress.successor


def held(account):
    """The title, start and length in minutes of each event on the server."""
    events = (Calendar.from_ical(data).events[0] for data in account.objects("Work").values())
    return {(e["SUMMARY"], e.start, (e.end - e.start) / timedelta(minutes=1)) for e in events}


@pytest.mark.parametrize(
    ("asked", "left"),
    [
        (MOVE, {("Review", day(2, "12:00"), 60)}),
        (RETITLE, {("Retro", day(2, "10:00"), 60)}),
        (CANCEL, set()),
    ],
    ids=["reschedule", "update", "cancel"],
)
async def test_a_released_plan_is_extended(start, account, asked, left):
    process = start()
    await write(process, await process.plan(CREATE, extending=await as_released(process, asked)))
    assert held(account) == left | {("Focus", day(2, "15:00"), 30)}


async def test_a_released_plan_is_confirmed(start, account):
    process = start()
    await write(process, await as_released(process, MOVE))
    assert held(account) == {("Review", day(2, "12:00"), 60)}


async def test_a_released_move_keeps_the_length_that_the_event_has_since_been_given(start, account):
    process = start()
    plan_id = await as_released(process, MOVE)
    account.put("Work", timed("Review", day(2, "10:00"), 90, uid="review"), "review.ics")
    await write(process, await rebuilt(process, plan_id))
    assert held(account) == {("Review", day(2, "12:00"), 90)}


async def test_a_shift_is_rebuilt_from_where_the_event_now_is(start, account):
    process = start()
    plan_id = await process.plan(PreviewReschedule(match_text="Review", start="an hour later"))
    account.put("Work", review(at="13:00"), "review.ics")
    await write(process, await rebuilt(process, plan_id))
    assert held(account) == {("Review", day(2, "14:00"), 60)}
