"""Loads what tool calls need, in the time between a client's start-up and its first call."""

import gc
import threading
from collections.abc import Collection
from importlib import import_module

import anyio
from anyio import to_thread

_FOR_ANY_CALL = (
    "server.tools.calls",
    "server.runtime.catch_up",
    "adapters.dav.transport",
    "httpcore2",
    "sqlalchemy.dialects.sqlite",
    "dateutil.rrule",
)
EVERYTHING = ("server.tools.handlers",)

_loading = threading.Lock()
_loaded: set[str] = set()


async def preload(modules: Collection[str] = EVERYTHING, *, delay: float = 0) -> None:
    """Import `modules` and what any call needs, in a thread after `delay` seconds, unless that is done."""
    if not (_loaded.issuperset(modules) or _loaded.issuperset(EVERYTHING)):
        await anyio.sleep(delay)
        await to_thread.run_sync(_load, modules)


def _load(modules: Collection[str]) -> None:
    """Import with the garbage collector off: it would find almost nothing, and take a quarter of the time."""
    with _loading:
        gc.disable()
        try:
            for name in (*_FOR_ANY_CALL, *modules):
                import_module(name)
            import_module("adapters.mirror.rows").item_codec()
            if not _loaded:  # later, this would keep the garbage of calls for good
                gc.freeze()
        finally:
            gc.enable()
        _loaded.update(modules)
