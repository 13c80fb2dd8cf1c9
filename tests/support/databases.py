"""Where the tests' ledgers are: in SQLite, or under .ci/servers/with-postgres in a schema each."""

import os
import socket
import threading
import uuid
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from adapters.ledger.tables import metadata
from server.config.settings import DATABASE_VARIABLE

POSTGRES = os.environ.get("TEST_POSTGRES_URL")

postgres_only = pytest.mark.skipif(not POSTGRES, reason="needs .ci/servers/with-postgres")
sqlite_only = pytest.mark.skipif(bool(POSTGRES), reason="is about SQLite's file")


def new_address():
    """Of an empty ledger. None stands for SQLite."""
    if not POSTGRES:
        return None
    import psycopg

    schema = f"t{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES) as db:
        db.execute(f"CREATE SCHEMA {schema}")
    return f"{POSTGRES}?options=-csearch_path%3D{schema}"


def variables():
    return {DATABASE_VARIABLE: new_address()} if POSTGRES else {}


def contents(ledger, folder):
    """All that is stored: SQLite's files byte for byte, or PostgreSQL's rows."""
    if not POSTGRES:
        return b"".join(file.read_bytes() for file in folder.glob("ledger*")).decode("latin-1")
    with ledger.database.begin() as db:
        return repr([tuple(row) for table in metadata.sorted_tables for row in db.execute(table.select())])


class Line:
    """A loopback relay to the tests' PostgreSQL. `address` leads through it."""

    def __init__(self, address):
        parts = urlsplit(address)
        self._database = (parts.hostname, parts.port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = address.replace(f":{parts.port}/", f":{self._listener.getsockname()[1]}/")
        self._sockets = []
        self._state = "up"
        threading.Thread(target=self._accept, daemon=True).start()

    def down(self):
        """End every connection, and each new one at once."""
        self._state = "down"
        self._cut()

    def silent(self):
        """Keep connections and take new ones, but carry nothing."""
        self._state = "silent"

    def up(self):
        self._state = "up"

    def close(self):
        self._sockets.append(self._listener)
        self.down()

    def _cut(self):
        while self._sockets:
            with self._sockets.pop() as each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if self._state == "down":
                    near.close()
                    continue
                far = socket.create_connection(self._database)
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, destination):
        with suppress(OSError):
            while data := source.recv(65536):
                if self._state == "up":
                    destination.sendall(data)
            destination.shutdown(socket.SHUT_RDWR)
