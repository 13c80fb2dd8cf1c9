import pytest

from tests.support.hosted import Host


@pytest.fixture
def host(account, tmp_path):
    account.add_calendar("Work")
    return Host(tmp_path, account)


@pytest.fixture
async def replica(host):
    async with host.serving() as replica:
        yield replica


@pytest.fixture
def neighbour(radicale):
    """Another user of the same server."""
    other = radicale.new_account()
    other.add_calendar("Work")
    return other
