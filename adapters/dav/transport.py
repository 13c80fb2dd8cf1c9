"""One request and its reply: sent once, within a deadline and a size limit. Slow to import."""

import copy
import logging
import ssl
import sys
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from caldav.lib.error import AuthorizationError, RateLimitError
from caldav.lib.python_utilities import WireBytes

from adapters.account import errors
from adapters.dav import urls
from adapters.dav.credentials import Credentials
from adapters.dav.replies import Reply

# caldav takes niquests if it can import it, and otherwise httpx2, which carries the requests here anyway.
# Loading niquests would add a fifth to the first call's time, and 11 MB.
sys.modules["niquests"] = None  # type: ignore[assignment]
try:
    from caldav.async_davclient import AsyncDAVClient
finally:
    del sys.modules["niquests"]

# An assistant's calls come seconds apart, and a new TLS connection costs more than a warm read.
# More than six at once overflow the backlog of Radicale's own server, which costs a second.
_POOL = httpx2.Limits(max_connections=6, keepalive_expiry=60)

# Both log addresses and headers, and caldav logs bodies.
for _name in ("caldav", "httpcore2"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)


class Transport:
    """Speaks to one origin. The caller has decided that it may see the password."""

    def __init__(self, origin: str, credentials: Credentials, ca_file: Path | None) -> None:
        self._pool = _pool(origin, ca_file)
        self._client = _Client(
            origin,
            auth=credentials,
            enable_rfc6764=False,
            rate_limit_handle=False,
            features={"http.multiplexing": {"support": "unsupported"}},
            # Apache and nginx alter the ETag of what they compress.
            headers={"User-Agent": "Calwarden", "Accept-Encoding": "identity"},
        )

    async def aclose(self) -> None:
        await self._pool.aclose()

    async def send(
        self, method: str, url: str, body: bytes, headers: Mapping[str, str], seconds: float, limit: int
    ) -> Reply:
        exchange = _Exchange(self._pool, limit)
        client: Any = copy.copy(self._client)
        client.session = exchange
        try:
            with anyio.fail_after(seconds), suppress(AuthorizationError, RateLimitError):
                await client.request(url, method, WireBytes(body), headers)
        except (OSError, httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise exchange.failure(error, urls.host(url), seconds) from None
        return exchange.reply


class _Client(AsyncDAVClient):
    MAX_REDIRECTS = 0

    def _create_session(self) -> None:
        """Its own session reads without limit and follows a GET anywhere, so each request brings one."""

    def _prepare_request(self, url: str, method: str, body: str, headers: Mapping[str, str] | None) -> Any:
        """The body is only wanted here for a log line, which fails on an object that is not UTF-8."""
        return super()._prepare_request(url, method, "(body)" if body else "", headers)


class _Exchange:
    """The session for one request. It keeps the body from caldav, which logs any that is not XML."""

    reply: Reply

    def __init__(self, pool: httpx2.AsyncHTTPTransport, limit: int) -> None:
        self._pool = pool
        self._limit = limit
        self._dialled = self._sent = self._answered = False

    async def request(
        self,
        method: str,
        url: str,
        headers: dict[str, str],
        auth: Credentials,
        content: bytes | None,
        **_: Any,
    ) -> httpx2.Response:
        request = httpx2.Request(
            method, url, headers=headers, content=content, extensions={"trace": self._note}
        )
        if request.url.host.endswith(".localhost"):  # never left to a resolver: RFC 6761, 6.3
            request.extensions = {**request.extensions, "sni_hostname": request.url.host}
            request.url = request.url.copy_with(host="localhost")
        await auth.sign(request)
        response = await self._pool.handle_async_request(request)
        self._answered = True
        try:
            body = await self._read(response)
        finally:
            with anyio.CancelScope(shield=True):
                await response.aclose()
        auth.learn(request, response)
        self.reply = Reply(url, response.status_code, dict(response.headers), body)
        return httpx2.Response(response.status_code)

    async def _read(self, response: httpx2.Response) -> bytes:
        chunks, size = [], 0
        async for chunk in response.aiter_bytes():
            size += len(chunk)
            if size > self._limit:
                raise errors.TooLarge(self._limit)
            chunks.append(chunk)
        return b"".join(chunks)

    async def _note(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.started"):
            self._dialled = True
        elif event.endswith("send_request_headers.started") and info["request"].method != b"CONNECT":
            self._sent = True

    def failure(self, error: BaseException, host: str, seconds: float) -> errors.AccountError:
        if isinstance(error, TimeoutError):
            return (errors.TimedOut if self._sent else errors.ConnectTimedOut)(host, seconds)
        if not self._sent:
            return _why_no_connection(error, host)
        return (errors.BrokenOff if self._dialled or self._answered else errors.Dropped)(host)


def _why_no_connection(error: BaseException | None, host: str) -> errors.ConnectFailed:
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            return errors.UntrustedCertificate(host)
        if isinstance(error, ssl.SSLError):
            return errors.TlsFailed(host)
        error = error.__cause__ or error.__context__
    return errors.ConnectFailed(host)


def _pool(origin: str, ca_file: Path | None) -> httpx2.AsyncHTTPTransport:
    if origin.startswith("http://"):
        # Never through a proxy, which would read the password. An empty context spares loading the CAs.
        return httpx2.AsyncHTTPTransport(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), limits=_POOL)
    trust = _trust(ca_file)
    try:
        return httpx2.AsyncHTTPTransport(verify=trust, limits=_POOL, proxy=proxy_for(origin))
    except (ValueError, ImportError, httpx2.InvalidURL):
        raise errors.InvalidProxy from None


def proxy_for(origin: str) -> str | None:
    if urls.is_loopback(origin) or urllib.request.proxy_bypass(urls.host(origin)):
        return None
    proxy = urllib.request.getproxies().get("https")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _trust(ca_file: Path | None) -> ssl.SSLContext:
    if ca_file is None:
        return httpx2.create_ssl_context()
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError:
        raise errors.InvalidCaFile(ca_file) from None
