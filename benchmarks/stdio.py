"""The least that an MCP client can be, so that what is timed is the server."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from benchmarks import usage

Json = dict[str, Any]

_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


class Process:
    """A server that has been started and has listed its tools."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], folder: Path) -> None:
        self._log = folder / "servers.log"
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                env={"PATH": os.defpath, "HOME": str(folder), **env},
            )
        self._asked = 0
        self._request("initialize", _HELLO)
        self._send({"method": "notifications/initialized"})
        self._request("tools/list", {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()

    def call(self, tool: str, **arguments: object) -> str:
        """The text of the result."""
        text: str = self._request("tools/call", {"name": tool, "arguments": arguments})["content"][0]["text"]
        return text

    def peak_megabytes(self) -> float:
        return usage.megabytes(self._process.pid, usage.PEAK)

    def _send(self, message: Json) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def _request(self, method: str, params: Json) -> Json:
        assert self._process.stdout
        self._asked += 1
        self._send({"id": self._asked, "method": method, "params": params})
        for line in self._process.stdout:
            message = json.loads(line)
            if "error" in message:
                raise SystemExit(f"{method} was refused: {message['error']}")
            if "result" in message:
                return dict(message["result"])
        raise SystemExit(f"A server ended early:\n{self._log.read_text()[-2000:]}")
