"""`python docs/tool_reference.py` regenerates the marked parts of tools.md from the code."""

import inspect
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

from guards.model import policy, results
from guards.request.arguments import Request
from server.tools import prompts
from server.tools.catalogue import CATALOGUE

PAGE = Path(__file__).with_name("tools.md")

_PART = re.compile(r"(?s)(<!-- generated: (\w+) -->\n).*?(<!-- end -->)")
_TYPES = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}


def renewed(page: str) -> str:
    """Return `page` with each of its generated parts written anew."""
    parts = {
        "tools": _tools(),
        "shared": _shared(),
        "statuses": _codes("Status", results, "Status"),
        "questions": _codes("Reason", results, "QuestionReason"),
        "blocked": _codes("Reason", results, "BlockedReason"),
        "failed": _codes("Reason", results, "FailedReason"),
        "warnings": _codes("Code", policy, "WarningCode"),
        "prompts": _prompts(),
    }
    if missing := parts.keys() - {found[2] for found in _PART.finditer(page)}:
        raise LookupError(f"{PAGE.name} has lost the marks of: {', '.join(sorted(missing))}")
    return _PART.sub(lambda found: f"{found[1]}\n{parts[found[2]]}\n\n{found[3]}", page)


def _tools() -> str:
    blocks = []
    for name, entry in CATALOGUE.items():
        groups = ", ".join(
            f"[{group.__name__}](#{group.__name__.lower()})" for group in _groups(entry.request)
        )
        shared = groups and f"Shared arguments: {groups}."
        blocks += [f"### `{name}`", entry.description, shared, _arguments(entry.request)]
    return "\n\n".join(filter(None, blocks))


def _shared() -> str:
    groups = dict.fromkeys(group for entry in CATALOGUE.values() for group in _groups(entry.request))
    return "\n\n".join(f"### {group.__name__}\n\n{_arguments(group)}" for group in groups)


def _groups(model: type[Request]) -> list[type[Request]]:
    """Return the groups of shared arguments that `model` inherits."""
    return [base for base in model.__mro__[1:] if issubclass(base, Request) and base is not Request]


def _arguments(model: type[Request]) -> str:
    """Return a table of the arguments that `model` does not inherit."""
    schemas, rows = model.model_json_schema()["properties"], []
    for name in inspect.get_annotations(model):
        field, schema = model.model_fields[name], schemas[name]
        if not (meaning := ". ".join(filter(None, [field.title, field.description]))):
            raise LookupError(f"Give {model.__name__}.{name} a title that says what it means")
        default = f"; default {field.default}" if field.default else ""
        rows.append([f"`{name}`", _type(schema.get("anyOf", [schema])[0]) + default, meaning])
    return _table(["Argument", "Type", "Meaning"], rows) if rows else ""


def _type(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return " or ".join(f"`{choice}`" for choice in schema["enum"])
    if "items" in schema:
        return f"list of up to {schema['maxItems']}, each {_type(schema['items'])}"
    if "maxLength" in schema:
        return f"text, up to {schema['maxLength']:,} characters"
    bounds = f", {schema['minimum']} to {schema['maximum']:,}" if "maximum" in schema else ""
    return _TYPES[schema["type"]] + bounds


def _codes(heading: str, module: ModuleType, alias: str) -> str:
    """Return a table of a Literal's values. The meaning of each is the comment beside it in the source."""
    source = inspect.getsource(module).partition(f"\n{alias} = Literal[")[2].partition("\n]")[0]
    meanings = dict(re.findall(r'"(\w+)",  # (.+)', source))
    if missing := set(get_args(getattr(module, alias))) - meanings.keys():
        raise LookupError(
            f"Say in a comment in {module.__name__} what these mean: {', '.join(sorted(missing))}"
        )
    return _table([heading, "Meaning"], ([f"`{code}`", meaning] for code, meaning in meanings.items()))


def _prompts() -> str:
    rows = (
        [
            f"`{prompt.name}`",
            prompt.title or "",
            ", ".join(f"`{each.name}`" for each in prompt.arguments or ()),
        ]
        for prompt in prompts.listed(policy.Policy()).prompts
    )
    return _table(["Prompt", "Title", "Arguments"], rows)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


if __name__ == "__main__":
    PAGE.write_text(renewed(PAGE.read_text("utf-8")), "utf-8", newline="\n")
