"""Explains what is wrong in a configuration, key by key.

A value is quoted only if it should have come from a fixed list, since any other may be a secret.
"""

import difflib
from collections.abc import Mapping, Sequence
from typing import get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from guards.model.i18n import say
from guards.model.text import brief

_MOST = 10


def explained(
    error: ValidationError, model: type[BaseModel], names: Mapping[str, str], variables: Mapping[str, str]
) -> list[str]:
    """Return a sentence for each wrong key.

    `names` maps a key to the variable that can set it, and `variables` holds those that are set.
    """
    causes: dict[str, str] = {}
    for mistake in error.errors()[:_MOST]:
        steps = mistake["loc"]
        if "password_command" in steps:  # pydantic adds a step for each of its two forms
            steps = steps[: steps.index("password_command") + 1]
        key = brief("".join(f"[{s + 1}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip("."))
        variable = names.get(str(steps[-1]), "")
        if mistake["type"] == "extra_forbidden":
            cause = _unknown(key, steps, model)
        elif mistake["type"] == "missing" and variable:
            cause = say("{key} (or {variable}) is missing", key=key, variable=variable)
        elif variable in variables and variables[variable].strip() == mistake["input"]:
            cause = _invalid(variable, mistake)
        else:
            cause = _invalid(key, mistake)
        causes.setdefault(key, cause)
    return list(causes.values())


def _unknown(key: str, steps: Sequence[str | int], model: type[BaseModel]) -> str:
    """Explain an unknown key: where it belongs, or which key was likely meant."""
    name, sections = str(steps[-1]), _sections(model)
    known = sections[str(steps[0])].model_fields if len(steps) > 1 else model.model_fields
    if name.lower() == "password":
        return say(
            "{key} is not read, since passwords stay out of this file: remove it, and run `calwarden setup` "
            "or give the account a password_env or password_command",
            key=key,
        )
    if name in model.model_fields:
        return say("{key} belongs at the top of the file, above the first [section]", key=key)
    if home := next((title for title, section in sections.items() if name in section.model_fields), None):
        if not (likely := difflib.get_close_matches(name, known, n=1, cutoff=0.9)):
            return say("{key} belongs in the section {section}", key=key, section=home)
    else:
        likely = difflib.get_close_matches(name.lower(), known, n=1)
    if likely:
        return say("{key} is not a known key (did you mean {likely}?)", key=key, likely=likely[0])
    return say("{key} is not a known key", key=key)


def _sections(model: type[BaseModel]) -> dict[str, type[BaseModel]]:
    return {
        name: kind
        for name, field in model.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if isinstance(kind, type) and issubclass(kind, BaseModel)
    }


def _invalid(key: str, mistake: ErrorDetails) -> str:
    match mistake["type"]:
        case "missing":
            return say("{key} is missing", key=key)
        case "tuple_type" if isinstance(mistake["input"], dict):
            return say("[{key}] needs double brackets: [[{key}]]", key=key)
        case "tuple_type":
            return say('{key} must be a list, such as ["one", "two"]', key=key)
        case "string_too_short" | "too_short":
            return say("{key} is empty: fill it in or remove it", key=key)
        case "model_type":
            return say("{key} must be a section", key=key)
        case "literal_error":
            return say(
                "{key} “{value}”: {cause}", key=key, value=brief(str(mistake["input"])), cause=mistake["msg"]
            )
    return say("{name}: {value}", name=key, value=mistake["msg"].removeprefix("Value error, "))
