"""What every forked process would otherwise load for itself."""

from importlib import import_module

import anyio

from server.runtime.preload import preload

for name in (
    "tests.guarantees.processes",
    "server.tools.mcp_server",
    "server.cli.approve",
    "alembic.command",
):
    import_module(name)
anyio.run(preload)
