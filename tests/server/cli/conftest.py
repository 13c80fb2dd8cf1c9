import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.client import CALWARDEN
from tests.support.terminal import Terminal


class Home:
    """A new user's home folder, with a keyring that lies outside it."""

    def __init__(self, folder):
        self.folder = folder / "家 home"
        self.folder.mkdir()
        self.keyring = folder / "keyring.json"
        configs = self.folder / ("Library/Application Support" if sys.platform == "darwin" else ".config")
        self.config = configs / "calwarden/config.toml"
        self.desktop = configs / "Claude/claude_desktop_config.json"
        self.env = {
            "HOME": str(self.folder),
            "PATH": os.defpath,
            "TZ": "Europe/Berlin",
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(Path(__file__).parent),
            "PYTHON_KEYRING_BACKEND": "file_keyring.Keyring",
            "TEST_KEYRING": str(self.keyring),
        }

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def setup(self, *options):
        return Terminal([CALWARDEN, "setup", *options], self.env, cwd=self.folder)

    def run(self, *words):
        """The exit status, and all that was printed."""
        finished = subprocess.run(
            [CALWARDEN, *words], env=self.env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
        assert "Traceback" not in finished.stderr, finished.stderr
        return finished.returncode, finished.stdout + finished.stderr

    def saved(self):
        return tomllib.loads(self.config.read_text("utf-8"))

    def passwords(self):
        return list(json.loads(self.keyring.read_text()).values()) if self.keyring.exists() else []

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def holds(self, secret):
        return any(secret.encode() in content for content in self.files().values())


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)
