"""What every forked process would otherwise load for itself."""

from importlib import import_module

import anyio

from server.preload import preload

for name in ("tests.guarantees.processes", "server.tools.protocol", "server.cli.deciding", "alembic.command"):
    import_module(name)
anyio.run(preload)
