"""Claude Desktop's list of MCP servers."""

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
    # Installed on Windows as an MSIX package, it reads a private copy of %APPDATA%.
    packaged = platformdirs.user_data_path().glob("Packages/Claude_*/LocalCache/Roaming/Claude")
    usual = platformdirs.user_config_path("Claude", appauthor=False, roaming=True)
    return min(packaged, default=usual) / "claude_desktop_config.json"


def entry(path: Path) -> Entry:
    """Calwarden's, or an empty one."""
    return dict(_read(path)["mcpServers"].get(NAME, {}))


def add(path: Path, new: Entry) -> Path | None:
    """Everything else stays, as do the variables of an earlier entry. Gives the backup, if one was due."""
    config = _read(path)
    old = config["mcpServers"].get(NAME, {})
    merged = old | new
    if "env" in merged:
        merged["env"] = old.get("env", {}) | new.get("env", {})
    if merged == old:
        return None
    backup = _back_up(path) if path.exists() else None
    config["mcpServers"][NAME] = merged
    replace_text(path, json.dumps(config, ensure_ascii=False, indent=2) + "\n")
    return backup


def _back_up(path: Path) -> Path:
    """An earlier backup is never overwritten. The file holds other servers' keys, so the copy is private."""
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
