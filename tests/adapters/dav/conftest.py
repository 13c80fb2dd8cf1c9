import pytest

from adapters.dav.connection import Connection
from adapters.dav.credentials import Password


@pytest.fixture
async def connect():
    """connect(account), or connect(account, proxy) to go through it. Any argument can be overridden."""
    opened = []

    def open_connection(account, proxy=None, password=None, **overrides):
        credentials = Password(account.username, password or account.password)
        settings = {"url": (proxy or account).url, "credentials": credentials}
        opened.append(Connection(**settings | {"ca_file": proxy and proxy.ca_file} | overrides))
        return opened[-1]

    yield open_connection
    for connection in opened:
        await connection.aclose()
