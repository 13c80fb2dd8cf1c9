"""Servers last for the session, and every test gets a new account on them."""

import math
import signal
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from tests.support import servers
from tests.support.proxy import Proxy

_UNTIMED = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.register_profile("quick", _UNTIMED, derandomize=True, max_examples=200)
settings.register_profile("long", _UNTIMED, derandomize=False, max_examples=20_000)
settings.load_profile("quick")


def pytest_configure():
    """A shell starts a background job with SIGINT ignored, which the commands under test would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _only_needed_requests(monkeypatch):
    """A request between calls or on a guess would take another's fault. Real processes still make them."""
    monkeypatch.setattr("adapters.dav.account.DISTANT_SECONDS", math.inf)
    monkeypatch.setattr("server.runtime.catch_up.PAUSES", ())


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def radicale(tmp_path_factory):
    with servers.radicale(tmp_path_factory.mktemp("radicale")) as server:
        yield server


@pytest.fixture(scope="session")
def xandikos(tmp_path_factory):
    with servers.xandikos(tmp_path_factory.mktemp("xandikos")) as server:
        yield server


@pytest.fixture(scope="session")
def cyrus():
    return servers.Cyrus()


@pytest.fixture(scope="session")
def davical():
    return servers.Davical()


@pytest.fixture(scope="session")
def sogo():
    return servers.Sogo()


@pytest.fixture
def account(radicale):
    return radicale.new_account()


@pytest.fixture(params=servers.available())
def any_account(request):
    return request.getfixturevalue(request.param).new_account()


@pytest.fixture(params=[name for name in servers.available() if name != "radicale"])
def scheduling_account(request):
    """On each server that delivers invitations. Its `guest` is someone to invite."""
    return request.getfixturevalue(request.param).new_account()


@pytest.fixture(params=[name for name in servers.available() if name != "xandikos"])
def sharing_account(request):
    """On each server where `add_shared_calendar` works."""
    return request.getfixturevalue(request.param).new_account()


@pytest.fixture
def proxy(request, tmp_path_factory):
    """In front of the server of whichever account the test takes."""
    kinds = ("any_account", "scheduling_account", "sharing_account")
    account = request.getfixturevalue(
        next((kind for kind in kinds if kind in request.fixturenames), "account")
    )
    with closing(Proxy(account.url, tmp_path_factory.mktemp("proxy"))) as proxy:
        yield proxy
