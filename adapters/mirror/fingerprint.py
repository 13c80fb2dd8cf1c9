"""Identifies what a stored row depends on besides the calendar: the program, its libraries and zone data."""

import hashlib
import sys
import zoneinfo
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_READERS = ("guards", "adapters.account", "adapters.dav", "adapters.mirror")
_LIBRARIES = ("icalendar", "dateutil", "vobject", "tzdata")


@cache
def cache_fingerprint() -> str:
    """Return a hash of all that. It covers the code itself, since a version number is easily forgotten."""
    digest = hashlib.sha256(sys.version.encode())
    for package in _READERS:
        for file in sorted(_origin(package).parent.rglob("*.py")):
            digest.update(file.read_bytes())
    # Installing anew gives a file another time. The system's zones are used where they are newer.
    system = [Path(folder, name) for folder in zoneinfo.TZPATH for name in ("", "tzdata.zi")]
    for path in filter(Path.exists, [*map(_origin, _LIBRARIES), *system]):
        digest.update(f"{path.stat().st_mtime_ns} ".encode())
    return digest.hexdigest()


def _origin(package: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin)
