"""Installed as users install it. The git URL gives what is committed, and the wheel the working tree."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RENDER = """
import server.web.render as render
print(render.__file__)
print(render.card_document())
"""


@pytest.fixture(scope="module", params=["wheel", "git"])
def programs(request, install, tmp_path_factory):
    if request.param == "git":
        return install(f"git+{ROOT.as_uri()}")
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
    return install(*folder.glob("*.whl"))


def run(words, home):
    env = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8"}
    finished = subprocess.run(
        words, cwd=home, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=180
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def test_the_demo_plays_both_requests(programs, tmp_path):
    shown = run([programs / "calwarden", "demo"], tmp_path)

    assert "Alex" in shown and "小林" in shown


def test_it_speaks_chinese(programs, tmp_path):
    script = "from guards.model.i18n import language, say; language.set('zh'); print(say('Approve'))"

    assert run([programs / "python", "-c", script], tmp_path) == "批准\n"


def test_the_page_and_the_card_have_their_templates(programs, tmp_path):
    module, _, card = run([programs / "python", "-c", RENDER], tmp_path).partition("\n")

    assert Path(module).is_relative_to(programs.parent)
    assert card.lower().startswith("<!doctype html")
    installed, source = Path(module).with_name("templates"), ROOT / "server/web/templates"
    assert sorted(path.name for path in installed.iterdir()) == sorted(path.name for path in source.iterdir())
