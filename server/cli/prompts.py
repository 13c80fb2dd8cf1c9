"""Questions and lines at a terminal."""

from collections.abc import Callable
from getpass import getpass
from typing import TypeVar

import typer

from guards.model.i18n import say
from guards.model.text import one_line
from server.cli.interrupts import interruptible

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


def ask_unseen(question: str, *, required: bool) -> str:
    """Typer shows its question before it turns echo off, so a quick paste would be shown, and lost."""
    while True:
        with interruptible():
            answer = getpass(f"{question}: ")
        if answer or not required:
            return answer
