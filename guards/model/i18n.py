"""Translates sentences for people, with the gettext catalogues in guards/locale."""

import gettext
from collections.abc import Iterable
from contextvars import ContextVar
from functools import cache, reduce
from importlib.resources import files
from typing import Literal

Language = Literal["en", "zh"]

language: ContextVar[Language] = ContextVar("language", default="en")


def say(template: str, /, **values: object) -> str:
    """Translate `template`, a literal English sentence, and fill in its `values`."""
    return catalogue(language.get()).gettext(template).format(**values)


def say_count(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Translate the form of a sentence that fits `count`, and fill in `{count}` and its other `values`."""
    return catalogue(language.get()).ngettext(singular, plural, count).format(count=count, **values)


def commas(items: Iterable[str]) -> str:
    """Join the items of a list."""
    return say(", ").join(items)


def semicolons(items: Iterable[str]) -> str:
    """Join items that may hold commas."""
    return say("; ").join(items)


def sentences(*parts: str) -> str:
    """Join the sentences that are not empty. Chinese puts no space between them."""
    said = [part for part in parts if part] or [""]
    return reduce(lambda first, second: say("{first} {second}", first=first, second=second), said)


@cache
def catalogue(tag: Language) -> gettext.NullTranslations:
    """Load a language's translations, when it is first spoken."""
    if tag == "en":
        return gettext.NullTranslations()
    with (files("guards") / "locale" / tag / "LC_MESSAGES" / "calwarden.mo").open("rb") as file:
        return gettext.GNUTranslations(file)
