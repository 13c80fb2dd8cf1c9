"""Where Calwarden keeps its files, and that only their owner can read them."""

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
    """SQLite gives its journal files the mode of the database, so that is set before it opens one."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    path = folder / name
    # Closing a file drops every lock that this process holds on it, so an existing one is not opened.
    if not path.exists():
        path.touch(mode=0o600)
    return path


def replace_text(path: Path, text: str) -> None:
    """All of `text` or none of it. A link stays a link, and a file keeps its mode."""
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(mode=0o600)
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())  # or a loss of power could leave the new name on an empty file
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
