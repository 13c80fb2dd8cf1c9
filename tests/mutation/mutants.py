"""Small wrong versions of a module.

The operators are mutmut's. Its own runner passes over decorated functions and all that runs at import,
which here would be the properties, the validators, the defaults and the table of transitions. So its
operators are applied to every node, with two more for what a guard has to fear most: a check left out.
"""

import ast
import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path

import libcst as cst
import libcst.matchers as m
from libcst.metadata import MetadataWrapper, PositionProvider
from mutmut.mutation.mutators import mutation_operators, operator_string

_CONTEXT = 6  # tokens on each side of the change, in a mutant's name
_STATEMENT = cst.SimpleStatementLine | cst.BaseCompoundStatement
_DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
_TRUTH = m.Name("True") | m.Name("False")
_SPEAKS = m.Name("say") | m.Name("ValueError") | m.Attribute(value=m.Name("log"))


@dataclass(frozen=True)
class Mutant:
    module: str
    name: str  # holds no line number, so that it outlasts edits elsewhere
    tree: cst.Module = field(compare=False)
    lines: range  # of the statement that it changes
    function: str | None  # None where the statement runs at import
    edition: str  # a hash of the code of that function, or of the module

    @property
    def scope(self):
        return self.module, self.name.partition(":")[0]


def _without_statement(node):
    yield cst.Pass()


def _without_effect(node):
    if isinstance(node.value, cst.Call | cst.Await):
        yield cst.Pass()


def _without_operand(node):
    for operand in (node.left, node.right):
        yield operand.with_changes(lpar=[*node.lpar, *operand.lpar], rpar=[*operand.rpar, *node.rpar])


OPERATORS = [
    *mutation_operators,
    (cst.Raise | cst.Return, _without_statement),
    (cst.Expr, _without_effect),
    (cst.BooleanOperation, _without_operand),
]


def _versions(node):
    for kind, operator in OPERATORS:
        if isinstance(node, kind):
            versions = list(operator(node))
            # One wrong spelling of a string tells as much as three.
            yield from versions[:1] if operator is operator_string else versions


def _is_idle(node, version, parents):
    """A change that another mutant makes already, or that is none at all."""
    if isinstance(node, cst.Call) and len(version.args) < len(node.args):
        (dropped,) = set(node.args) - set(version.args)
        return not dropped.keyword and not dropped.star  # a sibling passes None in its place
    if isinstance(node, cst.Call):  # None in place of True or False is False
        pairs = zip(node.args, version.args, strict=True)
        return any(
            m.matches(old.value, _TRUTH) and m.matches(new.value, m.Name("None")) for old, new in pairs
        )
    if isinstance(node, cst.Return):
        is_last = isinstance(parents[2], cst.FunctionDef)
        return is_last and (node.value is None or m.matches(node.value, m.Name("None")))
    return False


def _is_wording(node, parents):
    """Whether the node is the text of a message. `say_count` takes two: the singular and the plural."""
    if not isinstance(node, cst.BaseString):
        return False
    holder, *above = (parent for parent in parents if not isinstance(parent, cst.BaseString))
    if m.matches(above[0], m.Call(func=m.Name("say_count"))):
        return holder in above[0].args[:2]
    return isinstance(holder, cst.Assert) or (
        m.matches(above[0], m.Call(func=_SPEAKS)) and above[0].args[0] is holder
    )


def _scope(parents):
    """The qualified name of the function or assignment, and the function if the node is in its body."""
    names = []
    downward = parents[::-1]
    for parent, child in zip(downward, [*downward[1:], None], strict=True):
        if isinstance(parent, cst.ClassDef | cst.FunctionDef):
            names.append(parent.name.value)
        if isinstance(parent, cst.FunctionDef):
            return ".".join(names), parent if child is parent.body else None
        if isinstance(parent, cst.Assign | cst.AnnAssign):
            target = parent.target if isinstance(parent, cst.AnnAssign) else parent.targets[0].target
            return ".".join([*names, target.value]), None
    return ".".join(names), None


def _alike(old, new):
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))))


def _change(before, after):
    """As in `used + 1 «<= → <» limit`."""
    old, new = (re.findall(r" ?(?:\w+|[<>=!]=|\S)", " ".join(text.split())) for text in (before, after))
    start = _alike(old, new)
    end = _alike(old[start:][::-1], new[start:][::-1])
    was, becomes = ("".join(tokens[start : len(tokens) - end]).strip() for tokens in (old, new))
    was = was if len(was) < 60 else f"{was[:50]}…"
    becomes = becomes if len(becomes) < 60 else f"{becomes[:30]}…{becomes[-20:]}"
    left, right = "".join(old[:start][-_CONTEXT:]), "".join(old[len(old) - end :][:_CONTEXT])
    return f"{left.strip()} «{was} → {becomes}» {right.strip()}".strip()


class _Graft(cst.CSTTransformer):
    """As `deep_replace`, but it goes down only the one branch."""

    def __init__(self, node, parents, version):
        self.node, self.parents, self.version = node, set(parents), version

    def on_visit(self, node):
        return node in self.parents

    def on_leave(self, original_node, updated_node):
        return self.version if original_node is self.node else updated_node


def _walk(node, parents=()):
    if not isinstance(node, cst.Annotation):
        yield node, parents
        for child in node.children:
            yield from _walk(child, (node, *parents))


def _edition(source):
    """A hash that ignores comments, docstrings and layout, so that `--resume` outlasts a rewording."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node):
            del node.body[0]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest()[:12]


def mutants_of(module):
    """The mutants of the file at this path, and how many of a sentence's wording were left out."""
    wrapper = MetadataWrapper(cst.parse_module(Path(module).read_text("utf-8")))
    tree, positions = wrapper.module, wrapper.resolve(PositionProvider)
    code, edition = cache(tree.code_for_node), cache(_edition)
    mutants, wording, names, seen = [], 0, Counter(), set()
    for node, parents in _walk(tree):
        for version in _versions(node):
            wording += _is_wording(node, parents)
            if _is_wording(node, parents) or _is_idle(node, version, parents):
                continue
            graft = _Graft(node, parents, version)
            statement = next(each for each in (node, *parents) if isinstance(each, _STATEMENT))
            before, after = (ast.unparse(ast.parse(code(s))) for s in (statement, statement.visit(graft)))
            if before == after or (statement, after) in seen:
                continue
            seen.add((statement, after))
            scope, function = _scope((node, *parents))
            name = f"{scope}: {_change(before, after)}"
            names[name] += 1
            mutant = Mutant(
                module=module,
                name=name if names[name] == 1 else f"{name} #{names[name]}",
                tree=tree.visit(graft),
                lines=range(positions[statement].start.line, positions[statement].end.line + 1),
                function=scope if function else None,
                edition=edition(code(function or tree)),
            )
            mutants.append(mutant)
    return mutants, wording
