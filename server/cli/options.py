"""What the commands share: common options, loading the settings, and printing errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from guards.model.i18n import language
from guards.model.results import ToolStop
from server.config import settings

Config = Annotated[Path | None, typer.Option("--config", help="The configuration file.")]
StateDir = Annotated[
    Path | None, typer.Option("--state-dir", help="The folder with the plans and the audit trail.")
]


@contextmanager
def plain_errors() -> Iterator[None]:
    """Print a ToolStop's message to standard error and exit with 1, without a traceback."""
    try:
        yield
    except ToolStop as stop:
        typer.echo(stop.result.message, err=True)
        raise typer.Exit(1) from None


def load(config: Path | None, kind: type[settings.Settings] = settings.Settings) -> settings.Settings:
    """Load the settings, and switch to their language."""
    loaded = settings.load(config, kind)
    language.set(loaded.language)
    return loaded


def load_for_operator(config: Path | None) -> settings.Settings:
    return load(config, settings.OperatorSettings)
