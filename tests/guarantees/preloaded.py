"""What every forked process would otherwise load for itself."""

import gc
from importlib import import_module
from pkgutil import walk_packages

import anyio
from pydantic import BaseModel

from guards.request import validation
from guards.request.arguments import Request
from server.runtime.preload import preload


def _subclasses(kind):
    return [each for child in kind.__subclasses__() for each in (child, *_subclasses(child))]


for package in ("guards", "server.flows", "server.runtime", "server.tools", "server.web"):
    for module in walk_packages(import_module(package).__path__, f"{package}."):
        import_module(module.name)
for name in (
    "tests.guarantees.machine",
    "server.cli.approve",
    "server.cli.stdio",
    "alembic.command",
    "icalendar",
):
    import_module(name)
for model in _subclasses(Request):
    validation.schema(model)
for model in _subclasses(BaseModel):
    if model.__module__.startswith(("guards.", "server.")):
        model.model_rebuild()
anyio.run(preload)
gc.freeze()
