"""The one CalDAV address that the replicas know. It counts writes, and is slow for one user.

Radicale has one lock for all users, so the huge calendar has a Radicale of its own behind this address.
Otherwise the run would show how Radicale stalls.
"""

import asyncio
import base64
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import closing, suppress
from urllib.parse import urlsplit

from tests.support.accounts import Account

_AT_ONCE = 5  # more overflow the backlog of Radicale's own server


class Front:
    def __init__(self, accounts: list[Account], delays: Mapping[str, float]) -> None:
        self._ports = {account.username: urlsplit(account.url).port for account in accounts}
        self._delays = delays
        self._turns = {port: asyncio.Semaphore(_AT_ONCE) for port in self._ports.values()}
        self.writes: Counter[str] = Counter()  # by user
        self.strays = 0  # requests under one user's password for another's address

    async def relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """One request: Radicale closes the connection after each."""
        with closing(writer), suppress(OSError, asyncio.IncompleteReadError):
            head = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"(?i)\ncontent-length: (\d+)", head)
            body = await reader.readexactly(int(length[1]) if length else 0)
            method, path, _ = head.decode().split(" ", 2)
            login = re.search(rb"(?i)\nauthorization: basic (\S+)", head)
            assert login
            user = base64.b64decode(login[1]).decode().partition(":")[0]
            self.writes[user] += method in ("PUT", "DELETE", "MOVE")
            self.strays += path.split("/")[1] in self._ports.keys() - {user}
            await asyncio.sleep(self._delays.get(user, 0))
            async with self._turns[self._ports[user]]:
                answer, request = await asyncio.open_connection("127.0.0.1", self._ports[user])
                with closing(request):
                    request.write(head + body)
                    writer.write(await answer.read())
            await writer.drain()
