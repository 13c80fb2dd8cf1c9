"""Which time zone database is used. zoneinfo takes the system's, however old, before the tzdata package."""

import zoneinfo
from pathlib import Path

import tzdata  # type: ignore[import-untyped]


def use_the_newer() -> None:
    """Call this before a zone is made. A system's database of unknown age counts as older."""
    zoneinfo.reset_tzpath([path for path in zoneinfo.TZPATH if _version(Path(path)) > tzdata.IANA_VERSION])


def _version(folder: Path) -> str:
    """Such as 2025b. Linux has it at the top of tzdata.zi, and macOS in +VERSION."""
    for file in filter(Path.is_file, (folder / "tzdata.zi", folder / "+VERSION")):
        with file.open(encoding="utf-8") as lines:
            version = lines.readline().removeprefix("# version").strip()
        return version if version[:4].isdigit() else ""
    return ""
