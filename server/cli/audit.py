"""Prints the audit trail."""

import json
from pathlib import Path

import typer

from adapters.ledger.store import Ledger
from server.config.settings import database_url


def print_trail(folder: Path, *, as_json: bool) -> None:
    ledger = Ledger(folder, database_url())
    for entry in ledger.trail() if ledger.database.exists else ():
        if as_json:
            typer.echo(json.dumps(vars(entry) | {"at": entry.at.isoformat()}))
        else:
            rest = " ".join(filter(None, (entry.reason, entry.plan_id, entry.authorized_by, entry.user)))
            line = f"{entry.at.astimezone():%Y-%m-%d %H:%M:%S}  {entry.tool:<18}  {entry.status:<19}  {rest}"
            typer.echo(line.rstrip())
