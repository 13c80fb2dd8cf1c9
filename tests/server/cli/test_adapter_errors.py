"""The adapters' own errors reach the user as sentences with a remedy."""

import anyio
import keyring
import pytest

from adapters import claude_desktop, radicale
from guards.model.results import Failed
from server.cli import demo_data
from server.cli.doctor import examine
from server.config.settings import Account, Settings

ACCOUNT = {"url": "http://127.0.0.1:1/", "username": "ann"}  # never reached, for want of a password


@pytest.fixture
def desktop_file(tmp_path, monkeypatch):
    monkeypatch.setattr(claude_desktop, "config_file", lambda: tmp_path / "desktop.json")
    return tmp_path / "desktop.json"


@pytest.fixture
def doctor(desktop_file, tmp_path, capsys):
    def report(*accounts):
        settings = Settings(timezone="Asia/Shanghai", accounts=accounts)
        assert not anyio.run(examine, settings, tmp_path / "config.toml", tmp_path)
        return capsys.readouterr().out

    return report


def test_a_password_command_that_fails_is_reported_without_its_words(doctor):
    report = doctor(Account(**ACCOUNT, password_command="echo hunter2; false"))

    assert "password_command gave no password" in report and "hunter2" not in report


def test_an_empty_keyring_is_reported_with_the_user_and_the_host(doctor, monkeypatch):
    monkeypatch.setattr(keyring, "get_password", lambda service, username: None)

    assert "gave no password for ann at 127.0.0.1" in doctor(Account(**ACCOUNT))


@pytest.mark.parametrize(
    ("text", "cause"), [("// x", "Expecting value"), ("[]", "mcpServers is not laid out")]
)
def test_an_unusable_desktop_file_is_reported_with_its_cause(doctor, desktop_file, text, cause):
    desktop_file.write_text(text)

    assert f"{desktop_file}, cannot be read: {cause}" in doctor()


def test_a_sample_server_that_does_not_start_is_reported_with_its_log(tmp_path, monkeypatch):
    monkeypatch.setattr(radicale, "START_ATTEMPTS", 0)

    with (
        pytest.raises(Failed, match=r"did not start\. See .*radicale\.log"),
        demo_data.sample_account(tmp_path, Settings()),
    ):
        pass
