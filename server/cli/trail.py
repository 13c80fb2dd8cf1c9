"""Prints the audit trail."""

import json
from pathlib import Path

import typer

from adapters.ledger.store import Ledger


def print_trail(folder: Path, *, as_json: bool) -> None:
    for entry in Ledger(folder).trail() if Ledger.is_in(folder) else ():
        if as_json:
            typer.echo(json.dumps(vars(entry) | {"at": entry.at.isoformat()}))
        else:
            rest = " ".join(filter(None, (entry.reason, entry.plan_id, entry.authorized_by)))
            line = f"{entry.at.astimezone():%Y-%m-%d %H:%M:%S}  {entry.tool:<18}  {entry.status:<19}  {rest}"
            typer.echo(line.rstrip())
