"""Finds this machine's language and time zone."""

import os
import sys
import time
from functools import lru_cache
from pathlib import Path
from zoneinfo import ZoneInfo


def language_tag() -> str:
    """Return the user's language, such as `zh_CN.UTF-8` or `zh-Hans-CN`, or "" if none is set."""
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):  # gettext's order
        if tag := os.environ.get(name):
            return tag
    # Desktop clients pass on none of these variables, so ask the system.
    if sys.platform == "win32":
        import ctypes
        import locale

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return _first_apple_language() if sys.platform == "darwin" else ""


def _first_apple_language() -> str:
    import plistlib

    try:
        preferences = (Path.home() / "Library/Preferences/.GlobalPreferences.plist").read_bytes()
        return str(plistlib.loads(preferences)["AppleLanguages"][0])
    except (OSError, ValueError, LookupError):
        return ""


def zone() -> ZoneInfo:
    """Return the machine's present time zone. Raises LookupError or ValueError if it has no named zone."""
    variable = os.environ.get("TZ", "").removeprefix(":")
    try:
        file = os.stat(variable if variable.startswith("/") else "/etc/localtime")  # noqa: PTH116 (a hot path)
    except OSError:  # Windows has no such file, and is asked once a second
        return _zone_at(variable, int(time.monotonic()))
    return _zone_at(variable, file.st_ino, file.st_ctime_ns)


@lru_cache(maxsize=1)
def _zone_at(*fingerprint: object) -> ZoneInfo:
    """Look up the machine's zone. The result is cached until `fingerprint` changes."""
    import tzlocal

    if sys.platform != "win32":
        time.tzset()  # tzlocal warns where the C library still has the former zone
    return ZoneInfo(str(tzlocal.reload_localzone()))
