import json

import platformdirs
import pytest

from adapters import claude_desktop


@pytest.fixture
def path(tmp_path):
    return tmp_path / "claude_desktop_config.json"


def test_an_earlier_entry_keeps_its_variables_and_each_change_has_a_private_backup(path):
    first = json.dumps({"mcpServers": {"calwarden": {"command": "old", "env": {"CALDAV_PASSWORD": "p"}}}})
    path.write_text(first)

    backups = [claude_desktop.add(path, {"command": name, "env": {"A": name}}) for name in ("one", "two")]

    assert claude_desktop.entry(path) == {"command": "two", "env": {"CALDAV_PASSWORD": "p", "A": "two"}}
    assert backups[0].read_text() == first and claude_desktop.entry(backups[1])["command"] == "one"
    assert [backup.stat().st_mode & 0o077 for backup in backups] == [0, 0]


def test_an_empty_file_behind_a_link_is_filled_and_stays_linked(path, tmp_path):
    (tmp_path / "dotfile").touch()
    path.symlink_to(tmp_path / "dotfile")

    claude_desktop.add(path, {"command": "new"})

    assert path.is_symlink() and claude_desktop.entry(tmp_path / "dotfile") == {"command": "new"}


@pytest.mark.parametrize("text", ["[]", '{"mcpServers": []}', '{"mcpServers": {"calwarden": 1}}', "// x\n{}"])
def test_a_file_that_is_not_understood_is_not_touched(path, text):
    path.write_text(text)

    with pytest.raises(claude_desktop.InvalidConfig) as failure:
        claude_desktop.add(path, {"command": "new"})

    assert failure.value.path == path and path.read_text() == text


def test_a_packaged_windows_install_is_given_the_file_that_it_really_reads(tmp_path, monkeypatch):
    private = tmp_path / "Packages/Claude_abc/LocalCache/Roaming/Claude"
    private.mkdir(parents=True)
    monkeypatch.setattr(platformdirs, "user_data_path", lambda: tmp_path)

    assert claude_desktop.config_file().parent == private


def test_an_empty_env_is_dropped(tmp_path):
    path = tmp_path / "config.json"
    path.write_text(json.dumps({"mcpServers": {"calwarden": {"command": "old", "env": {}}}}))
    claude_desktop.add(path, {"command": "new"})
    assert claude_desktop.entry(path) == {"command": "new"}
