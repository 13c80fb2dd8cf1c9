"""Which objects `confirm` reads beside the listing of the calendars, and how long that read counts."""

from dataclasses import replace
from types import SimpleNamespace

import anyio
import pytest

from guards.model.results import Failed
from guards.query.calendar_list import CalendarList
from server.flows.read_ahead import list_and_read_ahead
from server.runtime.listings import Overdue
from tests.guards.samples import ME, WAITING, WORK, calendar, event, move, plan, series, step, stored

pytestmark = pytest.mark.anyio

EDIT, DELETE = step(event(), event(title="Retro")), step(event(), None, name="b.ics")
ON_SOGO = calendar("Work", me=replace(ME, profile="sogo"))
ALL = CalendarList([WORK], frozenset(), {})
SLOW = {"home": Overdue("unreachable", "It is slow.")}


class Holding:
    """A service whose ledger has one plan, and whose server has every object or else the `fault`."""

    def __init__(self, *steps, fault=None, accounts=1, listed=ALL, **record):
        usual = {"body": plan(*steps).model_dump_json(), "step_count": len(steps)}
        self.record, self.fault, self.ledger = replace(WAITING, **usual | record), fault, self
        self.settings, self.listed = SimpleNamespace(accounts=range(accounts)), listed

    async def run_in_thread(self, work):
        return work()

    async def users(self):
        return [WAITING.user]

    async def plan(self, plan_id, users):
        return self.record if plan_id == self.record.id and self.record.user in users else None

    def session_of(self, user):
        return user == ME.user

    async def fetch(self, objects):
        if self.listed.outages:
            await anyio.sleep_forever()
        if self.fault:
            raise self.fault
        return {url: stored(event()) for place, url in objects if url.startswith(place.url)}


@pytest.fixture(autouse=True)
def _listing(monkeypatch):
    async def listing(service, *, thorough):
        service.was_thorough = thorough
        return service.listed

    monkeypatch.setattr("server.flows.read_ahead.list_calendars", listing)


async def read(service):
    listed, ahead = await list_and_read_ahead(service, WAITING.id)
    assert listed is service.listed
    return ahead


@pytest.fixture
def seconds(monkeypatch):
    seconds = [0.0]
    monkeypatch.setattr("anyio.current_time", lambda: seconds[0])
    return seconds


@pytest.mark.parametrize(
    ("service", "urls"),
    [
        (Holding(EDIT, DELETE), [EDIT.url, DELETE.url]),
        (Holding(*[EDIT] * 5, state="approved"), [EDIT.url]),
        (Holding(step(event(), event(), at=ON_SOGO)), [EDIT.url]),
        (Holding(EDIT, body=None), None),
        (Holding(*[EDIT] * 6), None),
        (Holding(EDIT, state="unknown"), None),
        (Holding(EDIT, user="someone else"), None),
        (Holding(EDIT, move(event())), None),
        (Holding(step(None, event())), None),
        (Holding(step(event(), None, at=ON_SOGO)), None),
        (Holding(step(event(), None, at=replace(WORK, me=replace(ME, user="not signed in")))), None),
        (Holding(EDIT, fault=Failed("auth_failed", "")), None),
    ],
)
async def test_only_a_short_unbegun_plan_of_conditional_writes_is_read_ahead(seconds, service, urls):
    found = (await read(service)).take([])
    assert found == (None if urls is None else dict.fromkeys(urls, stored(event())))


async def test_a_read_counts_once_for_a_tenth_of_a_second_and_only_if_it_has_all(seconds):
    once, partial, old = [await read(Holding(EDIT)) for _ in range(3)]
    failed = await read(Holding(EDIT, fault=Failed("unreachable", "It is down.")))
    seconds[0] = 0.1
    assert once.take([EDIT.url]) and once.take([EDIT.url]) is None
    assert partial.take([EDIT.url, DELETE.url]) is None
    with pytest.raises(Failed, match="It is down"):
        failed.take([EDIT.url])
    seconds[0] = 0.11
    assert old.take([EDIT.url]) is None
    seconds[0] = 100
    assert (await read(Holding(EDIT))).take([EDIT.url])


@pytest.mark.parametrize(
    ("service", "is_thorough"),
    [
        (Holding(EDIT, DELETE, accounts=2), False),
        (Holding(EDIT, step(None, event()), accounts=2), True),
        (Holding(step(None, series()), accounts=2), True),
        (Holding(step(event(start="20310304T170000", end="20310304T180000"), event()), accounts=2), False),
        (Holding(step(None, event())), False),
        (Holding(EDIT, state="unknown"), True),
    ],
)
async def test_other_accounts_are_waited_for_unless_the_plan_is_known_not_to_depend_on_them(
    service, is_thorough
):
    await read(service)
    assert service.was_thorough is is_thorough


async def test_beside_an_outage_the_read_is_given_up_and_only_the_plans_own_account_is_insisted_on():
    with anyio.fail_after(5):
        assert (await read(Holding(EDIT, listed=replace(ALL, outages=SLOW)))).take([]) is None
        with pytest.raises(Overdue):
            await read(Holding(EDIT, listed=CalendarList([], frozenset(), SLOW)))


async def test_a_large_plan_is_read_ahead_too(seconds, monkeypatch):
    monkeypatch.setattr("server.flows.threads.SMALL_BYTES", 0)
    assert (await read(Holding(EDIT))).take([EDIT.url])
