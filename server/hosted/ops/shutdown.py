"""Stops on SIGTERM or Ctrl+C: takes no new request, and lets the writes in flight finish and be answered."""

import logging
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import anyio
import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from server.flows import commit
from server.runtime.logs import fields

log = logging.getLogger(__name__)

_CALLS_SECONDS = 5  # what takes longer without writing waits for a person or a sync, and can be repeated
_WRITES_SECONDS = 45  # after which no further step is begun
_REPLIES_SECONDS = 2


class Requests:
    """Tracks the open requests, to cancel them through anyio at shutdown.

    uvicorn would end them with asyncio's own cancel, which no shield withstands.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._open: set[anyio.CancelScope] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with anyio.CancelScope() as request:
            self._open.add(request)
            try:
                await self._app(scope, receive, send)
            finally:
                self._open.remove(request)

    async def finish(self) -> None:
        """Give the open requests and the writes in flight time to end, and then cancel the rest."""
        await _until(self._answered, _CALLS_SECONDS)
        if commit.in_flight:
            await _until(lambda: not commit.in_flight, _WRITES_SECONDS)
        await _until(self._answered, _REPLIES_SECONDS)
        for request in self._open:
            request.cancel()

    def _answered(self) -> bool:
        return not self._open


class WebServer(uvicorn.Server):
    """uvicorn's server, with a shutdown that waits for writes."""

    def __init__(self, config: uvicorn.Config, requests: Requests) -> None:
        super().__init__(config)
        self._requests = requests

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Make SIGINT and SIGTERM only begin the shutdown.

        uvicorn's own handler has sse-starlette cut every reply short, and then ends the process.
        """

        def stop(*_: object) -> None:
            self.should_exit = True

        former = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in former.items():
                signal.signal(number, handler)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("stopping", extra=fields(writes_in_flight=len(commit.in_flight)))
        async with anyio.create_task_group() as group:
            group.start_soon(super().shutdown, sockets)
            await self._requests.finish()
            await _until(lambda: not self.server_state.connections, _REPLIES_SECONDS)
            for connection in list(self.server_state.connections):  # its client has stopped reading
                connection.transport.abort()


async def _until(holds: Callable[[], bool], seconds: float) -> None:
    with anyio.move_on_after(seconds):
        while not holds():  # noqa: ASYNC110
            await anyio.sleep(0.05)
