"""The tables in docs/tools.md say what the code does."""

import re
from pathlib import Path
from typing import get_args

import pytest

from guards import results
from guards.policy import WarningCode
from server.tools.catalogue import CATALOGUE

PAGE = (Path(__file__).parents[2] / "docs" / "tools.md").read_text("utf-8")


def table(heading):
    """The rows under a heading, as lists of cells."""
    section = PAGE.split(f"# {heading}\n")[1].split("\n#")[0]
    return [line.strip("|").split("|") for line in section.splitlines() if line.startswith("|")][2:]


def names(cell):
    return re.findall(r"[`*](\w+)[`*]", cell)


def test_each_tool_is_listed_with_exactly_its_arguments():
    groups = {names(group)[0]: names(members) for group, members in table("Shared arguments")}
    documented = {
        names(tool)[0]: {each for name in names(arguments) for each in groups.get(name, [name])}
        for tool, arguments, _ in table("Arguments")
    }
    assert documented == {tool: set(entry.request.model_fields) for tool, entry in CATALOGUE.items()}


@pytest.mark.parametrize(
    ("heading", "codes"),
    [
        ("Statuses", results.Status),
        ("Questions", results.QuestionReason),
        ("Reasons for `blocked`", results.BlockedReason),
        ("Reasons for `failed`", results.FailedReason),
        ("Warnings", WarningCode),
    ],
)
def test_every_code_is_listed_and_no_other(heading, codes):
    assert {names(row[0])[0] for row in table(heading)} == set(get_args(codes))


def test_every_limit_on_a_text_or_a_list_is_stated():
    documented = {
        (name, int(re.sub(r"\D", "", most)))
        for arguments, most in table("Limits")
        for name in names(arguments)
    }
    enforced = set()
    for entry in CATALOGUE.values():
        for name, field in entry.request.model_json_schema()["properties"].items():
            bounds = field.get("anyOf", [field])[0]
            enforced |= {(name, bounds[key]) for key in ("maxLength", "maxItems") if key in bounds}
    assert documented == enforced
