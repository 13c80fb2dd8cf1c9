"""Every call of `say` and `say_count` in the source and the templates."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2
from jinja2 import nodes

ROOT = Path(__file__).parents[2]
_FORMS = {"say": 1, "say_count": 2}
_PACKAGES = ("guards", "adapters", "server")


@dataclass(frozen=True)
class Call:
    place: str
    forms: tuple[str | None, ...]  # the sentence, or its singular and plural. None unless it is a literal
    values: frozenset[str | None]  # None stands for **values


@cache
def calls() -> list[Call]:
    found = []
    for path in sorted(path for package in _PACKAGES for path in (ROOT / package).rglob("*")):
        if path.suffix == ".py":
            found += _in_python(path)
        elif "templates" in path.parts and path.is_file():
            found += _in_template(path)
    return found


def _in_python(path: Path) -> Iterator[Call]:
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Call) and (count := _FORMS.get(getattr(node.func, "id", ""))):
            forms = (each.value if isinstance(each, ast.Constant) else None for each in node.args[:count])
            yield _call(path, node.lineno, tuple(forms), {each.arg for each in node.keywords})


def _in_template(path: Path) -> Iterator[Call]:
    for node in jinja2.Environment().parse(path.read_text("utf-8")).find_all(nodes.Call):
        if count := _FORMS.get(getattr(node.node, "name", "")):
            forms = (each.value if isinstance(each, nodes.Const) else None for each in node.args[:count])
            yield _call(path, node.lineno, tuple(forms), {each.key for each in node.kwargs})


def _call(path: Path, line: int, forms: tuple[str | None, ...], values: set[str | None]) -> Call:
    counted = {"count"} if len(forms) > 1 else set()
    return Call(f"{path.relative_to(ROOT).as_posix()}:{line}", forms, frozenset(values | counted))
