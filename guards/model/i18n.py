"""Sentences for people, in their language."""

from collections.abc import Iterable
from contextvars import ContextVar
from functools import cache
from typing import Literal

Language = Literal["en", "zh"]

language: ContextVar[Language] = ContextVar("language", default="en")


def say(template: str, /, **values: object) -> str:
    """Fill in `template`, a literal English sentence that is also the key of its translation."""
    if language.get() == "zh":
        template = chinese().get(template, template)
    return template.format(**values)


def commas(items: Iterable[str]) -> str:
    return say(", ").join(items)


def semicolons(items: Iterable[str]) -> str:
    return say("; ").join(items)


def sentences(*parts: str) -> str:
    """Chinese puts no space after a full stop."""
    return say(" ").join(filter(None, parts))


@cache
def chinese() -> dict[str, str]:
    """Read when Chinese is first spoken, so that it costs nothing at start-up."""
    import tomllib
    from importlib.resources import files

    catalogue: dict[str, str] = {}
    for file in (files("guards") / "chinese").iterdir():
        if file.name.endswith(".toml"):
            catalogue |= tomllib.loads(file.read_text("utf-8"))
    return catalogue
