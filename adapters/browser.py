"""Opens a URL in the user's web browser, and tells which local user a connection comes from."""

import os
import re
import socket
import subprocess
import sys
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

# `webbrowser` runs in a separate process: it may block until the browser quits, and it lets the browser
# inherit our output streams, where that could print the secret URL.
_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(input()))"
_FAILS_WITHIN_SECONDS = 2
_OURS = ("CALDAV_", "CALWARDEN_")  # among these variables are passwords and keys
_TEXT_MODE = re.compile(r"\s*(\S*/)?(www-browser|e?links2?|lynx|w3m|browsh)(\s|$)")


def _chosen() -> list[str]:
    """Return the commands in BROWSER, without text-mode browsers."""
    commands = os.environ.get("BROWSER", "").split(os.pathsep)
    return [command for command in commands if command and not _TEXT_MODE.match(command)]


def may_exist() -> bool:
    """Whether this machine seems to have a graphical browser."""
    on_desktop = sys.platform in ("darwin", "win32")
    return bool(on_desktop or _chosen() or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def show(url: str, withheld: Collection[str]) -> bool:
    """Open `url` in a browser, and return False if that fails at once.

    The browser inherits neither Calwarden's variables nor those named in `withheld`.
    """
    # Without TERM, `webbrowser` does not fall back on a text-mode browser, which nobody would see.
    left_out = {"TERM", *withheld, *(name for name in os.environ if name.startswith(_OURS))}
    variables = {name: value for name, value in os.environ.items() if name not in left_out}
    opener = subprocess.Popen(
        [sys.executable, "-I", "-c", _OPEN],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=variables | {"BROWSER": os.pathsep.join(_chosen())},
        start_new_session=True,
    )
    waiter = threading.Thread(target=opener.communicate, args=[f"{url}\n".encode()], daemon=True)
    waiter.start()
    waiter.join(_FAILS_WITHIN_SECONDS)
    return not opener.returncode


def is_another_users(their_port: int, our_port: int) -> bool:
    """Whether a loopback connection comes from another user of this computer. Always False outside Linux.

    On Linux a browser gets its URL as an argument, which everyone can read in the process list. Root is let
    in: it can read anything anyway, and relays for browsers outside a container or WSL.
    """
    if sys.platform != "linux":
        return False
    owner = _owner(their_port, our_port)
    return owner is not None and owner not in (0, os.getuid())


def _owner(their_port: int, our_port: int) -> int | None:
    """Return the uid that owns the client's socket, from the tables of proc_net(5).

    Only the end of an address is compared, since an IPv6 socket's ends in the IPv4 address that it maps.
    """
    host = f"{int.from_bytes(socket.inet_aton('127.0.0.1'), sys.byteorder):08X}"
    for table in ("tcp", "tcp6"):
        with suppress(OSError), Path("/proc/net", table).open() as sockets:
            for fields in map(str.split, sockets):
                if fields[1].endswith(f":{their_port:04X}") and fields[2].endswith(f"{host}:{our_port:04X}"):
                    # A socket that its process has closed has no inode, and is listed as root's.
                    return int(fields[7]) if fields[9] != "0" else -1
    return None
