"""Sends one HTTP request, exactly once, and reads its reply within a deadline and a size limit.

This uses httpx2 and not caldav's client, which reads a reply of any size, follows a GET's redirects to any
host, logs a body that is not XML, and cannot tell whether a failed request left the machine.
"""

import logging
import ssl
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import anyio
import httpx2

from adapters.account import errors
from adapters.dav import urls
from adapters.dav.credentials import Credentials
from adapters.dav.replies import Reply

# An assistant's calls come seconds apart, and a new TLS connection costs more than a warm read.
# More than six at once overflow the backlog of Radicale's own server, which costs a second.
_POOL = httpx2.Limits(max_connections=6, keepalive_expiry=60)

# Apache and nginx alter the ETag of what they compress.
_HEADERS = {"User-Agent": "Calwarden", "Accept-Encoding": "identity"}

logging.getLogger("httpcore2").setLevel(logging.CRITICAL + 1)  # it logs URLs and headers


class Transport:
    """Sends requests to one origin. The caller has decided that it may see the credentials."""

    def __init__(self, origin: str, credentials: Credentials, ca_file: Path | None) -> None:
        self._pool = _pool(origin, ca_file)
        self._credentials = credentials

    async def aclose(self) -> None:
        await self._pool.aclose()

    async def send(
        self, method: str, url: str, body: bytes, headers: Mapping[str, str], seconds: float, limit: int
    ) -> Reply:
        """Send one request and return its reply, within `seconds` and `limit` bytes."""
        exchange = _Exchange(self._pool, self._credentials, limit)
        try:
            with anyio.fail_after(seconds):
                return await exchange.run(method, url, body, {**_HEADERS, **headers})
        except (OSError, httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise exchange.failure(error, urls.host(url), seconds) from None


class _Exchange:
    """One request and its reply. How far the request got says whether it may have arrived."""

    def __init__(self, pool: httpx2.AsyncHTTPTransport, credentials: Credentials, limit: int) -> None:
        self._pool = pool
        self._credentials = credentials
        self._limit = limit
        self._dialled = self._sent = self._answered = False

    async def run(self, method: str, url: str, body: bytes, headers: Mapping[str, str]) -> Reply:
        request = httpx2.Request(
            method, url, headers=headers, content=body or None, extensions={"trace": self._note}
        )
        if request.url.host.endswith(".localhost"):  # never left to a resolver: RFC 6761, 6.3
            request.extensions = {**request.extensions, "sni_hostname": request.url.host}
            request.url = request.url.copy_with(host="localhost")
        await self._credentials.sign(request)
        response = await self._pool.handle_async_request(request)
        self._answered = True
        try:
            content = await self._read(response)
        finally:
            with anyio.CancelScope(shield=True):
                await response.aclose()
        self._credentials.learn(request, response)
        return Reply(url, response.status_code, dict(response.headers), content)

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
