import base64
import gzip
import hashlib
import logging
import re
from contextlib import closing
from dataclasses import replace

import anyio
import pytest

from adapters.dav import writes
from adapters.dav.connection import REPLY_BYTES
from adapters.dav.discovery import address_books, calendars, discover
from adapters.dav.listing import changes
from adapters.dav.reads import fetch, multiget
from guards.model.results import Failed
from server.runtime.failures import explained
from tests.support.objects import event
from tests.support.proxy import Proxy, Response
from tests.support.quirks import home_on_another_host

pytestmark = pytest.mark.anyio

FAULTS = {
    "down": (lambda proxy: proxy.down(), "unreachable", "could not be reached"),
    "hang-up": (lambda proxy: proxy.drop(times=None), "unreachable", "broke off"),
    "not HTTP": (lambda proxy: proxy.garbage(times=None), "unreachable", "no valid reply"),
    "page": (lambda proxy: proxy.html(times=None), "unreachable", "HTML page"),
    "no body": (lambda proxy: proxy.answer(207, times=None), "unreachable", "could not be read"),
    "cut XML": (
        lambda proxy: proxy.answer(207, body=b'<multistatus xmlns="DAV:"><response>', times=None),
        "unreachable",
        "could not be read",
    ),
    "nothing listed": (
        lambda proxy: proxy.answer(207, body=b'<multistatus xmlns="DAV:"/>', times=None),
        "unreachable",
        "could not be read",
    ),
    "401": (lambda proxy: proxy.answer(401, times=None), "auth_failed", "password"),
    "403": (lambda proxy: proxy.answer(403, times=None), "refused", "does not allow"),
    "front end's 404": (lambda proxy: proxy.html(status=404, times=None), "refused", "nothing at"),
    "500": (lambda proxy: proxy.answer(500, times=None), "refused", "HTTP 500"),
    "503": (lambda proxy: proxy.html(status=503, times=None), "unreachable", "down or busy"),
    "loop": (
        lambda proxy: proxy.answer(302, headers={"location": "/again"}, times=None),
        "unreachable",
        "redirecting",
    ),
}


@pytest.fixture
def elsewhere(account, tmp_path):
    """Another origin, which should hear nothing."""
    with closing(Proxy(account.url, tmp_path)) as proxy:
        yield proxy


@pytest.mark.parametrize("fault", FAULTS)
async def test_a_fault_fails_every_read_and_names_only_its_cause(account, proxy, connect, fault):
    work = account.add_calendar("Therapy")
    name = account.put(work, event("Secret"))
    calendar = proxy.via(work.url)
    connection = connect(account, proxy)
    principal = await discover(connection)
    cause, reason, words = FAULTS[fault]
    cause(proxy)
    for read in (
        lambda: calendars(connection, principal),
        lambda: changes(connection, calendar, ""),
        lambda: multiget(connection, calendar, [calendar + name]),
        lambda: fetch(connection, calendar + name),
    ):
        with pytest.raises(Failed, match=words) as caught, explained():
            await read()
        assert caught.value.reason == reason
        assert not re.search(
            f"Therapy|Secret|{name}|{account.username}|{account.password}", str(caught.value)
        )


async def test_a_trickling_reply_meets_the_deadline(account, proxy, connect):
    proxy.trickle()
    with pytest.raises(Failed, match="timed out"), explained():
        await discover(connect(account, proxy, timeout=0.3))


async def test_an_endless_reply_is_cut_off(account, proxy, connect):
    def flood(request, forward):
        yield b"HTTP/1.1 207 OK\r\n\r\n"
        while True:
            yield b" " * 1_000_000

    proxy.rule(flood)
    with pytest.raises(Failed, match="too large"), explained():
        await discover(connect(account, proxy))


async def test_a_compressed_reply_is_measured_unpacked(account, proxy, connect):
    proxy.answer(207, body=gzip.compress(b" " * (REPLY_BYTES + 1)), headers={"content-encoding": "gzip"})
    with pytest.raises(Failed, match="too large"), explained():
        await discover(connect(account, proxy))


async def test_a_reply_with_entities_is_not_read(account, proxy, connect, tmp_path):
    account.add_calendar("Work")
    connection = connect(account, proxy)
    principal = await discover(connection)
    (tmp_path / "file").write_text("local text")
    doctype = f'<!DOCTYPE multistatus [<!ENTITY e SYSTEM "{(tmp_path / "file").as_uri()}">]>'
    proxy.rewrite(b"<multistatus", doctype.encode() + b"<multistatus")
    proxy.rewrite(b">Work<", b">&e;<")
    with pytest.raises(Failed, match="could not be read"), explained():
        await calendars(connection, principal)


@pytest.mark.parametrize("url", ["", "ftp://localhost/", "https://", "http://localhost:99999", "my server"])
async def test_an_address_that_is_none_is_not_configured(account, connect, url):
    with pytest.raises(Failed, match="not valid") as caught, explained():
        await discover(connect(account, url=url))
    assert caught.value.reason == "not_configured"


async def test_plain_http_beyond_this_machine_needs_the_opt_in(account, connect):
    with pytest.raises(Failed, match="allow_http") as caught, explained():
        _ = connect(account, url="http://dav.example").url
    assert caught.value.reason == "not_configured"
    assert connect(account, url="http://dav.example", allow_http=True).url == "http://dav.example/"


async def test_tls_is_verified_and_a_private_ca_can_be_trusted(account, proxy, connect):
    proxy.secure()
    for untrusted in ({"ca_file": None}, {"url": f"https://other.example.localhost:{proxy.port}/"}):
        with pytest.raises(Failed, match="TLS certificate"), explained():
            await discover(connect(account, proxy, **untrusted))
    assert proxy.requests == []
    assert (await discover(connect(account, proxy))).url == proxy.via(account.home)


async def test_https_to_a_plain_port_names_tls(account, connect):
    with pytest.raises(Failed, match="No TLS connection"), explained():
        await discover(connect(account, url=account.url.replace("http:", "https:")))


async def test_a_missing_ca_file_is_not_configured(account, proxy, connect, tmp_path):
    proxy.secure()
    with pytest.raises(Failed, match="ca_file") as caught, explained():
        await discover(connect(account, proxy, ca_file=tmp_path / "none.pem"))
    assert caught.value.reason == "not_configured"


async def test_a_redirect_to_another_origin_is_not_followed(account, proxy, elsewhere, connect):
    proxy.answer(302, headers={"location": elsewhere.url}, times=None)
    connection = connect(account, proxy)
    for read in (lambda: discover(connection), lambda: fetch(connection, proxy.url + "a/b/c.ics")):
        with pytest.raises(Failed, match="may not be given the password"), explained():
            await read()
    assert elsewhere.requests == []


async def test_a_home_on_another_site_gets_no_request(account, proxy, connect):
    home_on_another_host(proxy, "caldav.other.localhost")
    with pytest.raises(Failed, match=r"caldav\.other\.localhost"), explained():
        await discover(connect(account, proxy))
    assert not [request for request in proxy.requests if "other" in request.headers["host"]]


async def test_a_redirect_that_forgets_https_is_followed_over_https(account, proxy, connect):
    proxy.secure()
    proxy.answer(301, headers={"location": proxy.via(account.home).replace("https:", "http:")})
    assert (await discover(connect(account, proxy))).url == proxy.via(account.home)


async def test_the_environment_cannot_divert_loopback_or_change_the_login(
    account, elsewhere, connect, monkeypatch, tmp_path
):
    (tmp_path / "netrc").write_text("default login someone password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("no_proxy", "")
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, elsewhere.url)
    assert (await discover(connect(account))).url == account.home
    assert elsewhere.requests == []


async def test_a_server_whose_port_changes_can_keep_its_addresses(account, connect):
    work, home = account.add_calendar("Work"), account.add_calendar("Home")
    account.put(work, event(), "a.ics")
    connection = connect(account, url="http://sample.localhost/", via=account.url)
    found = {
        calendar.name: calendar.url for calendar in await calendars(connection, await discover(connection))
    }
    stored = await fetch(connection, found["Work"] + "a.ics")
    assert stored.url == f"http://sample.localhost/{account.username}/calendar/a.ics"
    await writes.move(connection, stored.url, stored.etag, found["Home"] + "a.ics")
    assert list(account.objects(home)) == ["a.ics"]


def demand_digest(proxy, account):
    """Baikal's default. RFC 7616, 3.4.1 with MD5."""

    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def action(request, forward):
        given = dict(re.findall(r'(\w+)="?([^",]+)', request.headers["authorization"]))
        secret = md5(account.username, "dav", account.password)
        parts = (
            "n1",
            given.get("nc", ""),
            given.get("cnonce", ""),
            "auth",
            md5(request.method, request.path),
        )
        if given.get("response") != md5(secret, *parts):
            return Response(401, headers={"www-authenticate": 'Digest realm="dav",qop="auth",nonce="n1"'})
        basic = base64.b64encode(f"{account.username}:{account.password}".encode()).decode()
        return forward(replace(request, headers=request.headers | {"authorization": f"Basic {basic}"}))

    proxy.rule(action, times=None)


async def test_digest_is_learnt_from_a_read_so_that_a_write_is_sent_once(account, proxy, connect):
    work = account.add_calendar("Work")
    demand_digest(proxy, account)
    connection = connect(account, proxy)
    await discover(connection)
    assert (await writes.create(connection, proxy.via(work.url) + "a.ics", event())).outcome == "accepted"
    assert len(proxy.writes) == 1
    assert list(account.objects(work)) == ["a.ics"]
    with pytest.raises(Failed, match="password"), explained():
        await discover(connect(account, proxy, password="wrong"))


async def test_a_digest_challenge_that_cannot_be_met_is_a_refused_sign_in(account, proxy, connect):
    challenge = {"www-authenticate": 'Digest realm="dav",qop="auth-int",nonce="n1"'}
    proxy.answer(401, headers=challenge, times=None)
    with pytest.raises(Failed, match="password"), explained():
        await discover(connect(account, proxy))


async def test_a_read_outlives_a_connection_that_went_stale_but_a_write_is_not_repeated(
    account, proxy, connect
):
    work = account.add_calendar("Work")
    url = proxy.via(work.url) + account.put(work, event())
    connection = connect(account, proxy)
    proxy.keep_alive = True
    stored = await fetch(connection, url)
    proxy.drop("GET")
    assert await fetch(connection, url) == stored
    proxy.drop("DELETE")
    assert (await writes.delete(connection, url, stored.etag)).outcome == "lost"
    assert len(proxy.writes) == 1


async def test_a_cancelled_read_leaves_the_connection_usable(account, proxy, connect):
    connection = connect(account, proxy)
    for _ in range(8):  # more than the pool holds
        held = proxy.hold()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(discover, connection)
            await anyio.to_thread.run_sync(held.wait)
            tasks.cancel_scope.cancel()
    assert (await discover(connection)).url == proxy.via(account.home)


async def test_requests_side_by_side_get_their_own_replies(account, connect):
    work = account.add_calendar("Work")
    names = {account.put(work, event(f"Event {n}.")): f"Event {n}." for n in range(15)}
    connection, found = connect(account), {}

    async def read(name):
        found[name] = re.search(r"SUMMARY:(.*)\r", (await fetch(connection, work.url + name)).data.decode())[
            1
        ]

    async with anyio.create_task_group() as tasks:
        for name in names:
            tasks.start_soon(read, name)
    assert found == names


async def test_nothing_private_reaches_a_log(account, proxy, connect, caplog):
    work = account.add_calendar("Therapy")
    account.add_contact("Secret person", "secret@example.test")
    url = proxy.via(work.url) + "Secret.ics"
    connection = connect(account, proxy)
    caplog.clear()
    with caplog.at_level(logging.DEBUG):
        principal = await discover(connection)
        await calendars(connection, principal)
        await address_books(connection, principal)
        await writes.create(connection, url, event("Secret"))
        proxy.rewrite(b"</multistatus>", b"", "REPORT")
        assert b"Secret" in (await multiget(connection, proxy.via(work.url), [url]))[url].data
    assert not re.search(f"Secret|Therapy|{account.username}|{account.password}|Basic", caplog.text)
