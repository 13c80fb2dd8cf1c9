"""Questions and lines at a terminal."""

from collections.abc import Callable
from typing import TypeVar

import typer

from guards.language import say
from guards.text import one_line

T = TypeVar("T")


def tell(line: str = "") -> None:
    """Names come from servers and files, and must not reach the terminal as escape sequences."""
    typer.echo(one_line(line))


def heading(line: str) -> None:
    typer.secho(f"\n{one_line(line)}", bold=True)


def ask(question: str, read: Callable[[str], T], default: str | None = None) -> T:
    """Asks until `read` takes the answer. Its ValueError says what to type instead."""
    shown = one_line(f"{question} [{default}]" if default else question)
    while True:
        try:
            return read(typer.prompt(shown, default=default, show_default=False).strip())
        except ValueError as mistake:
            tell(say("That will not do: {cause}.", cause=str(mistake).rstrip(".。")))
