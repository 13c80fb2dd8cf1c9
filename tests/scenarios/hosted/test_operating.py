"""What an operator relies on: health, metrics, the log, limits, sweeping, stopping and a new key."""

import json
import os
import time
from dataclasses import replace
from datetime import timedelta

import anyio
import pytest
from anyio import to_thread
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import select

from adapters.ledger.credential_tables import notes, sign_ins, tokens
from adapters.ledger.credentials import Token
from guards.query import agenda
from server.hosted.core import rate_limit
from server.hosted.ops import cleanup
from server.runtime.context import now
from tests.support.approving import eventually, meanwhile
from tests.support.client import verdict
from tests.support.mirrored import copies
from tests.support.proxy import Hold
from tests.support.stored import day, timed, titles

pytestmark = pytest.mark.anyio

NEW = {"title": "Biopsy", "start": f"{day(2)}T15:00", "duration_minutes": 30}
GRANT = {"name": "own", "actions": ["create"]}
SCRAPER = {"Authorization": "Bearer for prometheus"}


async def test_health_needs_no_token_and_metrics_are_closed_until_one_is_set(host, replica, account):
    health = await replica.request("GET", "/healthz")
    assert (health.status_code, health.json()) == (200, {"status": "ok"})
    for given in ("", " None", f" {await host.token(account)}"):
        reply = await replica.request("GET", "/metrics", headers={"Authorization": f"Bearer{given}"})
        assert reply.status_code == 401


async def test_metrics_count_calls_by_fixed_words_alone(host, account):
    host.env["CALWARDEN_METRICS_TOKEN"] = "for prometheus"
    host.configure(grants=[GRANT])
    async with host.serving() as replica, replica.connect(await host.token(account)) as assistant:
        await assistant.apply("preview_create", **NEW)
        await assistant.call("Biopsy", {})
        await replica.request("GET", "/Biopsy")
        assert (await replica.request("GET", "/metrics", headers={"Authorization": "Bearer x"})).is_error
        text = (await replica.request("GET", "/metrics", headers=SCRAPER)).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    counted = {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}
    assert counted["calwarden_calls_total", "", "confirm", "done"] == 1
    assert counted["calwarden_calls_total", "(other)", "blocked", "tool_unavailable"] == 1
    assert counted["calwarden_requests_total", "(none)", "404"] == 1
    assert (counted["calwarden_accounts",], counted["calwarden_writes_in_flight",]) == (1, 0)
    assert "Biopsy" not in text and account.username not in text


async def test_whoever_asks_too_fast_is_told_to_wait_and_holds_up_nobody(
    host, account, neighbour, monkeypatch
):
    host.configure(grants=[GRANT], hosting={"requests_per_minute": 10})
    monkeypatch.setattr(rate_limit, "monotonic", lambda: 0)
    first, second, neighbours = [await host.token(whose) for whose in (account, account, neighbour)]
    async with host.serving() as replica, replica.connect(first) as assistant:
        plan_id = (await assistant.plan("preview_create", **NEW))["plan_id"]
        for _ in range(10):
            await replica.call(second)
        refused = await assistant.confirm(plan_id=plan_id)
        assert verdict(refused) == ("blocked", "rate_limited") and refused["retry_after_seconds"] == 6
        assert account.objects("Work") == {}
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        reply = await replica.request("POST", "/mcp", json=ping, headers={"Authorization": f"Bearer {first}"})
        assert (reply.status_code, reply.headers["retry-after"]) == (429, "6")
        assert "Work" in (await replica.call(neighbours)).text
        monkeypatch.setattr(rate_limit, "monotonic", lambda: 6)
        assert (await assistant.confirm(plan_id=plan_id))["status"] == "done"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("list_events", {}), ("find_free_slots", {"duration_minutes": 30}), ("preview_create", NEW)],
)
async def test_one_users_long_expansion_holds_up_no_other_user(
    host, replica, account, neighbour, monkeypatch, tool, arguments
):
    long, order = Hold(), []

    def expand(*given):
        if not long.reached.is_set():
            long.block()
            order.append("long")
        return agenda.expand(*given)

    monkeypatch.setattr("server.runtime.snapshot.expand", expand)
    async with (
        replica.connect(await host.token(account)) as one,
        replica.connect(await host.token(neighbour)) as other,
        meanwhile(one.call(tool, arguments)),
    ):
        await to_thread.run_sync(long.wait)
        order.append((await other.list_events())["status"])
        long.release()
    assert order[:2] == ["ok", "long"]


async def test_a_sweep_removes_what_has_expired_and_nothing_else(host, account, neighbour):
    host.configure(grants=[GRANT])
    async with host.serving() as replica:
        for whose in (account, neighbour):
            async with replica.connect(await host.token(whose)) as assistant:
                await assistant.apply("preview_create", **NEW)
        deployment = replica.deployment
    staying, leaving = await deployment.sign_ins.of(None, now())
    await deployment.sign_ins.end(leaving.id, None)
    past = now() - timedelta(seconds=1)
    await deployment.sign_ins.add(
        replace(leaving, id="unused", expires_at=past), Token("code", "unused", past)
    )
    await deployment.expiring.put("old", "old", past)
    await deployment.expiring.put("new", "new", now() + timedelta(hours=1))

    await cleanup.sweep(deployment)
    with deployment.ledger.database.begin() as db:
        kept = [
            db.scalars(select(column)).all() for column in (sign_ins.c.id, tokens.c.sign_in, notes.c.text)
        ]
    assert kept == [[staying.id], [staying.id], ["new"]]
    assert len(copies(host)) == 2 and all(record.body for record in await deployment.ledger.newest(None, 9))

    host.age(days=8)
    for copy in copies(host):
        os.utime(copy.parent, (time.time() - 8 * 86400,) * 2)
    async with host.serving():  # which sweeps as it starts
        await eventually(lambda: len(copies(host)) == 1)
    assert [record.body for record in await deployment.ledger.newest(None, 9)] == [None, None]


async def test_the_key_is_changed_without_anyone_signing_in_again(host, account):
    old, new = "the key as it used to be", "the key as it is to be"
    host.env["CALWARDEN_SECRET_KEY"] = old
    token = await host.token(account)
    for keys, code in ((new, 401), (f"{old},{new}", 200), (f"{new}, {old}", 200), (new, 200), (old, 401)):
        host.env["CALWARDEN_SECRET_KEY"] = keys
        async with host.serving() as replica:
            assert (await replica.call(token)).status_code == code, keys


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_on_sigterm_a_plan_is_written_to_its_end_and_the_log_has_no_private_text(
    host, account, proxy, mode
):
    host.through(proxy)
    host.configure(grants=[GRANT])
    account.put("Work", timed("Oncology", day(1, "10:00"), 30))
    token = await host.token(account)
    async with host.process() as replica:
        async with replica.connect(token, mode=mode) as assistant:
            await assistant.client.list_tools()  # or the client asks for them after its call
            await assistant.list_events(query="Oncology")
            await replica.request("GET", "/Oncology?q=Oncology")
            first = await assistant.plan("preview_create", **NEW)
            later = NEW | {"start": f"{day(3)}T15:00", "extend_plan": first["plan_id"]}
            plan_id = (await assistant.plan("preview_create", **later))["plan_id"]
            write = proxy.hold("PUT")
            async with meanwhile(assistant.confirm(plan_id=plan_id)) as result:
                await to_thread.run_sync(write.wait)
                replica.process.terminate()
                await eventually(lambda: "stopping" in replica.log.read_text())
                write.release()
        with anyio.fail_after(60):
            assert await replica.process.wait() == 0
    assert result["status"] == "done"
    assert sorted(titles(account, "Work")) == ["Biopsy", "Biopsy", "Oncology"]
    assert (host.trail()[-1].tool, host.trail()[-1].status) == ("confirm", "done")
    log = replica.log.read_text()
    calls = [(line["tool"], line["status"]) for line in map(json.loads, log.splitlines()) if "tool" in line]
    assert (calls[0], calls[-1]) == (("list_events", "ok"), ("confirm", "done"))
    assert [
        word for word in ("Biopsy", "Oncology", account.username, account.password, token) if word in log
    ] == []
