"""Real `calwarden` processes, forked from one that has loaded the code: a start then costs milliseconds.

Four things are added to a process before its command runs. Its requests name the call that they belong to.
It can kill itself on either side of a change to a plan's record. Its lease is a minute though its time-out
is short, and it waits for another's write only briefly. One of the two that write also takes the server for
a distant one, and so sends requests ahead.
"""

import math
import multiprocessing
import os
import pty
import signal
import sys
from contextlib import ExitStack, suppress
from datetime import timedelta

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.shared.exceptions import MCPError
from mcp_types import CONNECTION_CLOSED

from adapters.dav import account
from adapters.dav.connection import Connection
from adapters.ledger.store import Ledger
from adapters.mirror import changes_ahead
from server.cli.main import app
from server.flows import commit, long_plans, read_back, turn
from server.runtime.context import Service
from tests.support.approving import Card
from tests.support.client import Assistant, Person

CALL_HEADER = "x-call"
LEASE = timedelta(minutes=1)

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.guarantees.preloaded"])


class Process:
    """`calwarden serve` with the configuration as it is now, and a client in front of it."""

    def __init__(self, installation, portal, name, client_options):
        self.person = Person()
        self.call_number, self.fuse = _forks.RawValue("i", 0), _forks.RawValue("i", 0)
        self._portal = portal
        pipes = [installation.folder / f"{name}.{end}" for end in ("in", "out")]
        for pipe in pipes:
            pipe.unlink(missing_ok=True)
            os.mkfifo(pipe)
        self._process = _forks.Process(
            target=_serve,
            args=(name, installation.env, *pipes, installation.log, self.call_number, self.fuse),
        )
        self._process.start()
        relay = StdioServerParameters(
            command="/bin/sh", args=["-c", 'cat "$1" & exec cat > "$0"', *map(str, pipes)]
        )
        self._open = ExitStack()
        client = Client(stdio_client(relay), elicitation_callback=self.person, **client_options)
        self.assistant = Assistant(
            self._open.enter_context(portal.wrap_async_context_manager(client)), self.person
        )

    @property
    def is_alive(self):
        return self._process.is_alive()

    def start_call(self, tool, arguments):
        """A future of the result, which is None if the process dies first."""

        async def call():
            try:
                return await self.assistant.call(tool, arguments)
            except MCPError as error:
                assert error.code == CONNECTION_CLOSED, error
                self._process.join()
                assert self._process.exitcode == -signal.SIGKILL, "the process ended, but nobody killed it"

        return self._portal.start_task_soon(call)

    def card_of(self, plan_id):
        return self._portal.call(Card.of, self.assistant, plan_id)

    def kill(self):
        with suppress(ProcessLookupError):
            os.kill(self._process.pid, signal.SIGKILL)

    def close(self):
        self._process.kill()
        self._process.join()
        self._open.close()


def at_terminal(installation, *words, typed=""):
    """Run a command at a terminal. Gives whether it succeeded, and all that it showed."""
    ours, theirs = pty.openpty()
    process = _forks.Process(target=_run, args=(installation.env, words, *[os.ttyname(theirs)] * 3))
    os.write(ours, typed.encode())
    process.start()
    process.join()
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # Linux's way of saying that the other side has closed
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    return process.exitcode == 0, shown.decode()


def _serve(name, env, stdin, stdout, stderr, call_number, fuse):
    send, swap = Connection.send, Ledger.swap

    def labelled(self, method, url, body, headers, **options):
        return send(self, method, url, body, {**headers, CALL_HEADER: str(call_number.value)}, **options)

    def burn():
        fuse.value -= 1
        if fuse.value == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    async def fused(*arguments, **options):
        burn()
        stored = await swap(*arguments, **options)
        burn()
        return stored

    Connection.send, Ledger.swap, Service.lease, commit._WATCH_SECONDS = labelled, fused, LEASE, 0.2
    read_back._PAUSES = (0,)
    long_plans._ANSWER_SECONDS = math.inf  # or the referee would put its later writes down to the next call
    account.DISTANT_SECONDS, changes_ahead.QUIET_SECONDS = 0 if name == 1 else math.inf, 0
    turn.deadline = lambda call: anyio.current_time() + 0.5
    _run(env, ["serve"], stdin, stdout, stderr)


def _run(env, words, stdin, stdout, stderr):
    os.environ.update(env)
    os.dup2(os.open(stdin, os.O_RDONLY | os.O_NOCTTY), 0)
    for number, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOCTTY), number)
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(number, mode, buffering=1, encoding="utf-8") for number, mode in enumerate("rww")
    )
    app(list(words))
