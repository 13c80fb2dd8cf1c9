"""Chooses the newer time zone database. By itself zoneinfo prefers the system's, however old, to tzdata."""

import zoneinfo
from pathlib import Path

import tzdata  # type: ignore[import-untyped]


def use_the_newer() -> None:
    """Make zoneinfo use the tzdata package, unless the system's database is known to be newer.

    Call this before any ZoneInfo is made.
    """
    zoneinfo.reset_tzpath([path for path in zoneinfo.TZPATH if _version(Path(path)) > tzdata.IANA_VERSION])


def _version(folder: Path) -> str:
    """Return a zone folder's version, such as 2025b, or "". Linux has it in tzdata.zi, macOS in +VERSION."""
    for file in filter(Path.is_file, (folder / "tzdata.zi", folder / "+VERSION")):
        with file.open(encoding="utf-8") as lines:
            version = lines.readline().removeprefix("# version").strip()
        return version if version[:4].isdigit() else ""
    return ""
