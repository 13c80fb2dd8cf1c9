"""`calwarden setup`, at a real terminal and against Radicale."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from server.cli import setup_client
from server.cli.providers import located, providers
from tests.support.client import CALWARDEN, Assistant, Person
from tests.support.stored import only

PREFERENCES = ("Calendar for new events", "Usual length", "Working hours", "Time zone", "Your mail address")


@pytest.fixture(autouse=True)
def _work(account):
    account.add_calendar("Work")


def sign_in(terminal, address, username, password):
    terminal.answer("CalDAV address", address)
    terminal.answer("User name", username)
    terminal.answer("Password (", password)


def prefer(terminal, *answers, country=""):
    for question, answer in zip(PREFERENCES, answers or ["", "", "", "", "-"], strict=False):
        if question == "Time zone":
            terminal.answer("Country for public holidays", country)
        terminal.answer(question, answer)


def finish(terminal, desktop):
    terminal.answer("Claude Desktop?", desktop)
    assert terminal.finish() == 0, terminal.shown


@pytest.mark.anyio
async def test_from_nothing_to_an_approved_change_through_claude_desktops_entry(home, account):
    account.add_shared_calendar("Team")
    theirs = '\ufeff{"theme": "暗", "mcpServers": {"files": {"command": "npx", "env": {"KEY": "k"}}}}\r\n'
    home.write(home.desktop, theirs)

    with home.setup() as terminal:
        terminal.answer("CalDAV address", "other")
        terminal.answer("server's address", account.url.removeprefix("http://").rstrip("/"))
        terminal.answer("User name", account.username)
        terminal.answer("Password (", account.password)
        prefer(terminal, "2", "25", "周一至周五 09:00-18:00", "上海", "Me@Example.org", country="ｃｎ")
        finish(terminal, "")

    assert "1. Team (read only)" in terminal.shown and "2. Work (read and write)" in terminal.shown
    assert "Team: only your meetings count" in terminal.shown and "Work: every event counts" in terminal.shown
    assert home.passwords() == [account.password]
    assert account.password not in terminal.shown and not home.holds(account.password)
    assert home.config.stat().st_mode & 0o077 == 0
    assert home.saved()["timezone"] == "Asia/Shanghai" and home.saved()["preferences"]["holidays"] == "CN"
    assert home.saved()["accounts"][0]["email"] == "me@example.org"
    (backup,) = home.desktop.parent.glob("*.backup-*")
    assert backup.read_bytes() == theirs.encode()
    desktop = json.loads(home.desktop.read_text("utf-8"))
    entry = desktop["mcpServers"].pop("calwarden")
    assert desktop == json.loads(theirs.encode())
    assert Path(entry["command"]).is_absolute()

    env = entry["env"] | {name: home.env[name] for name in ("HOME", "PYTHONPATH", "TEST_KEYRING")}
    server = StdioServerParameters(command=entry["command"], args=entry["args"], env=env, cwd="/")
    async with Client(server, elicitation_callback=Person()) as client:
        await Assistant(client, None).apply("preview_create", title="Dentist", start="tomorrow 15:00")
    stored = only(account, "Work")
    assert (stored.end - stored.start).seconds == 25 * 60


@pytest.mark.skipif(sys.platform != "linux", reason="other desktops need no variable")
def test_the_entry_can_reach_the_desktop_for_the_approval_page(home, account):
    home.env |= (desktop := {"DISPLAY": ":7", "WAYLAND_DISPLAY": "wayland-7"})
    with home.setup() as terminal:
        sign_in(terminal, account.url, account.username, account.password)
        prefer(terminal)
        finish(terminal, "y")
    assert json.loads(home.desktop.read_text())["mcpServers"]["calwarden"]["env"].items() >= desktop.items()


def test_running_it_again_and_pressing_enter_changes_nothing(home, account):
    with home.setup() as terminal:
        sign_in(terminal, account.url, account.username, account.password)
        prefer(terminal, " work ", "30", "", "", account.email)
        finish(terminal, "y")
    before = home.config.read_bytes(), home.desktop.read_bytes()

    with home.setup() as terminal:
        sign_in(terminal, "", "", "")
        prefer(terminal, "", "", "", "", "")
        finish(terminal, "")

    assert home.saved()["preferences"] == {"calendar": "Work", "duration_minutes": 30}
    assert (home.config.read_bytes(), home.desktop.read_bytes()) == before
    assert list(home.desktop.parent.iterdir()) == [home.desktop]


def test_a_second_account_joins_a_file_whose_keys_and_comments_stay(home, account):
    lines = [
        "# 我的设置",
        "plan_minutes = 5  # I am quick",
        "[[accounts]]",
        'name = "first"',
        f'url = "{account.url}"',
        f'username = "{account.guest.username}"',
        'password_env = "FIRST"',
        "[preferences]",
        "duration_minutes = 50  # a therapist's hour",
        'working_hours = "Mon 09:00-10:00"',
        "[access]",
        "# never",
        'hidden = ["Calendar"]',
    ]
    home.write(home.config, "\ufeff" + "\r\n".join(lines))

    with home.setup() as terminal:
        sign_in(terminal, "", account.username, account.password)
        prefer(terminal, "1", "", "-", "Asia/Tokyo", "-")
        finish(terminal, "n")

    assert set(lines) - set(home.config.read_text("utf-8").splitlines()) == {lines[9]}
    saved = home.saved()
    assert [each["username"] for each in saved["accounts"]] == [account.guest.username, account.username]
    assert saved["preferences"] == {"duration_minutes": 50, "calendar": "127.0.0.1/Work"}
    assert (saved["timezone"], saved["access"]) == ("Asia/Tokyo", {"hidden": ["Calendar"]})
    home.env["FIRST"] = account.guest.password
    assert home.run("doctor")[0] == 0


def test_each_slip_is_explained_and_asked_again(home, account):
    account.add_shared_calendar("Team\u202e")
    with home.setup() as terminal:
        terminal.answer("CalDAV address", "77")
        terminal.wait_for("give a number from the list")
        sign_in(terminal, account.url.replace("://", f"://{account.username}:inside-it@"), "", "wrong")
        terminal.wait_for("did not accept the user name or password")
        terminal.answer("Try again?", "")
        sign_in(terminal, "", "", account.password)
        terminal.answer("Calendar for new events", "1")
        terminal.answer("that you can write to", "２")
        terminal.answer("Usual length", "a while")
        terminal.answer("valid integer", "")
        terminal.answer("Working hours", "whenever")
        terminal.answer("That will not do", "")
        terminal.answer("Country for public holidays", "Atlantis")
        terminal.answer("no holidays are known", "")
        terminal.answer("Time zone", "CST")
        terminal.answer("Asia/Shanghai", "")
        terminal.answer("Your mail address", "me")
        terminal.answer("give one mail address", "")
        terminal.answer("give one mail address", "-")
        finish(terminal, "n")

    assert home.saved() == {
        "accounts": [{"name": "127.0.0.1", "url": account.url, "username": account.username}],
        "preferences": {"calendar": "Work"},
    }
    assert "\u202e" not in terminal.shown


def test_with_no_keyring_it_names_a_variable_and_prints_the_lines_for_other_clients(home, account):
    home.env["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    with home.setup("--config", "mine.toml") as terminal:
        sign_in(terminal, account.url, account.username, account.password)
        prefer(terminal)
        terminal.answer("A command that prints the password", "")
        finish(terminal, "")

    assert "password in place of YOUR_PASSWORD" in terminal.shown
    assert not home.holds(account.password) and not home.desktop.exists()
    lines = terminal.shown.splitlines()
    cursor, code = (json.loads(line) for line in lines if line.startswith("{"))
    entry = cursor["mcpServers"]["calwarden"]
    assert code["servers"]["calwarden"] == {"type": "stdio", **entry}
    (command,) = (shlex.split(line) for line in lines if line.startswith("claude mcp add"))
    assert command[command.index("--") + 1 :] == [CALWARDEN, *entry["args"]]
    assert str(home.folder / "mine.toml") in entry["args"]
    assert entry["env"]["CALDAV_PASSWORD"] == "YOUR_PASSWORD" and "CALDAV_PASSWORD=YOUR_PASSWORD" in command
    assert "password in the variable CALDAV_PASSWORD" in terminal.shown
    (doctor,) = (line for line in lines if " doctor " in line)
    env = home.env | {"CALDAV_PASSWORD": account.password, "PATH": "/usr/bin:/bin"}
    assert subprocess.run(["sh", "-c", doctor], env=env, cwd="/", capture_output=True).returncode == 0


@pytest.mark.anyio
async def test_with_no_keyring_the_line_for_the_password_comes_before_the_restart_and_works(home, account):
    home.env["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"

    def set_up(*answers):
        with home.setup() as terminal:
            sign_in(terminal, *answers, account.password)
            prefer(terminal)
            terminal.answer("A command that prints the password", "")
            finish(terminal, "y")
        return terminal.shown

    shown = set_up(account.url, account.username)
    (line,) = (line for line in shown.splitlines() if line.startswith('"CALDAV_PASSWORD"'))
    assert shown.index(line) < shown.index("Quit Claude Desktop") and not home.holds(account.password)

    line = line.replace("YOUR_PASSWORD", account.password)
    home.write(home.desktop, home.desktop.read_text().replace('"env": {', '"env": {' + line))
    entry = json.loads(home.desktop.read_text())["mcpServers"]["calwarden"]
    env = entry["env"] | {"HOME": home.env["HOME"]}
    async with Client(StdioServerParameters(command=entry["command"], args=entry["args"], env=env)) as client:
        assert (await Assistant(client, None).list_calendars())["status"] == "ok"
    again = set_up("", "")
    assert "YOUR_PASSWORD" not in again and "win over what was saved" not in again


def test_an_entry_without_variables_is_given_a_whole_env_for_the_password(tmp_path, monkeypatch, capsys):
    desktop = tmp_path / "desktop.json"
    monkeypatch.setattr(setup_client.claude_desktop, "config_file", lambda: desktop)
    monkeypatch.setattr(setup_client, "agree", lambda *_, **__: True)
    for name in (*setup_client._FOR_THE_KEYRING, *setup_client._FOR_THE_PAGE):
        monkeypatch.delenv(name, raising=False)
    setup_client.connect(tmp_path / "config.toml", tmp_path, "MINE")

    (line,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith('"env"'))
    edited = json.loads(desktop.read_text().replace('"command"', line + '"command"'))
    assert edited["mcpServers"]["calwarden"]["env"] == {"MINE": "YOUR_PASSWORD"}


def test_a_keyring_that_is_a_plain_file_is_not_used_and_a_command_is_tried_first(home, account, tmp_path):
    home.env["PYTHON_KEYRING_BACKEND"] = "file_keyring.Plaintext"
    (tmp_path / "vault").write_text(account.password)
    with home.setup() as terminal:
        sign_in(terminal, account.url, account.username, account.password)
        prefer(terminal)
        terminal.answer("A command that prints the password", f"echo {account.password}")
        terminal.answer("must not be part of it", "echo something else")
        terminal.answer("is not the password that you typed", f"cat {tmp_path}/vault")
        finish(terminal, "n")

    assert home.saved()["accounts"][0]["password_command"] == f"cat {tmp_path}/vault"
    assert home.passwords() == [] and not home.holds(account.password)


def test_a_private_ca_is_asked_for_and_then_saved_by_its_full_path(home, account, proxy):
    proxy.secure()
    with home.setup() as terminal:
        sign_in(terminal, proxy.url, account.username, account.password)
        terminal.wait_for("for a private CA")
        terminal.answer("Try again?", "n")
        assert terminal.finish() == 1
    assert home.files() == {} and home.passwords() == []

    home.write(home.folder / "ca.pem", proxy.ca_file.read_text())
    with home.setup("--ca-file", "ca.pem") as terminal:
        sign_in(terminal, proxy.url, account.username, account.password)
        prefer(terminal)
        finish(terminal, "n")

    assert home.saved()["accounts"][0]["ca_file"] == str(home.folder / "ca.pem")


def test_a_broken_desktop_file_is_left_alone(home, account):
    home.write(home.desktop, '{"mcpServers": {"files": {}},}')
    with home.setup() as terminal:
        sign_in(terminal, account.url, account.username, account.password)
        prefer(terminal)
        terminal.answer("Claude Desktop?", "y")
        assert terminal.finish() == 1

    assert "line 1 column" in terminal.shown and "Your account is saved" in terminal.shown
    assert home.desktop.read_text() == '{"mcpServers": {"files": {}},}'


def test_plain_http_is_questioned_app_passwords_are_explained_and_giving_up_leaves_nothing(home):
    with home.setup() as terminal:
        terminal.answer("CalDAV address", "http://dav.example.invalid/")
        terminal.answer("unencrypted", "")
        terminal.answer("CalDAV address", "ICLOUD")
        assert "app-specific password" in terminal.wait_for("User name")
        terminal.interrupt()
        assert terminal.finish() != 0

    assert "Traceback" not in terminal.shown and home.files() == {}


def test_without_a_terminal_it_says_what_to_do(home):
    status, shown = home.run("setup")

    assert status == 1 and "CALDAV_URL" in shown


@pytest.mark.parametrize(
    "page", ["", "index.php/apps/calendar/dayGridMonth/now", "apps/files/?dir=/", "remote.php/dav/"]
)
@pytest.mark.parametrize("root", ["https://cloud.example.org/", "https://example.org/nextcloud/"])
def test_any_page_of_a_nextcloud_leads_to_its_caldav_address(root, page):
    (nextcloud,) = (provider for provider in providers() if provider.name == "Nextcloud")

    assert located(nextcloud, root + page) == f"{root}remote.php/dav/"


@pytest.mark.parametrize(
    ("name", "typed", "path"),
    [
        ("SOGo", "", "SOGo/dav/"),
        ("SOGo", "SOGo/so/me%40example.org/Calendar/view", "SOGo/dav/"),
        ("SOGo", "SOGo/dav", "SOGo/dav"),
        ("Baikal", "baikal/html/admin/?/users/", "baikal/html/dav.php/"),
        ("Baikal", "cal.php/principals/me/", "cal.php/principals/me/"),
    ],
)
def test_so_does_any_page_of_sogo_or_baikal(name, typed, path):
    (provider,) = (provider for provider in providers() if provider.name == name)

    assert located(provider, f"https://admin.example.org/{typed}") == f"https://admin.example.org/{path}"
