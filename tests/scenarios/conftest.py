import pytest

from tests.support.client import Installation


@pytest.fixture
def calwarden(request, tmp_path):
    """Set up for whichever account the test takes, and through the proxy if it takes that too."""
    kinds = ("any_account", "scheduling_account", "sharing_account")
    account = request.getfixturevalue(
        next((kind for kind in kinds if kind in request.fixturenames), "account")
    )
    installation = Installation(tmp_path, account)
    if "proxy" in request.fixturenames:
        installation.through(request.getfixturevalue("proxy"))
    return installation
