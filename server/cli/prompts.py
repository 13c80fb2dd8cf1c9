"""Prints lines and asks questions at a terminal."""

from collections.abc import Callable
from getpass import getpass
from typing import TypeVar

import typer

from guards.model.i18n import say
from guards.model.text import one_line
from server.cli.interrupts import interruptible

T = TypeVar("T")


def tell(line: str = "") -> None:
    """Print a line with its control characters escaped, since names come from servers and files."""
    typer.echo(one_line(line))


def heading(line: str) -> None:
    typer.secho(f"\n{one_line(line)}", bold=True)


def ask(question: str, read: Callable[[str], T], default: str | None = None) -> T:
    """Prompt until `read` accepts the answer, and return its result. Its ValueError says what to type."""
    shown = one_line(f"{question} [{default}]" if default else question)
    while True:
        try:
            return read(typer.prompt(shown, default=default, show_default=False).strip())
        except ValueError as mistake:
            tell(say("That will not do: {cause}.", cause=str(mistake).rstrip(".。")))


def ask_unseen(question: str, *, required: bool) -> str:
    """Prompt for a password, without echo.

    Typer's prompt turns echo off only after showing the question, so a quick paste would be shown and lost.
    """
    while True:
        with interruptible():
            answer = getpass(f"{question}: ")
        if answer or not required:
            return answer
