"""Servers last for the session, and every test gets a new account on them."""

import pytest

from tests.support import servers


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def radicale(tmp_path_factory):
    with servers.radicale(tmp_path_factory.mktemp("radicale")) as server:
        yield server


@pytest.fixture
def account(radicale):
    return radicale.new_account()
