"""Where Calwarden keeps its files, and that only their owner can read them."""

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
