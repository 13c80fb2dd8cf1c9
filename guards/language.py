"""Sentences for people, in their language."""

from contextvars import ContextVar
from typing import Literal

from guards.chinese import CHINESE

Language = Literal["en", "zh"]

language: ContextVar[Language] = ContextVar("language", default="en")


def say(template: str, /, **values: object) -> str:
    """Fill in `template`, a literal English sentence that is also the key of its translation."""
    if language.get() == "zh":
        template = CHINESE.get(template, template)
    return template.format(**values)
