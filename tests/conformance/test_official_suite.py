"""The official MCP conformance suite, as far as it holds for any server. `.ci/conformance` runs this."""

import re
import socket
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import pytest
import uvicorn
from starlette.requests import Request
from starlette.responses import StreamingResponse

from tests.support.hosted import Host, http_client

pytestmark = pytest.mark.anyio

SUITE = Path(__file__).parents[2] / "build/conformance/node_modules/.bin/conformance"
SCENARIOS = [
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
]


@asynccontextmanager
async def with_token(replica, token):
    """The suite cannot sign in. This relay adds a token, and leaves Host, Origin and the rest alone."""

    async def relay(scope, receive, send):
        request = Request(scope, receive)
        options = {"headers": [*request.headers.raw, (b"authorization", f"Bearer {token}".encode())]}
        options["content"] = await request.body()
        async with (
            http_client() as http,
            http.stream(request.method, replica.url + scope["path"], **options) as reply,
        ):
            await StreamingResponse(reply.aiter_raw(), reply.status_code, reply.headers)(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(relay, lifespan="off", log_config=None, date_header=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with anyio.create_task_group() as group:
            group.start_soon(server.serve, [listener])
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            server.should_exit = True


@pytest.fixture(scope="module")
async def address(radicale, tmp_path_factory):
    account = radicale.new_account()
    host = Host(tmp_path_factory.mktemp("host"), account)
    async with host.process() as replica, with_token(replica, await host.token(account)) as address:
        yield address


@pytest.mark.parametrize("scenario", SCENARIOS)
async def test_the_scenario_passes(address, scenario, tmp_path):
    command = [SUITE, "server", "--url", address, "--scenario", scenario]
    finished = await anyio.run_process(command, cwd=tmp_path, check=False)
    printed = (finished.stdout + finished.stderr).decode()
    assert finished.returncode == 0, printed
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", printed), printed
