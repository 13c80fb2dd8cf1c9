"""A private Radicale on loopback, for the demo and the tests. It is GPL, so it is run and never imported."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

START_SECONDS = 30
START_ATTEMPTS = 3

# Runs Radicale, and kills it when our end of the pipe closes, which also happens if we are killed.
# Radicale cannot watch its parent itself.
_SUPERVISOR = """
import os, subprocess, sys, threading
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=lambda: (os.read(0, 1), child.kill()), daemon=True).start()
child.wait()
"""


class DidNotStart(Exception):
    """Radicale did not begin to listen. The file `log` has its output."""

    def __init__(self, log: Path) -> None:
        super().__init__(log)
        self.log = log


@contextmanager
def local_radicale(folder: Path, users: dict[str, str], rights: str | None = None) -> Iterator[str]:
    """Serve `folder`/collections to `users` (name: password), and yield the server's URL.

    `rights` is the text of a Radicale rights file; without it each user has their own collections.
    Radicale reads `folder`/users at every request, so a line added there is a new user.
    """
    folder = folder.resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / "users").write_text("".join(f"{name}:{word}\n" for name, word in users.items()), "utf-8")
    command = [sys.executable, "-P", "-m", "radicale", *_options(folder)]
    if rights is not None:
        (folder / "rights").write_text(rights, "utf-8")
        command += ["--rights-type=from_file", f"--rights-file={folder / 'rights'}"]
    log = folder / "radicale.log"
    # Radicale refuses port 0, so pick a free port, and try another if its log does not show it listening.
    for _ in range(START_ATTEMPTS):
        address = _free_address()
        supervised = [sys.executable, "-I", "-c", _SUPERVISOR, *command, f"--server-hosts={address}"]
        with (
            log.open("wb") as output,
            subprocess.Popen(supervised, stdin=subprocess.PIPE, stdout=output, stderr=output) as process,
        ):
            if _listens(process, log):
                yield f"http://{address}/"
                return
    raise DidNotStart(log)


def _options(folder: Path) -> list[str]:
    return [
        "--config=",  # neither the system's files nor RADICALE_CONFIG
        "--server-delay-on-error=0",
        "--auth-type=htpasswd",
        f"--auth-htpasswd-filename={folder / 'users'}",
        "--auth-htpasswd-encryption=plain",
        "--auth-delay=0",
        "--auth-failed-auth-delay-min=0",
        f"--storage-filesystem-folder={folder / 'collections'}",
        "--no-storage-filesystem-fsync",
        "--sharing-type=csv",  # the only way for one user's calendar to appear in another's listing
        "--sharing-collection-by-map",
        "--sharing-permit-create-map=true",
        "--web-type=none",
        "--logging-level=info",  # the level at which it says that it is listening
    ]


def _free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def _listens(process: subprocess.Popen[bytes], log: Path) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if b"Listening on" in log.read_bytes():
            return True
        time.sleep(0.02)
    return False
