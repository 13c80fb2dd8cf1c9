"""An assistant for Hypothesis, which runs many synchronous examples against one connection."""

from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal


@contextmanager
def connected(installation, person=None):
    """Gives `call(tool, **arguments)`."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(installation.connect(person)) as assistant,
    ):
        yield lambda tool, /, **arguments: portal.call(assistant.call, tool, arguments)
