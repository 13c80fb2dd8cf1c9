"""Counts and logs each request and call. Every label and field is one of our own words, never a client's."""

import logging
import traceback
from collections.abc import Sized
from http import HTTPMethod
from time import monotonic

from mcp.server.context import CallNext, HandlerResult
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from pydantic import BaseModel
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from server.flows import commit
from server.hosted.core import paths
from server.hosted.mcp.host import user_of
from server.runtime.logs import fields
from server.tools.catalogue import CATALOGUE
from server.tools.client import Context

log = logging.getLogger(__name__)

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_HUNG_UP = 499  # as nginx counts it
_ROUTINE = (paths.MCP, paths.HEALTH, paths.METRICS)  # logged only where they go wrong


class Monitor:
    """The Prometheus metrics, and the two middlewares that feed them and the log."""

    def __init__(self, user_pool: Sized) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._calls = Counter(
            "calwarden_calls", "Tool calls.", ["tool", "status", "reason"], registry=registry
        )
        self._seconds = Histogram(
            "calwarden_call_seconds",
            "How long tool calls took.",
            ["tool"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._requests = Counter("calwarden_requests", "HTTP requests.", ["route", "code"], registry=registry)
        self._refusals = Counter(
            "calwarden_refusals", "Requests turned away before they ran.", ["reason"], registry=registry
        )
        self.swept = Gauge(
            "calwarden_last_sweep_seconds", "When old data was last removed.", registry=registry
        )
        accounts = Gauge("calwarden_accounts", "Accounts that are held in memory.", registry=registry)
        accounts.set_function(lambda: len(user_pool))
        writes = Gauge("calwarden_writes_in_flight", "Plans that are being written.", registry=registry)
        writes.set_function(lambda: len(commit.in_flight))

    async def calls(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Count and log each tool call. This is middleware for the MCP server."""
        if ctx.method != "tools/call":
            return await call_next(ctx)
        name, began = str((ctx.params or {}).get("name")), monotonic()
        tool, status, reason = name if name in CATALOGUE else "(other)", "(interrupted)", None
        try:
            reply = await call_next(ctx)
            status, reason = _verdict(reply)
            return reply
        finally:
            self._calls.labels(tool, status, reason or "").inc()
            self._seconds.labels(tool).observe(monotonic() - began)
            who = user_of(ctx).credential.id
            log.info(
                "call", extra=fields(tool=tool, status=status, reason=reason, ms=_ms(began), sign_in=who)
            )

    def requests(self, app: ASGIApp) -> ASGIApp:
        """Wrap `app` so that each HTTP request is counted, and logged unless it is routine."""

        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            code, began = _HUNG_UP, monotonic()

            async def note_code(message: Message) -> None:
                nonlocal code
                code = message.get("status", code)
                await send(message)

            try:
                await app(scope, receive, note_code)
            except ClientDisconnect:
                code = _HUNG_UP
            except Exception as error:  # Starlette has answered with a 500
                places = traceback.format_tb(error.__traceback__)
                log.error("fault", extra=fields(kind=type(error).__name__, places=places))
            finally:
                self._note_request(scope, code, began)

        return watched

    def _note_request(self, scope: Scope, code: int, began: float) -> None:
        route = getattr(scope.get("route"), "path", "(none)")  # the pattern, without what stood in it
        self._requests.labels(route, code).inc()
        refusal = scope.get("state", {}).get("refusal")
        if refusal:
            self._refusals.labels(refusal.data["reason"]).inc()
        if refusal or code >= 400 or route not in _ROUTINE:
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "(other)"
            logged = fields(
                method=method, route=route, code=code, ms=_ms(began), why=refusal and refusal.message
            )
            log.log(logging.WARNING if refusal or code >= 500 else logging.INFO, "request", extra=logged)


def _verdict(reply: HandlerResult) -> tuple[str, str | None]:
    """Return a reply's status and reason. A reply without content is an elicitation."""
    sent = reply.model_dump(by_alias=True) if isinstance(reply, BaseModel) else reply or {}
    content = sent.get("structuredContent") or {}
    return content.get("status", "needs_approval"), content.get("reason")


def _ms(began: float) -> int:
    return round((monotonic() - began) * 1000)
