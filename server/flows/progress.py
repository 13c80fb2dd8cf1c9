"""Whom to tell how far a long piece of work has come."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar

Listener = Callable[[float, float | None, str | None], Awaitable[None]]  # done, total, message

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
