"""`calwarden serve` over standard input and output."""

import os
from pathlib import Path

import anyio
import typer

from adapters.folders import demo_folder
from guards.model.results import Failed
from server.cli.options import load, plain_errors
from server.config import settings
from server.runtime import retention
from server.runtime.logs import log_as_text
from server.tools.mcp_server import serve_stdio


def serve_account(config: Path | None, folder: Path) -> None:
    """Serve the configured accounts. With a broken configuration, every tool reports the mistake."""
    log_as_text()
    try:
        loaded = load(config)
    except Failed as mistake:
        # Clients hide a server that exits, so this one stays to tell the user what to correct.
        typer.echo(mistake.result.message, err=True)
        anyio.run(serve_stdio, mistake, folder)
        raise typer.Exit(1) from None
    anyio.run(_serve, loaded, folder)


def serve_sample(config: Path | None, state_dir: Path) -> None:
    """Serve the demo's sample account, with a ledger of its own."""
    from server.cli.demo_data import sample_account

    log_as_text()
    os.environ.pop(settings.DATABASE_VARIABLE, None)  # the demo has a ledger of its own
    folder = demo_folder(state_dir)
    with plain_errors(), sample_account(folder, settings.for_demo(config)) as sample:
        anyio.run(_serve, sample, folder)


async def _serve(loaded: settings.Settings, folder: Path) -> None:
    async with retention.hourly(loaded, folder):
        await serve_stdio(loaded, folder)
