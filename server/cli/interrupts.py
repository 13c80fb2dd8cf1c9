"""Makes Ctrl-C work at a prompt inside the event loop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import typer


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise Abort on Ctrl-C or end of input in the block. asyncio would only note the signal and wait on."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    except (KeyboardInterrupt, EOFError):
        raise typer.Abort from None
    finally:
        signal.signal(signal.SIGINT, previous)
