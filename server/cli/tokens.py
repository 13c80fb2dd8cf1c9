"""`calwarden token`: creates, lists and revokes bearer tokens and connected clients."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import get_args

import typer
from anyio import to_thread
from rich.cells import cell_len, set_cell_size

from adapters.ledger.credentials import Credential
from guards.model.i18n import commas, say, semicolons
from guards.model.policy import ToolName
from guards.model.results import Blocked, Failed
from guards.model.text import brief, one_line
from server.config.settings import Settings
from server.hosted.auth import api_tokens
from server.hosted.core.allowlist import admits
from server.hosted.core.deployment import Deployment
from server.hosted.core.user_settings import READING_TOOLS
from server.runtime.accounts import password_of
from server.runtime.context import now


def allowlist(given: Sequence[str] | None, *, read_only: bool) -> list[str] | None:
    """Return the tools that `--tools` and `--read-only` allow, or None if neither is given."""
    if given is None:
        return list(READING_TOOLS) if read_only else None
    known = READING_TOOLS if read_only else get_args(ToolName)
    names = list(dict.fromkeys(re.findall(r"[^\s,，、]+", " ".join(given)))) or [""]
    if wrong := [name for name in names if name not in known]:
        message = say("“{name}” is not one of: {tools}", name=brief(wrong[0]), tools=commas(known))
        raise Blocked("tool_unavailable", message)
    return names


async def create(
    settings: Settings, folder: Path, name: str, tools: list[str] | None, approves: bool
) -> None:
    """Sign in as the configured account, and print a new token for it."""
    deployment = Deployment(settings, folder)
    account = deployment.configured
    if not account.username:
        message = say(
            "A token belongs to one account. Set CALDAV_USERNAME and CALDAV_PASSWORD for this command, or "
            "have the person make it on their Connections page."
        )
        raise Failed("not_configured", message)
    if not admits(settings, account.username):
        message = say(
            "{username} is not among hosting.users. Add them there first.", username=account.username
        )
        raise Blocked("unsupported", message)
    login = await deployment.log_in(account.username, await to_thread.run_sync(password_of, account))
    typer.echo(await api_tokens.create(deployment, login, name, tools, approves=approves))
    typer.echo(say("Send it as “Authorization: Bearer TOKEN”. It is not shown again."), err=True)


async def show(settings: Settings, folder: Path) -> None:
    """Print a table of everyone's tokens and connected clients."""
    listed = await _connected(Deployment(settings, folder))
    if not listed:
        typer.echo(say("There is no token and no connected client."), err=True)
        return
    rows = [[say("Id"), say("User"), say("Kind"), say("Name"), say("Last used"), say("Rights")]]
    for each in listed:
        rights = semicolons(api_tokens.rights(each))
        rows.append([each.id, one_line(each.username), each.kind, each.name, _day(each.used_at), rights])
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(set_cell_size, row, widths)).rstrip())


async def revoke(settings: Settings, folder: Path, name: str) -> None:
    """Revoke the one token or client that has this name or id."""
    deployment, name = Deployment(settings, folder), " ".join(name.split())
    listed, username = await _connected(deployment), deployment.configured.username
    # With an account configured, a name never reaches someone else's token. An id does.
    meant = [each for each in listed if each.id == name] or [
        each for each in listed if each.name == name and username in ("", each.username)
    ]
    if len(meant) != 1:
        message = say(
            "“{name}” does not name exactly one token of this account. Give an id from: calwarden token list",
            name=brief(name),
        )
        raise Blocked("unsupported", message)
    await deployment.sign_ins.end(meant[0].id, None)
    typer.echo(say("Revoked “{name}”.", name=meant[0].name))


async def _connected(deployment: Deployment) -> list[Credential]:
    return [each for each in await deployment.sign_ins.of(None, now()) if each.kind != "browser"]


def _day(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d}" if moment else "-"
