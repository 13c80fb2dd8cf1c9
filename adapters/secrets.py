"""Passwords that are kept outside the configuration."""

import subprocess
from collections.abc import Sequence

from guards.language import say
from guards.results import Failed

_COMMAND_SECONDS = 45  # a password manager may wait for a fingerprint


def from_command(command: str | Sequence[str]) -> str:
    """The first line that the user's own command prints. Nothing else of its output is ever shown."""
    try:
        finished = subprocess.run(
            command,
            shell=isinstance(command, str),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=_COMMAND_SECONDS,
            check=True,
        )
        return finished.stdout.splitlines()[0]
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        message = say("The account's password_command gave no password. Try it in a terminal.")
        raise Failed("not_configured", message) from None


def _service(url: str) -> str:
    return f"calwarden:{url}"


def from_keyring(url: str, username: str) -> str:
    import keyring.errors

    try:
        password = keyring.get_password(_service(url), username)
    except keyring.errors.KeyringError:
        password = None
    if password is None:
        message = say(
            "No password was found for {username}. Set CALDAV_PASSWORD, or password_env or "
            "password_command in the configuration, or store it in the system keyring under {service}.",
            username=username,
            service=_service(url),
        )
        raise Failed("not_configured", message)
    return password
