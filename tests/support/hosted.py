"""`serve --http` on loopback, its clients, and a person at its pages without a real browser."""

import base64
import hashlib
import html
import os
import re
import secrets
import socket
import subprocess
from contextlib import asynccontextmanager, suppress
from itertools import count
from unittest import mock

import anyio
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from server.config import settings
from server.hosted.app import application
from server.hosted.auth import api_tokens
from server.hosted.core.deployment import Deployment
from server.hosted.serving import web_server
from tests.support.approving import Sheet
from tests.support.client import CALWARDEN, Assistant, Installation, Person, _ungrouped

KEY = "a key for the tests and for nothing else"
CALLBACK = "https://client.example.test/callback"  # never fetched


def http_client(**options):
    return httpx2.AsyncClient(trust_env=False, verify=False, timeout=60, **options)


def change_password(account):
    """Radicale only."""
    users = account.host.folder / "users"
    users.write_text(users.read_text().replace(f"{account.username}:", f"{account.username}:新 "))
    account.password = f"新 {account.password}"


class Host(Installation):
    """An operator's Calwarden, which knows the server of `account` and none of its users."""

    def __init__(self, folder, account):
        super().__init__(folder, account)
        for name in ("CALDAV_USERNAME", "CALDAV_PASSWORD", "CALWARDEN_EMAIL"):
            del self.env[name]
        self.env["CALWARDEN_SECRET_KEY"] = KEY
        self._numbers = count()

    def deployment(self):
        with mock.patch.dict(os.environ, self.env):
            return Deployment(settings.load(kind=settings.OperatorSettings), self.state_dir)

    async def token(self, account, tools=None, approves=False):
        """As `calwarden token create` would, without the cost of a command."""
        deployment = self.deployment()
        login = await deployment.log_in(account.username, account.password)
        return await api_tokens.create(
            deployment, login, f"agent {next(self._numbers)}", tools, approves=approves
        )

    @asynccontextmanager
    async def serving(self):
        """One replica, in this process."""
        deployment = self.deployment()
        with _ungrouped(), socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replica = Replica(f"http://127.0.0.1:{listener.getsockname()[1]}", deployment=deployment)
            async with application(deployment) as app, anyio.create_task_group() as group:
                server = web_server(app, deployment.settings)
                with mock.patch.object(server, "capture_signals", suppress):
                    group.start_soon(server.serve, [listener])
                    try:
                        yield replica
                    finally:
                        server.should_exit = True

    @asynccontextmanager
    async def process(self, **env):
        """One replica, as the real command, with `env` on top of the installation's."""
        log = self.folder / f"replica-{next(self._numbers)}.log"
        command = [CALWARDEN, "serve", "--http", "--port", "0"]
        with _ungrouped(), log.open("w") as output:
            started = anyio.open_process(command, env=self.env | env, stdout=output, stderr=subprocess.STDOUT)
            async with await started as process:
                try:
                    with anyio.fail_after(120):
                        while not (found := re.search(r"http://127\.0\.0\.1:\d+(?=/mcp)", log.read_text())):
                            assert process.returncode is None, log.read_text()
                            await anyio.sleep(0.05)
                    yield Replica(found[0], process=process, log=log)
                finally:
                    with suppress(ProcessLookupError):
                        process.terminate()


class Replica:
    def __init__(self, url, deployment=None, process=None, log=None):
        self.url, self.deployment, self.process, self.log = url, deployment, process, log

    @asynccontextmanager
    async def connect(self, token, person=None, *, mode="auto", http=None, **options):
        """As `Installation.connect`. `http` has further options for the HTTP client."""
        person = Person(person) if isinstance(person, bool) else person
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        with _ungrouped():
            async with http_client(headers=headers, **http or {}) as sender:
                transport = streamable_http_client(f"{self.url}/mcp", http_client=sender)
                async with Client(transport, mode=mode, elicitation_callback=person, **options) as client:
                    yield Assistant(client, person)

    async def request(self, method, path, **options):
        async with http_client() as http:
            return await http.request(method, self.url + path, **options)

    async def call(self, token, tool="list_calendars", headers=None):
        """The bare HTTP reply to a tool call."""
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool}}
        sent = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        return await self.request("POST", "/mcp", json=message, headers=sent | (headers or {}))

    async def signed_in(self, account, path="/my/plans"):
        return await (await Window(self).open(path)).sign_in(account)


class Window(Sheet):
    """A browser's tab with its cookies. It follows redirects within the replica, and no others."""

    def __init__(self, replica, headers=None):
        self.replica, self.cookies, self._headers = replica, {}, headers or {}

    async def open(self, address, method="GET", headers=None, **options):
        self.path = address.removeprefix(self.replica.url)
        cookies = {"Cookie": "; ".join(map("=".join, self.cookies.items()))}
        sent = self._headers | cookies | (headers or {})
        self.reply = await self.replica.request(method, self.path, headers=sent, **options)
        for cookie in self.reply.headers.get_list("set-cookie"):
            self.cookies.update([cookie.partition(";")[0].split("=", 1)])
        self.status, self.location = self.reply.status_code, self.reply.headers.get("location", "")
        super().__init__(self.reply.text)
        return await self.open(self.location) if self.location.startswith("/") else self

    async def submit(self, **fields):
        """Post the page's hidden fields together with `fields`."""
        hidden = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', self.markup)
        data = {name: html.unescape(value) for name, value in hidden} | fields
        origin = self._headers.get("Origin", self.replica.url)
        return await self.open(self.path, "POST", {"Origin": origin}, data=data)

    async def sign_in(self, account, **fields):
        return await self.submit(username=account.username, password=account.password, **fields)


class App:
    """An OAuth client, one step at a time."""

    def __init__(self, replica):
        self.replica, self.verifier = replica, secrets.token_urlsafe(40)

    async def register(self, **metadata):
        usual = {"client_name": "Helper", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        reply = await self.replica.request("POST", "/register", json=usual | metadata)
        self.id = reply.json().get("client_id")
        return reply

    async def ask(self, window=None, **more):
        """The page on which the person is asked."""
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest())
        query = {
            "client_id": self.id,
            "redirect_uri": CALLBACK,
            "response_type": "code",
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
            "state": "the state",
        }
        return await (window or Window(self.replica)).open(f"/authorize?{httpx2.QueryParams(query | more)}")

    async def code(self, account, **fields):
        window = await (await self.ask()).sign_in(account, **fields)
        return httpx2.URL(window.location).params["code"]

    async def exchange(self, code, **more):
        form = {"code": code, "code_verifier": self.verifier, "redirect_uri": CALLBACK}
        return await self._token("authorization_code", form | more)

    async def refresh(self, tokens, **more):
        return await self._token("refresh_token", {"refresh_token": tokens["refresh_token"]} | more)

    async def connect(self, account, **fields):
        """All the steps. Gives the token endpoint's answer."""
        await self.register()
        return (await self.exchange(await self.code(account, **fields))).json()

    async def _token(self, grant, form):
        data = {"grant_type": grant, "client_id": self.id} | form
        return await self.replica.request("POST", "/token", data=data)
