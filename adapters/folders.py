"""The default paths of Calwarden's files, and helpers that create files for their owner alone."""

import os
from pathlib import Path

import platformdirs


def default_state_dir() -> Path:
    return platformdirs.user_data_path("calwarden", appauthor=False)


def default_config_file() -> Path:
    return platformdirs.user_config_path("calwarden", appauthor=False) / "config.toml"


def demo_folder(state_dir: Path) -> Path:
    return state_dir / "demo"


def private_file(folder: Path, name: str) -> Path:
    """Return the path of `name` in `folder`, creating both for their owner alone if they are missing.

    Call it before SQLite opens a database, since journal files inherit the database's mode.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    path = folder / name
    # Closing a file drops every lock that this process holds on it, so an existing one is not opened.
    if not path.exists():
        path.touch(mode=0o600)
    return path


def replace_text(path: Path, text: str) -> None:
    """Replace a file's text atomically. A symbolic link stays a link, and the file keeps its mode."""
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        temporary.touch(mode=0o600)
        with temporary.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())  # or a loss of power could leave the new name on an empty file
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
