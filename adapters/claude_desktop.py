"""Reads and edits Calwarden's entry in Claude Desktop's configuration file."""

import json
import shutil
from itertools import count
from pathlib import Path
from typing import Any

import platformdirs

from adapters.folders import replace_text

Entry = dict[str, Any]

NAME = "calwarden"


class InvalidConfig(Exception):
    """Claude Desktop's file at `path` cannot be used.

    `cause` is the system's or the JSON parser's error. It is None for valid JSON of an unexpected shape.
    """

    def __init__(self, path: Path, cause: OSError | ValueError | None = None) -> None:
        super().__init__(path)
        self.path, self.cause = path, cause


def config_file() -> Path:
    """Return the path of the file that Claude Desktop reads, whether or not it exists."""
    # Installed on Windows as an MSIX package, it reads a private copy of %APPDATA%.
    packaged = platformdirs.user_data_path().glob("Packages/Claude_*/LocalCache/Roaming/Claude")
    usual = platformdirs.user_config_path("Claude", appauthor=False, roaming=True)
    return min(packaged, default=usual) / "claude_desktop_config.json"


def entry(path: Path) -> Entry:
    """Return Calwarden's entry, or an empty one if there is none. Raises InvalidConfig."""
    return dict(_read(path)["mcpServers"].get(NAME, {}))


def add(path: Path, new: Entry) -> Path | None:
    """Merge `new` into Calwarden's entry, and return the backup's path if an existing file was changed.

    Other entries stay, as do the `env` variables of an earlier entry. Raises InvalidConfig.
    """
    config = _read(path)
    old = config["mcpServers"].get(NAME, {})
    merged = old | new
    merged.pop("env", None)  # an empty one would hide the one that set-up asks people to add
    if env := old.get("env", {}) | new.get("env", {}):
        merged["env"] = env
    if merged == old:
        return None
    backup = _back_up(path) if path.exists() else None
    config["mcpServers"][NAME] = merged
    replace_text(path, json.dumps(config, ensure_ascii=False, indent=2) + "\n")
    return backup


def _back_up(path: Path) -> Path:
    """Copy the file to an unused backup name. The copy is private, since it holds other servers' keys."""
    names = (path.with_name(f"{path.name}.backup-{number}") for number in count(1))
    backup = next(name for name in names if not name.exists())
    backup.touch(mode=0o600)
    return shutil.copyfile(path, backup)


def _read(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        config = json.loads(text.strip() or "{}")
    except (OSError, ValueError) as error:
        raise InvalidConfig(path, error) from None
    section = config
    for key in ("mcpServers", NAME, "env"):
        section = section.get(key, {}) if isinstance(section, dict) else None
    if not isinstance(section, dict):
        raise InvalidConfig(path)
    return {**config, "mcpServers": config.get("mcpServers", {})}
