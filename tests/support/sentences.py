"""Every call of `say` in the source and the templates."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2
from jinja2 import nodes

ROOT = Path(__file__).parents[2]
_PACKAGES = ("guards", "adapters", "server")


@dataclass(frozen=True)
class Call:
    place: str
    sentence: str | None  # None unless it is a literal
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
        if isinstance(node, ast.Call) and getattr(node.func, "id", getattr(node.func, "attr", "")) == "say":
            first = node.args[0]
            sentence = first.value if isinstance(first, ast.Constant) else None
            yield Call(_place(path, node.lineno), sentence, frozenset(each.arg for each in node.keywords))


def _in_template(path: Path) -> Iterator[Call]:
    for node in jinja2.Environment().parse(path.read_text("utf-8")).find_all(nodes.Call):
        if isinstance(node.node, nodes.Name) and node.node.name == "say":
            first = node.args[0]
            sentence = first.value if isinstance(first, nodes.Const) else None
            yield Call(_place(path, node.lineno), sentence, frozenset(each.key for each in node.kwargs))


def _place(path: Path, line: int) -> str:
    return f"{path.relative_to(ROOT).as_posix()}:{line}"
