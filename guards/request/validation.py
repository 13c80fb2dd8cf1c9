"""Validates a tool call's arguments, and turns each mistake into a question."""

import difflib
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails, from_json

from guards.model.i18n import commas, say, sentences
from guards.model.results import Blocked, Option, Question, Questions
from guards.model.text import brief, clean
from guards.request.arguments import Request

R = TypeVar("R", bound=Request)

MAX_ARGUMENTS = 50
_KEPT_IN_SCHEMA = ("type", "description", "enum", "items", "minimum", "maximum")


@cache
def schema(model: type[Request]) -> dict[str, Any]:
    """Return a tool's input schema. It is flat, since some clients reject `anyOf` and `$ref`.

    No argument is required: a missing one becomes a question.
    """
    fields = model.model_json_schema()["properties"]
    return {"type": "object", "properties": {name: _flat(field) for name, field in fields.items()}}


def _flat(field: dict[str, Any]) -> dict[str, Any]:
    field = field | field.get("anyOf", [{}])[0]
    return {
        key: _flat(field[key]) if key == "items" else field[key] for key in _KEPT_IN_SCHEMA if key in field
    }


def validate(model: type[R], arguments: Mapping[str, Any]) -> tuple[R, Questions]:
    """Return a request with the valid arguments, and a question about each of the others.

    Raises Blocked if there are too many arguments, or one is too long.
    """
    if len(arguments) > MAX_ARGUMENTS:
        raise Blocked("too_large", say("A call takes at most {limit} arguments.", limit=MAX_ARGUMENTS))
    fields = schema(model)["properties"]
    questions = Questions(*(_unknown(name, fields) for name in arguments if name not in fields))
    given = {name: _tidy(value, fields[name]) for name, value in arguments.items() if name in fields}
    given = {name: value for name, value in given.items() if value not in (None, "", [])}
    try:
        return model.model_validate(given), questions
    except ValidationError as mistakes:
        errors = [(str(error["loc"][0]), error) for error in mistakes.errors()]
    questions.add(*(_invalid(name, error, fields[name]) for name, error in errors))
    return model.model_validate({name: given[name] for name in given.keys() - dict(errors)}), questions


def _tidy(value: Any, field: dict[str, Any]) -> Any:
    """Normalize a value as models send it: with stray spaces, in any case, or a list as a JSON string."""
    if field["type"] == "array":
        return _tidy_list(value, field["items"])
    if isinstance(value, str):
        text = clean(value).strip()
        is_prose = field["type"] == "string" and "enum" not in field
        return text if is_prose else unicodedata.normalize("NFKC", text).lower()
    if isinstance(value, bool) and field["type"] != "boolean":
        return [value]  # pydantic would read `true` as the number 1
    return value


def _tidy_list(value: Any, item: dict[str, Any]) -> Any:
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError):
            value = from_json(value)
    tidied = (_tidy(each, item) for each in (value if isinstance(value, list) else [value]))
    return [each for each in tidied if each not in (None, "")]


def _unknown(name: str, fields: Mapping[str, Any]) -> Question:
    name = brief(name, 60)
    question = say(
        "This tool has no argument “{name}”. It takes: {known}.",
        name=name,
        known=commas(fields) or say("no arguments"),
    )
    for likely in difflib.get_close_matches(name, fields, n=1):
        question = sentences(question, say("Did you mean {name}?", name=likely))
    return Question(name, "unknown_argument", question)


def _invalid(name: str, error: ErrorDetails, field: dict[str, Any]) -> Question:
    if error["type"] in ("string_too_long", "too_long"):
        limit = error["ctx"]["max_length"]
        if error["type"] == "too_long":
            raise Blocked("too_large", say("{name} takes at most {limit} items.", name=name, limit=limit))
        raise Blocked("too_large", say("{name} takes at most {limit} characters.", name=name, limit=limit))
    value = field.get("items", field)
    choices = value.get("enum", [])
    if choices:
        question = say("{name} must be one of: {choices}.", name=name, choices=commas(choices))
    elif value["type"] == "boolean":
        question, choices = say("{name} must be true or false.", name=name), [True, False]
    elif value["type"] == "string":
        question = say("{name} must be text.", name=name)
    else:
        bounds = {"name": name, "low": value["minimum"], "high": value["maximum"]}
        if value["type"] == "integer":
            question = say("{name} must be a whole number from {low} to {high}.", **bounds)
        else:
            question = say("{name} must be a number from {low} to {high}.", **bounds)
    return Question(name, "invalid", question, [Option(str(choice).lower(), choice) for choice in choices])
