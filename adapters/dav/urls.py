"""One spelling for each address, and which addresses may see the password."""

import ipaddress
import re
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit, urlunsplit

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_DEFAULT_PORTS = {"http": 80, "https": 443}


def typed(address: str) -> str:
    """An address as a person gives it. Without a scheme it is HTTPS, or HTTP on this machine."""
    address = address.strip()
    if "://" not in address:
        address = ("http://" if is_loopback(f"//{address}") else "https://") + address
    return canonical(address)


def canonical(url: str) -> str:
    """Raises ValueError for what is not an HTTP address. A user name or password in it is dropped."""
    parts = urlsplit(url)
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
        raise ValueError("not an HTTP address")
    name = _canonical_host(parts.hostname)
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return urlunsplit((parts.scheme, name + port, canonical_path(parts.path or "/"), parts.query, ""))


def _canonical_host(name: str) -> str:
    if ":" in name:
        ipaddress.IPv6Address(name)  # raises ValueError
        return f"[{name}]"
    name = name.encode("idna").decode()
    if not re.fullmatch(r"[\w.-]+", name):
        raise ValueError("not a host name")
    return name


def canonical_path(path: str) -> str:
    """Servers answer with `@` or `%40` as they please, and Stalwart accepts only the second."""
    return "/".join(quote(unquote_to_bytes(segment), safe="") for segment in path.split("/"))


def host(url: str) -> str:
    return urlsplit(url).hostname or ""


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def path(url: str) -> str:
    return urlsplit(url).path


def as_collection(url: str) -> str:
    return origin(url) + path(url).rstrip("/") + "/"


def parent(url: str) -> str:
    return origin(url) + path(url).rstrip("/").rpartition("/")[0] + "/"


def last_segment(url: str) -> str:
    return unquote(path(url).rstrip("/").rpartition("/")[2])


def is_loopback(url: str) -> bool:
    name = host(url)
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")  # RFC 6761, 6.3


def may_see_password(configured: str, url: str) -> bool:
    """The configured origin may, and over HTTPS so may a host of the same site."""
    if origin(url) == origin(configured):
        return True
    return url.startswith("https://") and (host(url) == host(configured) or site(url) == site(configured))


def site(url: str) -> str:
    """The registrable domain. An IP address or a public suffix is a site by itself."""
    name = host(url)
    if ":" in name or name.rstrip(".").rpartition(".")[2][:1].isdigit():
        return name
    return _suffixes().privatesuffix(name) or name


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
