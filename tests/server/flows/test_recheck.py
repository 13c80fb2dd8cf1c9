"""What the recheck reads of a plan's objects, and which of its steps a rebuilt one may stand in for."""

from dataclasses import replace

import pytest

from guards.model.calendars import Resource
from guards.request.arguments import PreviewUpdate
from server.flows import recheck
from server.flows.objects import SINGLY
from server.flows.read_ahead import ReadAhead
from server.flows.threads import SMALL_BYTES
from tests.guards.samples import ETAG, HOME, WORK, event, move, plan, step
from tests.server.flows.process import CREATE, RETITLE, verdict
from tests.support.stored import day, edit_elsewhere, timed

pytestmark = pytest.mark.anyio

OLD, NEW, EARLIER = event(), event(title="Retro"), event(start="20310304T080000Z")
A, B, THERE = WORK.url + "a.ics", WORK.url + "b.ics", HOME.url + "a.ics"
EDIT_A, EDIT_B = step(OLD, NEW), step(OLD, NEW, name="b.ics")


class Serving:
    """A service whose server holds these objects, and notes the reads."""

    def __init__(self, held):
        self.held, self.reads, self.has_used_a_thread = held, [], False

    async def fetch(self, objects):
        assert all(url.startswith(calendar.url) for calendar, url in objects)
        self.reads.append([url for _, url in objects])
        return {url: (data := self.held.get(url)) and Resource(url, ETAG, data) for _, url in objects}

    async def run_in_thread(self, work):
        self.has_used_a_thread = True
        return work()


@pytest.mark.parametrize(
    ("steps", "held", "events", "found"),
    [
        ([EDIT_A], {A: EARLIER}, [""], {0: EARLIER}),
        ([EDIT_A, EDIT_B], {A: OLD, B: EARLIER}, ["Review"], {1: EARLIER}),
        ([move(OLD)], {A: EARLIER}, [""], {0: EARLIER}),
        ([move(OLD)], {A: EARLIER, THERE: NEW}, [""], {0: None}),
        ([EDIT_A, EDIT_B, move(NEW, etag=None)], {A: OLD, B: OLD}, [], {}),
    ],
)
async def test_each_outdated_step_is_named_with_what_it_could_be_rebuilt_on(steps, held, events, found):
    obstacles = await recheck.edited_objects(Serving(held), plan(*steps), ReadAhead())
    assert [each.event for each in obstacles.differences] == events
    assert all("16:00" in each.found for each in obstacles.differences)
    assert {position: each and each.data for position, each in obstacles.found.items()} == found


@pytest.mark.parametrize("count", [SINGLY, SINGLY + 1])
async def test_after_a_long_read_the_first_steps_object_is_read_again(count, monkeypatch):
    async def read_objects(service, objects, absent):
        assert THERE in absent
        return await service.fetch(objects)

    monkeypatch.setattr(recheck, "read_objects", read_objects)
    steps = [step(OLD, NEW, name=str(number)) for number in range(count - 3)]
    service = Serving({each.url: OLD for each in (*steps, EDIT_A)})
    whole = plan(steps[0], move(OLD), *steps[1:])
    assert (await recheck.edited_objects(service, whole, ReadAhead())).differences == []
    assert service.reads[1:] == [[steps[0].url]] * (count > SINGLY)


async def test_what_was_read_ahead_is_not_read_again(monkeypatch):
    monkeypatch.setattr("server.flows.read_ahead.FRESH_SECONDS", float("inf"))
    ahead, service = ReadAhead({A: Resource(A, ETAG, OLD)}), Serving({})
    assert ((await recheck.edited_objects(service, plan(EDIT_A), ahead)).found, service.reads) == ({}, [])


async def test_a_guest_whom_this_process_bans_is_not_invited(start, proxy):
    process = start(grants=[])
    shown = await process.record(await process.plan(CREATE))
    (create,) = shown.plan.steps
    guest = create.after.replace(b"END:VEVENT", b"ATTENDEE:mailto:kim@example.net\r\nEND:VEVENT")
    change = create.revisions[0].model_copy(update={"after": guest})
    inviting = create.model_copy(update={"after": guest, "revisions": (change,)})
    body = shown.plan.model_copy(update={"steps": (inviting,)}).model_dump_json()
    await process.ledger.add(replace(shown, id="inviting", body=body))
    refused = await start(access={"attendee_domains": ["example.org"]}).confirm("inviting")
    assert refused.status == "blocked" and "kim@example.net" in refused.message


def dismiss(account, name="review.ics", end="END:VEVENT"):
    edit_elsewhere(account, "Work", end, f"X-MOZ-LASTACK:20200101T000000Z\r\n{end}", name)


async def test_a_carried_plan_is_audited_and_a_rejection_in_between_stops_it(start, account, proxy, clock):
    account.put("Work", timed("Lunch", day(2, "12:00"), 60), "lunch.ics")
    process = start()
    lunch = PreviewUpdate(match_text="Lunch", title="Brunch")
    rejected, plan_id = await process.plan(lunch), await process.plan(RETITLE, lunch)
    dismiss(account), dismiss(account, "lunch.ics")
    process.before_storing(lambda: start().decide(rejected, False))
    assert verdict(await process.confirm(rejected)) == ("blocked", "rejected")
    await process.decide(plan_id, True)
    assert (await process.confirm(plan_id)).status == "done" and len(proxy.writes) == 2
    (row,) = (row for row in process.ledger.trail() if row.tool == "carry_over")
    assert (row.at, row.status, row.reason, row.plan_id) == (clock.now, "approved", "bookkeeping", plan_id)
    assert (row.user, row.authorized_by) == ((await process.record(plan_id)).user, "cli")
    assert (row.policy_version, row.arguments) == (process.service.settings.version, {"steps": [0, 1]})


@pytest.mark.parametrize("large", [None, "planned", "found"])
async def test_only_large_objects_are_compared_off_the_event_loop(large):
    long = OLD.replace(b"END:VEVENT", b"DESCRIPTION:" + b"x" * SMALL_BYTES + b"\r\nEND:VEVENT")
    service = Serving({A: long if large == "found" else OLD})
    await recheck.edited_objects(service, plan(step(OLD, long if large == "planned" else NEW)), ReadAhead())
    assert service.has_used_a_thread is bool(large)
