"""The last part of set-up: adds Calwarden to an MCP client."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from adapters import claude_desktop
from adapters.claude_desktop import NAME, Entry
from guards.model.i18n import commas, say
from guards.model.results import Failed
from server.cli.prompts import agree, heading, tell
from server.config.environment import ACCOUNT_VARIABLES, PASSWORD_VARIABLE
from server.tools.terminal_command import for_cmd, for_powershell

# The keyring and the browser need these variables, and clients pass on almost none by themselves.
_FOR_THE_KEYRING = ("DBUS_SESSION_BUS_ADDRESS", "PYTHON_KEYRING_BACKEND")
_FOR_THE_PAGE = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR") if sys.platform == "linux" else ()
_PASSWORD = "YOUR_PASSWORD"


def connect(config: Path, folder: Path, password_variable: str | None) -> None:
    """Offer to add Calwarden to Claude Desktop, or else print the entries for other clients.

    `password_variable` is where the password has to be given, if it could not be stored.
    """
    entry = _entry(config, folder)
    path = claude_desktop.config_file()
    tell()
    if agree(say("Add Calwarden to Claude Desktop?"), default=path.parent.is_dir()):
        _add_to_desktop(path, entry, password_variable)
    else:
        _print_lines(entry, password_variable)
    _print_doctor(entry, password_variable)


@contextmanager
def desktop_errors() -> Iterator[None]:
    """Turn an unusable Claude Desktop file into a Failed that tells the user what to correct."""
    try:
        yield
    except claude_desktop.InvalidConfig as invalid:
        message = say(
            "Claude Desktop's configuration, {file}, cannot be read: {cause}. Correct that file.",
            file=invalid.path,
            cause=invalid.cause or say("mcpServers is not laid out as Claude Desktop expects"),
        )
        raise Failed("not_configured", message) from None


def _entry(config: Path, folder: Path) -> Entry:
    """Build the client's entry. Paths are absolute: Claude Desktop starts us in `/`, with a bare PATH."""
    program = Path(sysconfig.get_path("scripts"), "calwarden.exe" if sys.platform == "win32" else "calwarden")
    entry: Entry = {
        "command": str(program),
        "args": ["serve", "--config", str(config), "--state-dir", str(folder)],
    }
    env = {name: os.environ[name] for name in (*_FOR_THE_KEYRING, *_FOR_THE_PAGE) if name in os.environ}
    return entry | {"env": env} if env else entry


def _add_to_desktop(path: Path, entry: Entry, password_variable: str | None) -> None:
    try:
        with desktop_errors():
            backup = claude_desktop.add(path, entry)
            kept = claude_desktop.entry(path).get("env", {})
    except (Failed, OSError) as fault:
        tell(str(fault))
        _print_lines(entry, password_variable)
        message = say("Your account is saved, but Claude Desktop's file was left as it is.")
        raise Failed("not_configured", message) from None
    tell(say("Calwarden is in {file}.", file=path))
    if backup:
        tell(say("The file as it was is kept as {file}.", file=backup))
    overriding = {*ACCOUNT_VARIABLES.values(), PASSWORD_VARIABLE} - {password_variable}
    if names := [name for name in kept if name in overriding]:
        tell(say("That entry also sets {names}, which win over what was saved.", names=commas(names)))
    if password_variable and password_variable not in kept:
        _print_password_step(password_variable, has_env=bool(kept))
    tell(say("Quit Claude Desktop and start it again."))


def _print_password_step(variable: str, *, has_env: bool) -> None:
    """Print the line of JSON that gives the password. Its comma fits where other lines follow it."""
    if has_env:
        tell(say("It needs your password first. In that file, add this as the first line of its `env`:"))
    else:
        tell(say("It needs your password first. In that file, add this above its `command`:"))
    password = {variable: _PASSWORD}
    typer.echo(json.dumps(password if has_env else {"env": password})[1:-1] + ",")
    tell(say("Put your password in place of {placeholder}.", placeholder=_PASSWORD))


def _print_doctor(entry: Entry, password_variable: str | None) -> None:
    """Print the command that checks this set-up, by its full path: a clone's program is not on the PATH."""
    words = [entry["command"], "doctor", *entry["args"][1:]]
    if password_variable:
        tell(
            say(
                "To check the set-up, put your password in the variable {name} and run:",
                name=password_variable,
            )
        )
    else:
        tell(say("To check the set-up at any time, run:"))
    if sys.platform != "win32":
        typer.echo(shlex.join(words))
    elif for_powershell(words) == for_cmd(words):
        typer.echo(for_cmd(words))
    else:
        shells = {"powershell": for_powershell(words), "cmd": for_cmd(words)}
        typer.echo(say("`{powershell}` in PowerShell, or `{cmd}` in Command Prompt.", **shells))


def _print_lines(entry: Entry, password_variable: str | None) -> None:
    if password_variable:
        entry = entry | {"env": entry.get("env", {}) | {password_variable: _PASSWORD}}
        tell(say("Put your password in place of {placeholder}.", placeholder=_PASSWORD))
    options = [word for name, value in entry.get("env", {}).items() for word in ("--env", f"{name}={value}")]
    words = [
        "claude",
        "mcp",
        "add",
        NAME,
        "--scope",
        "user",
        *options,
        "--",
        entry["command"],
        *entry["args"],
    ]
    heading(say("Claude Code: run this"))
    typer.echo(subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words))
    heading(say("Cursor (~/.cursor/mcp.json) and Claude Desktop: add this"))
    typer.echo(json.dumps({"mcpServers": {NAME: entry}}, ensure_ascii=False))
    heading(say("VS Code (.vscode/mcp.json): add this"))
    typer.echo(json.dumps({"servers": {NAME: {"type": "stdio", **entry}}}, ensure_ascii=False))
    tell()
