"""The language that this machine speaks to its user."""

import os
import sys
from pathlib import Path


def language_tag() -> str:
    """Such as `zh_CN.UTF-8` or `zh-Hans-CN`; empty where the machine does not say."""
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):  # gettext's order
        if tag := os.environ.get(name):
            return tag
    # A desktop client passes on none of these.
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
