"""`python docs/tool_reference.py` regenerates the marked parts of tools.md from the code."""

import inspect
import re
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

from guards.model import policy, results
from guards.request.arguments import Request
from server.tools import prompts
from server.tools.catalogue import CATALOGUE

PAGE = Path(__file__).with_name("tools.md")

_PART = re.compile(r"(?s)(<!-- generated: (\w+) -->\n).*?(<!-- end -->)")


def renewed(page: str) -> str:
    """Return `page` with each of its generated parts written anew."""
    parts = {
        "tools": _tools(),
        "shared": _shared(),
        "statuses": _codes(results, "Status"),
        "questions": _codes(results, "QuestionReason"),
        "blocked": _codes(results, "BlockedReason"),
        "failed": _codes(results, "FailedReason"),
        "warnings": _codes(policy, "WarningCode"),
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
        summary = _first_sentence(entry.description) + (f". Takes {groups}." if groups else ".")
        summary += " Needs a client with cards." if entry.needs_card else ""
        blocks += [f"### `{name}`", summary, _arguments(entry.request)]
    return "\n\n".join(filter(None, blocks))


def _shared() -> str:
    groups = dict.fromkeys(group for entry in CATALOGUE.values() for group in _groups(entry.request))
    return "\n\n".join(f"### {group.__name__}\n\n{_arguments(group)}" for group in groups)


def _groups(model: type[Request]) -> list[type[Request]]:
    """Return the groups of shared arguments that `model` inherits."""
    return [base for base in model.__mro__[1:] if issubclass(base, Request) and base is not Request]


def _arguments(model: type[Request]) -> str:
    """List the arguments that `model` does not inherit, each with its meaning and its choices."""
    schemas, lines = model.model_json_schema()["properties"], []
    for name in inspect.get_annotations(model):
        field = model.model_fields[name]
        if not (meaning := field.title or _first_sentence(field.description or "")):
            raise LookupError(f"Give {model.__name__}.{name} a title that says what it means")
        details = "; ".join(
            filter(None, [_choices(schemas[name]), field.default and f"default {field.default}"])
        )
        lines.append((name, f"{meaning} ({details})" if details else meaning))
    return _list(lines)


def _choices(schema: dict[str, Any]) -> str:
    schema = schema.get("anyOf", [schema])[0]
    return ", ".join(f"`{choice}`" for choice in schema.get("items", schema).get("enum", ()))


def _first_sentence(text: str) -> str:
    return text.partition(". ")[0].removesuffix(".")


def _codes(module: ModuleType, alias: str) -> str:
    """List a Literal's values. The meaning of each is the comment beside it in the source."""
    source = inspect.getsource(module).partition(f"\n{alias} = Literal[")[2].partition("\n]")[0]
    meanings = dict(re.findall(r'"(\w+)",  # (.+)', source))
    if missing := set(get_args(getattr(module, alias))) - meanings.keys():
        raise LookupError(
            f"Say in a comment in {module.__name__} what these mean: {', '.join(sorted(missing))}"
        )
    return _list(meanings.items())


def _prompts() -> str:
    return _list(
        (prompt.name, ", ".join(f"`{each.name}`" for each in prompt.arguments or ()))
        for prompt in prompts.listed(policy.Policy()).prompts
    )


def _list(entries: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- `{name}`: {meaning}" for name, meaning in entries)


if __name__ == "__main__":
    PAGE.write_text(renewed(PAGE.read_text("utf-8")), "utf-8", newline="\n")
