"""The registry's entry and the bundle's manifest describe the product as it is."""

import json
import tomllib
from pathlib import Path

from server.tools.catalogue import CATALOGUE

ROOT = Path(__file__).parents[1]


def read(name):
    return (ROOT / name).read_text("utf-8")


def test_the_registrys_entry_has_this_version_and_documented_variables():
    entry, project = json.loads(read("server.json")), tomllib.loads(read("pyproject.toml"))["project"]
    (package,) = entry["packages"]
    assert entry["version"] == package["version"] == project["version"]
    assert package["identifier"] == project["name"]
    assert len(entry["description"]) <= 100  # the registry's limit
    documented = read("docs/configuration.md")
    assert [each for each in package["environmentVariables"] if each["name"] not in documented] == []


def test_the_packages_readme_names_the_registrys_entry():
    readme = read(tomllib.loads(read("pyproject.toml"))["project"]["readme"])
    assert f"<!-- mcp-name: {json.loads(read('server.json'))['name']} -->" in readme


def test_the_manifest_lists_every_tool_in_both_languages():
    for name in ("manifest.json", "mcpb-resources/zh-Hans.json"):
        assert [tool["name"] for tool in json.loads(read(f"packaging/{name}"))["tools"]] == list(CATALOGUE)
