"""These tests download packages, and need `uv` and `mcpb` on the PATH. `.ci/installed` runs them."""

import subprocess
import sys

import pytest

from tests.support.client import Installation


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Makes an environment outside the checkout, and gives its folder of programs."""

    def install(*requirements):
        folder = tmp_path_factory.mktemp("environment")
        subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder], check=True)
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", folder, *requirements], check=True)
        return folder / "bin"

    return install


@pytest.fixture
def calwarden(tmp_path, account):
    account.add_calendar("Work")
    return Installation(tmp_path, account)
