"""An account's connection to its server: where requests may go, and how slow or large a reply may be."""

import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

import anyio

from adapters.account.errors import (
    Dropped,
    ForeignLink,
    InvalidLink,
    InvalidUrl,
    PlainHttp,
    TokenRefused,
    TooManyAttempts,
)
from adapters.dav import urls
from adapters.dav.credentials import Credentials, asks_for_digest
from adapters.dav.exchanges import Exchange
from adapters.dav.learnt import Learnt
from adapters.dav.replies import Reply, throttling

if TYPE_CHECKING:
    from adapters.dav.transport import Transport

REPLY_BYTES = 10_000_000
BULK_BYTES = 64_000_000  # a listing takes about 300 bytes an object
BULK_TIMEOUTS = 15  # Radicale parses every object that it has not cached before it lists any
BULK_AT_ONCE = 4  # requests that may take minutes, of an account's six connections
MAX_REDIRECTS = 5
PATIENCE = 8.0  # seconds, in all, for which one read waits when it is throttled
MAX_WAITS = 3
MAX_CLOCK_LEAD = 300.0  # seconds, of a proxy over the server behind it


@dataclass(frozen=True)
class Allowance:
    """How large and how slow a reply may be."""

    size: int
    is_slow: bool


USUAL = Allowance(REPLY_BYTES, is_slow=False)
BULK = Allowance(BULK_BYTES, is_slow=True)


class Connection:
    """Sends one account's requests, and only to the origins that may see its credentials.

    Making one does no work and cannot fail: the first request reports a bad URL. `via` is where the demo's
    server listens this time, so that the URLs of its calendars can stay the same.
    """

    def __init__(
        self,
        url: str,
        credentials: Credentials,
        *,
        ca_file: Path | None = None,
        allow_http: bool = False,
        timeout: float = 20,
        via: str | None = None,
    ) -> None:
        self._typed_url = url
        self.credentials = credentials
        self._ca_file = ca_file
        self._allow_http = allow_http
        self._timeout = timeout
        self._via = via
        self._transports: dict[str, Transport] = {}
        self._bulk_turns = anyio.Semaphore(BULK_AT_ONCE)
        self.exchanges: list[Exchange] | None = None  # set to a list to have them recorded
        self.on_reply: Callable[[], None] | None = None
        # What has been learnt about the server so far.
        self.learnt = Learnt()
        self.list_after = 0.0  # by time.monotonic; an earlier listing may lack edits that its version covers
        self.least_age = MAX_CLOCK_LEAD  # of a change, by the date of the reply that told of it

    async def aclose(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].aclose()

    @cached_property
    def url(self) -> str:
        """The configured URL in canonical form. Raises if it may not be used."""
        try:
            url = urls.typed(self._typed_url)
        except ValueError:
            raise InvalidUrl from None
        if urls.is_plain(url) and not self._allow_http:
            raise PlainHttp(urls.host(url))
        return url

    def resolve(self, base: str, href: str) -> str:
        """Return the canonical URL that `href` names in a reply from `base`, if requests may go there."""
        try:
            url = urls.canonical(urljoin(base, href.strip()))
        except ValueError:
            raise InvalidLink from None
        if base.startswith("https://") and urls.origin(url) == f"http://{urlsplit(base).netloc}":
            url = "https" + url.removeprefix("http")  # a server that does not know of its TLS front end
        self.permit(url)
        return url

    def permit(self, url: str) -> None:
        """Raise unless `url` may be given the credentials."""
        if not urls.may_see_password(self.url, url):
            raise ForeignLink(urls.origin(url))

    async def send(
        self, method: str, url: str, body: bytes, headers: Mapping[str, str], *, allowed: Allowance = USUAL
    ) -> Reply:
        """Send exactly one request, whatever comes back."""
        from adapters.dav.transport import Transport

        self.permit(url)
        target = self._route(url)
        if "Destination" in headers:
            headers = {**headers, "Destination": self._route(headers["Destination"])}
        origin = urls.origin(target)
        if origin not in self._transports:
            self._transports[origin] = Transport(origin, self.credentials, self._ca_file)
        transport = self._transports[origin]
        seconds = self._timeout * (BULK_TIMEOUTS if allowed.is_slow else 1)
        began, reply = time.monotonic(), None
        try:
            async with self._bulk_turns if allowed.is_slow else nullcontext():
                reply = await transport.send(method, target, body, headers, seconds, allowed.size)
        finally:
            if self.exchanges is not None:
                self.exchanges.append(Exchange(method, url, headers, body, reply, began, time.monotonic()))
        self.learnt.quickest_reply = min(self.learnt.quickest_reply, time.monotonic() - began)
        if self.on_reply:
            self.on_reply()
        # A quota's 403 would pass for a missing right, or for a report that the server does not have.
        throttled = throttling(reply)
        return replace(reply, url=url, status=throttled.status if throttled else reply.status)

    def _route(self, url: str) -> str:
        return urls.origin(self._via) + url.removeprefix(urls.origin(url)) if self._via else url

    async def read(
        self, method: str, url: str, body: bytes, headers: Mapping[str, str], *, allowed: Allowance = USUAL
    ) -> Reply:
        """Send a request that changes nothing. A short Retry-After is waited out."""
        patience = PATIENCE
        for _ in range(MAX_WAITS):
            reply = await self._follow(method, url, body, headers, allowed=allowed)
            throttled = throttling(reply)
            if throttled is None or throttled.wait is None or throttled.wait > patience:
                return reply
            patience -= throttled.wait
            await anyio.sleep(throttled.wait)
        return await self._follow(method, url, body, headers, allowed=allowed)

    async def _follow(
        self, method: str, url: str, body: bytes, headers: Mapping[str, str], *, allowed: Allowance
    ) -> Reply:
        """Send a request that changes nothing, repeating it and following redirects as needed."""
        for _ in range(1 + MAX_REDIRECTS):
            try:
                reply = await self.send(method, url, body, headers, allowed=allowed)
            except Dropped:
                continue
            except TokenRefused:
                reply = await self.send(method, url, body, headers, allowed=allowed)
            if asks_for_digest(reply.status, reply.headers):
                reply = await self.send(method, url, body, headers, allowed=allowed)
            if not reply.redirect:
                return reply
            url = self.resolve(url, reply.redirect)
        raise TooManyAttempts
