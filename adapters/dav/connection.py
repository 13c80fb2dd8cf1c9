"""An account's way to its server: where requests may go, and how long and how large they may be."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from adapters.dav import urls
from adapters.dav.replies import Reply, Undelivered
from guards.model.i18n import say
from guards.model.results import Failed

if TYPE_CHECKING:
    from adapters.dav.transport import Transport

REPLY_BYTES = 10_000_000
BULK_BYTES = 64_000_000  # a listing takes about 300 bytes an object
BULK_TIMEOUTS = 15  # Radicale parses every object that it has not cached before it lists any
MAX_REDIRECTS = 5
MAX_CLOCK_LEAD = 300.0  # seconds, of a proxy over the server behind it

# SOGo and Zimbra go by their paths, Posteo by its host. A false match only costs a retry.
_IGNORES_CONDITIONS = re.compile(r"/SOGo/dav/|://[^/]+/dav/[^/]+%40[^/]+/|://([^/]+\.)?posteo\.\w+[:/]")


class Connection:
    """Making one does no work and cannot fail: a bad address is reported by the first request.

    `via` is where the demo's server listens this time, so that its addresses can stay the same.
    """

    def __init__(
        self,
        url: str,
        username: str,
        password: str,
        *,
        ca_file: Path | None = None,
        allow_http: bool = False,
        timeout: float = 20,
        via: str | None = None,
    ) -> None:
        self._address = url
        self._login = (username, password, ca_file)
        self._allow_http = allow_http
        self._timeout = timeout
        self._via = via
        self._transports: dict[str, Transport] = {}
        # What has been learnt about the server so far.
        self.honours_conditions = True
        self.address_book_homes: tuple[str, ...] | None = None
        self.without_sync: set[str] = set()
        self.list_after = 0.0  # by time.monotonic; an earlier listing may lack edits that its version covers
        self.least_age = MAX_CLOCK_LEAD  # of a change, by the date of the reply that told of it

    async def aclose(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].aclose()

    def change_password(self, password: str) -> bool:
        """False if it is the one in use."""
        username, old, ca_file = self._login
        if password == old:
            return False
        self._login = (username, password, ca_file)
        for transport in self._transports.values():
            transport.credentials.use(username, password)
        return True

    @property
    def url(self) -> str:
        """The configured address, if it may be used."""
        try:
            url = urls.typed(self._address)
        except ValueError:
            message = say("The account's address is not valid. Give one such as https://dav.example.org/.")
            raise Undelivered("not_configured", message) from None
        if url.startswith("http://") and not (self._allow_http or urls.is_loopback(url)):
            message = say(
                "Plain HTTP would send the password to {host} unencrypted. Use an https:// address, "
                "or set allow_http for this account.",
                host=urls.host(url),
            )
            raise Undelivered("not_configured", message)
        return url

    def resolve(self, base: str, href: str) -> str:
        """The canonical address that `href` names in a reply from `base`, if requests may go there."""
        try:
            url = urls.canonical(urljoin(base, href.strip()))
        except ValueError:
            message = say("The calendar server named an address that is not valid. Tell its administrator.")
            raise Undelivered("refused", message) from None
        if base.startswith("https://") and urls.origin(url) == f"http://{urlsplit(base).netloc}":
            url = "https" + url.removeprefix("http")  # a server that does not know of its TLS front end
        self.permit(url)
        return url

    def permit(self, url: str) -> None:
        if not urls.may_see_password(self.url, url):
            message = say(
                "The calendar server pointed to {origin}, which may not be given the password. "
                "If you trust that server, make it the account's address.",
                origin=urls.origin(url),
            )
            raise Undelivered("refused", message)

    async def send(
        self, method: str, url: str, body: bytes, headers: Mapping[str, str], *, bulk: bool = False
    ) -> Reply:
        """Exactly one request, whatever comes back."""
        from adapters.dav.transport import Transport

        self.permit(url)
        target = self._route(url)
        if "Destination" in headers:
            headers = {**headers, "Destination": self._route(headers["Destination"])}
        origin = urls.origin(target)
        if origin not in self._transports:
            self._transports[origin] = Transport(origin, *self._login)
        if _IGNORES_CONDITIONS.search(url):
            self.honours_conditions = False
        seconds, limit = (self._timeout * BULK_TIMEOUTS, BULK_BYTES) if bulk else (self._timeout, REPLY_BYTES)
        reply = await self._transports[origin].send(method, target, body, headers, seconds, limit)
        return replace(reply, url=url)

    def _route(self, url: str) -> str:
        return urls.origin(self._via) + url.removeprefix(urls.origin(url)) if self._via else url

    async def read(
        self, method: str, url: str, body: bytes, headers: Mapping[str, str], *, bulk: bool = False
    ) -> Reply:
        """A request that changes nothing, so it may be repeated and may follow redirects."""
        from adapters.dav.transport import Dropped, asks_for_digest

        for _ in range(1 + MAX_REDIRECTS):
            try:
                reply = await self.send(method, url, body, headers, bulk=bulk)
            except Dropped:
                continue
            if asks_for_digest(reply.status, reply.headers):
                reply = await self.send(method, url, body, headers, bulk=bulk)
            if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                return reply
            url = self.resolve(url, reply.headers["location"])
        message = say("The calendar server keeps redirecting or hanging up. Check the account's address.")
        raise Failed("unreachable", message)
