"""Real processes that share a PostgreSQL and nothing else."""

from contextlib import AsyncExitStack, closing

import anyio
import pytest
from anyio import to_thread

from adapters.tasks import side_by_side
from server.config.settings import DATABASE_VARIABLE
from server.runtime.context import now
from tests.support import databases
from tests.support.client import verdict
from tests.support.hosted import Host
from tests.support.proxy import Proxy
from tests.support.stored import day, timed, titles

pytestmark = [pytest.mark.anyio, databases.postgres_only]

NEW = {"title": "Focus", "start": f"{day(2)}T15:00", "duration_minutes": 30}
GRANT = {"name": "own", "actions": ["create", "update"], "max_per_day": 3}


@pytest.fixture(scope="module")
async def pair(radicale, tmp_path_factory):
    """Two replicas, started together on an empty database. The second reaches it through a line."""
    folder = tmp_path_factory.mktemp("pair")
    host = Host(folder, radicale.new_account())
    host.configure(grants=[GRANT])
    host.replicas, ready, done = {}, anyio.Event(), anyio.Event()

    async def run(name, address):
        own = {"CALWARDEN_STATE_DIR": str(folder / name), DATABASE_VARIABLE: address}
        async with host.process(**own) as host.replicas[name]:
            if len(host.replicas) == 2:
                ready.set()
            await done.wait()

    with (
        closing(Proxy(radicale.url, folder)) as host.proxy,
        closing(databases.Line(host.env[DATABASE_VARIABLE])) as host.line,
    ):
        host.through(host.proxy)
        async with anyio.create_task_group() as group:
            group.start_soon(run, "one", host.env[DATABASE_VARIABLE])
            group.start_soon(run, "other", host.line.address)
            await ready.wait()
            yield host
            done.set()


@pytest.fixture
async def token(pair, account):
    account.add_calendar("Work")
    pair.proxy.clear()
    return await pair.token(account, approves=True)


@pytest.fixture
async def both(pair, token):
    async with AsyncExitStack() as stack:
        yield [await stack.enter_async_context(pair.replicas[n].connect(token)) for n in ("one", "other")]


async def until_healthy(replica):
    with anyio.fail_after(60):
        while (await replica.request("GET", "/healthz")).status_code != 200:  # noqa: ASYNC110
            await anyio.sleep(0.1)


async def test_ids_and_cursors_from_one_work_on_the_other(pair, account, both):
    one, other = both
    for hour, title in (("09:00", "Standup"), ("10:00", "Review")):
        account.put("Work", timed(title, day(2, hour), 30))
    first = await one.list_events(limit=1)
    second = await other.list_events(limit=1, cursor=first["next_cursor"])
    assert [event["title"] for event in first["events"] + second["events"]] == ["Standup", "Review"]
    plan = await other.plan("preview_update", event_id=first["events"][0]["id"], title="Sync")
    assert (await one.confirm(plan_id=plan["plan_id"]))["status"] == "done"
    assert sorted(titles(account, "Work")) == ["Review", "Sync"]
    assert list(pair.folder.rglob("ledger*")) == []


async def test_a_plan_confirmed_on_both_at_once_is_written_once(pair, account, both):
    plan_id = (await both[0].plan("preview_create", **NEW))["plan_id"]
    results = await side_by_side(lambda assistant: assistant.confirm(plan_id=plan_id), both * 3)
    assert [result["status"] for _, result in results] == ["done"] * 6
    assert (len(pair.proxy.writes), titles(account, "Work")) == (1, ["Focus"])


async def test_two_plans_for_one_hour_confirmed_on_both_at_once_take_turns(pair, account, both):
    plans = [await both[0].plan("preview_create", **NEW | {"title": title}) for title in ("Focus", "Gym")]
    pair.proxy.delay(0.3, "PUT")
    results = await side_by_side(lambda n: both[n].confirm(plan_id=plans[n]["plan_id"]), range(2))
    assert sorted(result["status"] for _, result in results) == ["changed", "done"]
    assert len(account.objects("Work")) == 1


async def test_a_grants_quota_is_one_for_both(account, both):
    plans = [await both[0].plan("preview_create", **NEW | {"start": f"{day(n)}T15:00"}) for n in range(2, 8)]
    results = await side_by_side(lambda n: both[n % 2].confirm(plan_id=plans[n]["plan_id"]), range(6))
    assert sorted(result["status"] for _, result in results) == ["done"] * 3 + ["needs_approval"] * 3
    assert len(account.objects("Work")) == 3


async def test_a_revocation_holds_at_once_on_both(pair, account, token):
    async def codes():
        return [(await replica.call(token)).status_code for replica in pair.replicas.values()]

    assert await codes() == [200, 200]
    (held,) = [
        each for each in await pair.deployment().sign_ins.of(None, now()) if each.username == account.username
    ]
    assert (await pair.command("token", "revoke", held.id)).returncode == 0
    assert await codes() == [401, 401]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_with_the_database_down_nothing_is_written_until_it_is_back(pair, account, token, mode):
    replica = pair.replicas["other"]
    async with replica.connect(token, mode=mode) as assistant:
        plan_id = (await assistant.plan("preview_create", **NEW))["plan_id"]
        pair.line.down()
        try:
            refused = await assistant.confirm(plan_id=plan_id)
            health = await replica.request("GET", "/healthz")
        finally:
            pair.line.up()
        assert verdict(refused) == ("unknown", "unreachable") and "database" in refused["message"]
        assert (health.status_code, pair.proxy.writes) == (503, [])
        await until_healthy(replica)
        assert (await assistant.confirm(plan_id=plan_id))["status"] == "done"
    assert titles(account, "Work") == ["Focus"]


async def test_a_write_that_the_database_did_not_hear_of_is_unknown_and_then_settled(pair, account, both):
    one, other = both
    plan_id = (await other.plan("preview_create", **NEW))["plan_id"]
    pair.proxy.after(pair.line.down, "PUT")
    try:
        assert (await other.confirm(plan_id=plan_id))["status"] == "unknown"
    finally:
        pair.line.up()
    assert (await one.confirm(plan_id=plan_id))["status"] == "done"
    assert (len(pair.proxy.writes), titles(account, "Work")) == (1, ["Focus"])
    await until_healthy(pair.replicas["other"])


@pytest.mark.parametrize(("arrived", "status", "held"), [(True, "done", ["Focus"]), (False, "failed", [])])
async def test_one_is_killed_in_mid_write_and_the_other_settles_the_plan(
    pair, account, token, tmp_path, arrived, status, held
):
    async with pair.replicas["one"].connect(token) as survivor:
        plan_id = (await survivor.plan("preview_create", **NEW))["plan_id"]
        write = pair.proxy.hold("PUT", reply=arrived)
        if not arrived:
            pair.proxy.drop("PUT")
        async with (
            pair.process(CALWARDEN_STATE_DIR=str(tmp_path)) as doomed,
            anyio.create_task_group() as group,
            doomed.connect(token) as assistant,
        ):
            group.start_soon(assistant.call, "confirm", {"plan_id": plan_id})
            await to_thread.run_sync(write.wait)
            doomed.process.kill()
            group.cancel_scope.cancel()
        write.release()
        assert (await survivor.list_changes(plan_id=plan_id))["plans"][0]["state"] == "unknown"
        if not arrived:
            pair.age(minutes=1)  # past the lease
        assert (await survivor.confirm(plan_id=plan_id))["status"] == status
    assert (len(pair.proxy.writes), titles(account, "Work")) == (1, held)
