"""Calwarden installs without a compiler on every desktop system."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHONS = ("3.11", (ROOT / "packaging/.python-version").read_text().strip())
SYSTEMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-pc-windows-msvc",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
)


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("system", SYSTEMS)
def test_every_dependency_has_a_wheel(system, python):
    target = ["--python-platform", system, "--python-version", python, "--only-binary", ":all:"]
    words = ["uv", "pip", "compile", "--quiet", ROOT / "pyproject.toml", *target]
    resolved = subprocess.run(words, capture_output=True, text=True)
    assert resolved.returncode == 0 and "\ncaldav==" in resolved.stdout, resolved.stderr
