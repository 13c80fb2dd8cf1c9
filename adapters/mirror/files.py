"""Names, locks and removes the mirror's files. A file of any other name is never deleted."""

import hashlib
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from filelock import BaseAsyncFileLock

Kind = Literal["events", "cards"]

FOLDER = "mirror"

_DIGEST = "[0-9a-f]{24}"
_OURS = re.compile(rf"(events|cards)-{_DIGEST}\.(sqlite3|sqlite3-journal|lock|check)")


def folder_of(mirror: Path, user: str) -> Path:
    """Return the folder of one user's copies."""
    return mirror / _digest(user)


def copy_path(folder: Path, kind: Kind, *parts: str) -> Path:
    """Return the file of one copy, named by a hash of the `parts` that its rows depend on."""
    return folder / f"{kind}-{_digest(*parts)}.sqlite3"


def lock(copy: Path, suffix: Literal[".lock", ".check"]) -> "BaseAsyncFileLock":
    """Return the lock by which processes take turns at writing to a copy, or at checking it."""
    from filelock import AsyncFileLock

    return AsyncFileLock(copy.with_suffix(suffix), mode=0o600, run_in_executor=False)


def ours_in(folder: Path) -> list[Path]:
    """List the files that the mirror has made in a user's folder. It makes no links and no folders there."""
    with suppress(OSError), os.scandir(folder) as entries:
        named = (entry for entry in entries if _OURS.fullmatch(entry.name))
        return [Path(entry) for entry in named if entry.is_file(follow_symlinks=False)]
    return []


def remove(file: Path) -> None:
    with suppress(FileNotFoundError, PermissionError):  # Windows keeps what is open elsewhere
        file.unlink()


def remove_unused(state_dir: Path, present: Iterable[str], idle: timedelta) -> None:
    """Remove the copies of all other users, unless a process with other settings has used them lately."""
    kept = set(map(_digest, present))
    for folder in (state_dir / FOLDER).glob("*/"):
        if folder.name in kept or not re.fullmatch(_DIGEST, folder.name) or folder.is_symlink():
            continue
        with suppress(OSError):  # another process was first, or the folder holds something else too
            if time.time() - folder.stat().st_mtime > idle.total_seconds() and (files := ours_in(folder)):
                for file in files:
                    remove(file)
                folder.rmdir()


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:24]
