"""Installs the other servers, each in a folder of its own that git ignores."""

import shutil
import subprocess
from pathlib import Path

FOLDER = Path(__file__).with_name(".peers")
BLADE = "caldav-blade-mcp==0.4.0"
CALDAV_MCP = "caldav-mcp@0.10.0"

# FastMCP looks for a newer release of itself when it shows its banner. caldav-mcp has no such check.
BLADE_ENV = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_SHOW_SERVER_BANNER": "false"}


def blade() -> list[str]:
    """The command that starts it."""
    scripts = FOLDER / "blade" / "bin"
    if not (scripts / "caldav-blade-mcp").exists():
        _run(_python_3_12(), "-m", "venv", scripts.parent)
        _run(scripts / "pip", "install", "--quiet", "--disable-pip-version-check", BLADE)
    return [str(scripts / "caldav-blade-mcp")]


def caldav_mcp() -> list[str]:
    script = FOLDER / "node" / "node_modules" / "caldav-mcp" / "dist" / "index.js"
    if not script.exists():
        quiet = ("--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts")
        _run(_program("npm"), "install", "--prefix", FOLDER / "node", *quiet, CALDAV_MCP)
    return [_program("node"), str(script)]


def _python_3_12() -> str:
    own = FOLDER / "python" / "bin" / "python3.12"
    # pyenv puts a name on PATH even for a version that it will not run.
    for python in filter(None, map(shutil.which, ("python3.12", str(own)))):
        if subprocess.run([python, "--version"], capture_output=True).returncode == 0:
            return python
    if not shutil.which("micromamba"):
        raise SystemExit("blade needs Python 3.12. Put python3.12 or micromamba on PATH.")
    _run("micromamba", "create", "-y", "-q", "-p", FOLDER / "python", "-c", "conda-forge", "python=3.12")
    return str(own)


def _program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise SystemExit(f"caldav-mcp needs {name}. Install Node.js.")


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
