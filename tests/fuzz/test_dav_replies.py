"""Real servers' replies, respelled and damaged. What was read from the sound ones is the oracle."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime

import anyio
import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.account.errors import AccountError, BrokenOff, ConnectFailed
from adapters.dav import discovery, listing, reads, urls
from adapters.dav.account import CalDavAccount
from adapters.dav.connection import Connection
from adapters.dav.credentials import Password
from adapters.dav.freebusy import busy_times
from adapters.dav.replies import Reply
from adapters.mirror.mirror import Mirror
from adapters.mirror.store import Lost
from guards.model.calendars import Identity
from guards.model.events import Span
from guards.model.policy import Access
from guards.query.calendar_list import calendar_list
from tests.support import damage, servers
from tests.support.client import Installation
from tests.support.damage import BREAKS, LIES, OMISSIONS, RESPELLINGS
from tests.support.mirrored import WEEK, let_rest, titles
from tests.support.objects import event
from tests.support.proxy import Response

pytestmark = pytest.mark.anyio

DAY = Span(datetime(2031, 3, 4, tzinfo=UTC), datetime(2031, 3, 5, tzinfo=UTC))
BEFORE = {"stays.ics": "Stays <&> ]]>", "me@x.test.ics": "Old", "goes.ics": "Goes"}
AFTER = {"stays.ics": "Stays <&> ]]>", "me@x.test.ics": "New", "周 会.ics": "周会"}
MAX_REQUESTS = 60  # more is a loop

randoms = st.randoms(use_true_random=True)


def share(divisor):
    return settings(max_examples=settings.default.max_examples // divisor)


def at_requests(damages):
    """Which of a reading's replies are damaged, counted from 0, and how."""
    place = st.sampled_from([0, 0, 0, 1, 1, 2, 3])
    return st.dictionaries(place, damages, min_size=1, max_size=3)


class Replayed(Connection):
    """Opens no connection. The world's own client asks the server each question once."""

    def __init__(self, world, alter=None):
        super().__init__(world.account.url, Password("", ""))
        self.world, self.alter, self.asked = world, alter, []

    async def send(self, method, url, body, headers, *, allowed=None):
        self.permit(url)
        self.asked.append(url)
        assert len(self.asked) < MAX_REQUESTS
        response = self.world.reply(method, url, body, headers)
        if self.alter:
            self.alter(len(self.asked) - 1, response)
        return Reply(url, response.status, response.headers, response.body)


class World:
    """An account whose calendar went from BEFORE to AFTER, with a mirror and a token from before."""

    def __init__(self, account, folder):
        self.account, self.folder, self._replies = account, folder, {}
        self.work = account.add_calendar("工作")

    async def prepare(self):
        account = self.account
        if account.server != "xandikos":
            account.add_shared_calendar("Team")
        if account.schedules:
            account.guest.put("Calendar", event())
        self._store(BEFORE)
        self.principal = await discovery.discover(Replayed(self))
        self.token = (await listing.changes(Replayed(self), self.work.url, "")).token
        await self.mirrored(Replayed(self), await self.calendar(), self.folder / "before")
        account.delete(self.work, "goes.ics")
        self._store(dict(AFTER.items() - BEFORE.items()))
        self.urls = sorted((await listing.members(Replayed(self), self.work.url)).etags)
        self.truth = {name: await read(self, Replayed(self)) for name, read in READINGS.items()}

    def _store(self, objects):
        for name, title in objects.items():
            self.account.put(self.work, event(title, uid=name.encode().hex()), name)
        let_rest(self.account, seconds=60 if self._replies else 120)
        self._replies.clear()

    def reply(self, method, url, body, headers):
        if urls.origin(url) != urls.origin(self.account.url):
            raise ConnectFailed(urls.host(url))
        key = (method, url, b"" if method == "POST" else body)  # a free/busy request has a new UID each time
        if key not in self._replies:
            try:
                self._replies[key] = self.account.request(method, url, body, headers)
            except httpx2.RemoteProtocolError as error:  # Cyrus hangs up at some damaged paths
                raise BrokenOff(urls.host(url)) from error
        reply = self._replies[key]
        return Response(reply.status_code, reply.content, dict(reply.headers))

    async def calendar(self):
        me = Identity("main", self.principal.user, "", (self.account.email,), False)
        listed = await discovery.calendars(Replayed(self), self.principal)
        return calendar_list([(me, each) for each in listed], {}, Access()).at(self.work.url)

    async def mirrored(self, connection, calendar, folder):
        """The titles that the mirror gives, and the number of objects that it says it lacks."""
        async with anyio.create_task_group() as background:
            mirror = Mirror(folder, background)
            account = CalDavAccount(connection, self.principal, calendar.me)
            try:
                index = await mirror.current(mirror.calendar(account, calendar))
            except (AccountError, Lost):
                return None
            finally:
                mirror.close()
        entries = [entry for entry, _ in index.entries(calendar, DAY, (), ())]
        found = [each.details.title for entry in entries for each in entry.item.occurrences(DAY, UTC)]
        return sorted(found), len(index.gaps(""))


READINGS = {
    "principal": lambda world, connection: discovery.discover(connection),
    "calendars": lambda world, connection: discovery.calendars(connection, world.principal),
    "members": lambda world, connection: listing.members(connection, world.work.url),
    "everything": lambda world, connection: listing.changes(connection, world.work.url, ""),
    "difference": lambda world, connection: listing.changes(connection, world.work.url, world.token),
    "objects": lambda world, connection: reads.multiget(connection, world.work.url, world.urls),
    "object": lambda world, connection: reads.fetch(connection, world.urls[0]),
    "deleted": lambda world, connection: reads.fetch(connection, world.work.url + "goes.ics"),
    "busy": lambda world, connection: busy_times(
        connection, world.principal, world.account.email, [world.account.guest.email], DAY
    ),
}


@pytest.fixture(scope="module", params=servers.available())
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
async def world(server, tmp_path_factory):
    world = World(server.new_account(), tmp_path_factory.mktemp("world"))
    await world.prepare()
    return world


def damaging(plan, random):
    return lambda number, response: number in plan and plan[number](response, random)


async def attempt(world, name, alter):
    """What is read, or the failure. Any other exception fails the test."""
    try:
        return await READINGS[name](world, Replayed(world, alter))
    except AccountError as failure:
        return failure


@share(4)
@given(st.sampled_from(list(READINGS)), st.lists(st.sampled_from(RESPELLINGS), unique=True), randoms)
async def test_equivalent_xml_gives_the_same_result(world, name, respellings, random):
    def alter(_, response):
        for respell in [*respellings, damage.rewritten]:
            respell(response, random)

    assert await attempt(world, name, alter) == world.truth[name]


@share(4)
@given(st.sampled_from(BREAKS + OMISSIONS), randoms)
async def test_a_damaged_home_loses_no_calendar_and_adds_no_right(world, harm, random):
    found = await attempt(world, "calendars", damaging({0: harm}, random))
    if isinstance(found, AccountError):
        return
    known = [each.url for each in world.truth["calendars"]]
    if harm in OMISSIONS:  # a collection that does not give its kind may be a calendar, and so is read
        found = [each for each in found if each.url in known]
    assert [each.url for each in found] == known
    for seen, true in zip(found, world.truth["calendars"], strict=True):
        for right in ("create", "edit", "delete"):
            assert getattr(seen.rights, right) <= getattr(true.rights, right)
        assert seen.owned == true.owned or harm in OMISSIONS


@share(4)
@given(
    st.sampled_from(["principal", "object", "deleted", "busy"]), at_requests(st.sampled_from(BREAKS)), randoms
)
async def test_a_broken_reply_gives_the_truth_or_nothing(world, name, plan, random):
    found, true = await attempt(world, name, damaging(plan, random)), world.truth[name]
    if isinstance(found, AccountError):
        return
    if name == "busy":
        assert all(set(spans) == set(true[email]) for email, spans in found.items())
    elif name == "principal":
        assert (found.user, found.calendar_homes) == (true.user, true.calendar_homes)
        assert (found.addresses, found.profile) == (true.addresses, true.profile)
    else:
        assert found == true


@share(4)
@given(
    st.sampled_from(list(READINGS)),
    at_requests(st.lists(st.sampled_from(LIES * 3 + OMISSIONS + BREAKS), min_size=1, max_size=4)),
    randoms,
)
async def test_no_reply_leads_outside_the_account_or_gives_an_etag_that_matches_more(
    world, name, plan, random
):
    def alter(number, response):
        for harm in plan.get(number, ()):
            harm(response, random)

    found, origin = await attempt(world, name, alter), urls.origin(world.account.url)
    if isinstance(found, AccountError | None):
        return
    if name == "principal":
        assert {urls.origin(url) for url in (found.url, *found.calendar_homes)} == {origin}
    elif name == "calendars":
        assert all(each.url == urls.canonical(each.url) and urls.origin(each.url) == origin for each in found)
    elif isinstance(found, listing.Listing):
        for url in (*found.etags, *found.removed):
            assert urls.parent(url) == world.work.url and urls.last_segment(url) not in ("", ".", "..")
    elif name != "busy":
        for stored in filter(None, found.values()) if name == "objects" else [found]:
            assert stored.etag.isascii() and stored.etag.isprintable()
            assert not {"*"} & {tag.strip() for tag in stored.etag.split(",")} and '", "' not in stored.etag


@share(8)
@given(st.booleans(), at_requests(st.sampled_from(BREAKS + OMISSIONS)), randoms)
async def test_a_damaged_sync_says_what_it_lacks_and_the_next_one_is_right(world, warm, plan, random):
    folder, calendar = fresh_folder(world, warm), await world.calendar()
    if answer := await world.mirrored(Replayed(world, damaging(plan, random)), calendar, folder):
        found, lacking = answer
        assert set(found) <= set(AFTER.values())
        assert len(set(found)) == len(found) >= len(AFTER) - lacking
    assert await world.mirrored(Replayed(world), calendar, folder) == (sorted(AFTER.values()), 0)


@share(20)
@given(st.booleans(), st.lists(st.sampled_from(LIES), min_size=1, max_size=3), randoms)
async def test_a_listing_that_lied_is_made_good_by_the_next_whole_one(world, monkeypatch, warm, lies, random):
    def alter(number, response):
        for lie in lies if number == 0 else ():
            lie(response, random)

    folder, calendar = fresh_folder(world, warm), await world.calendar()
    await world.mirrored(Replayed(world, alter), calendar, folder)
    with monkeypatch.context() as patch:
        patch.setattr("adapters.mirror.sync.TRUST_MARKS_SECONDS", 0)
        answer = await world.mirrored(Replayed(world), replace(calendar, version="later"), folder)
    assert answer == (sorted(AFTER.values()), 0)


def fresh_folder(world, warm):
    folder = world.folder / "now"
    shutil.rmtree(folder, ignore_errors=True)
    return shutil.copytree(world.folder / "before", folder) if warm else folder


@pytest.fixture
def calwarden(any_account, proxy, tmp_path):
    any_account.add_calendar("Work")
    calwarden = Installation(tmp_path, any_account)
    calwarden.through(proxy)
    return calwarden


@share(100)
@given(st.integers(0, 5), st.sampled_from(BREAKS), randoms)
async def test_a_client_is_never_offered_a_time_that_is_taken(
    any_account, proxy, calwarden, skip, harm, random
):
    """No break makes up an address, so every request stays with the proxy."""
    hour = random.randint(1, 8)
    times = {"start": f"20310304T0{hour}0000Z", "end": f"20310304T0{hour + 1}0000Z"}
    any_account.put("Work", event(f"At {hour}", uid="a", **times), "a.ics")
    taken = {"start": f"2031-03-04T{hour + 8:02}:00", "end": f"2031-03-04T{hour + 9}:00"}
    proxy.edit(lambda response: harm(response, random), skip=skip)
    async with calwarden.connect() as assistant:
        result = await assistant.find_free_slots(**taken, duration_minutes=30)
        proxy.clear()
        assert result["status"] == "failed" or all(slot.get("uncertain") for slot in result["slots"]), result
        assert await titles(assistant, **WEEK) == [f"At {hour}"]
