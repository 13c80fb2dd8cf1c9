"""The person's web browser."""

import os
import re
import socket
import subprocess
import sys
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

# `webbrowser` lets a browser inherit the output streams, where it may print its secret link, and may wait
# for it to quit. So it runs in a process of its own.
_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(input()))"
_FAILS_WITHIN_SECONDS = 2
_OURS = ("CALDAV_", "CALWARDEN_")  # among these variables are passwords and keys
_TEXT_MODE = re.compile(r"\s*(\S*/)?(www-browser|e?links2?|lynx|w3m|browsh)(\s|$)")


def _chosen() -> list[str]:
    commands = os.environ.get("BROWSER", "").split(os.pathsep)
    return [command for command in commands if command and not _TEXT_MODE.match(command)]


def may_exist() -> bool:
    on_desktop = sys.platform in ("darwin", "win32")
    return bool(on_desktop or _chosen() or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def show(url: str, withheld: Collection[str]) -> bool:
    """Whether a browser took `url`. It inherits neither our variables nor those named in `withheld`."""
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
    """Whether a loopback connection comes from another user of this computer, where Linux says so.

    There a browser gets its link as an argument, which everyone can read in the process list. Root is no
    stranger: it can read anything, and relays for browsers outside a container or WSL.
    """
    if sys.platform != "linux":
        return False
    owner = _owner(their_port, our_port)
    return owner is not None and owner not in (0, os.getuid())


def _owner(their_port: int, our_port: int) -> int | None:
    """From the tables of proc_net(5). An IPv6 socket's address ends in the IPv4 one that it maps."""
    host = f"{int.from_bytes(socket.inet_aton('127.0.0.1'), sys.byteorder):08X}"
    for table in ("tcp", "tcp6"):
        with suppress(OSError), Path("/proc/net", table).open() as sockets:
            for fields in map(str.split, sockets):
                if fields[1].endswith(f":{their_port:04X}") and fields[2].endswith(f"{host}:{our_port:04X}"):
                    # A socket that its process has closed has no inode, and is listed as root's.
                    return int(fields[7]) if fields[9] != "0" else -1
    return None
