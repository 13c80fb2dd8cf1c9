"""WebDAV's XML: asking for properties and reading the answer (RFC 4918, 9.1 and 13)."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from typing import TypeVar
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, SubElement, register_namespace, tostring

from anyio import to_thread
from caldav.elements import dav
from lxml import etree

from adapters.account.errors import Garbled, TimedOut, WebPage
from adapters.dav import urls
from adapters.dav.connection import BULK_BYTES, USUAL, Allowance, Connection
from adapters.dav.replies import Reply, error_for, is_fault

T = TypeVar("T")

DAV = "{DAV:}"
CALDAV = "{urn:ietf:params:xml:ns:caldav}"
CARDDAV = "{urn:ietf:params:xml:ns:carddav}"
APPLE = "{http://calendarserver.org/ns/}"

_SHORT_REPLY_BYTES = 30_000
_STATUS_CODE = re.compile(r"\b[1-5]\d\d\b", re.ASCII)

# The prefixes of the RFCs' examples: some small servers look for them by name.
register_namespace("D", DAV.strip("{}"))
register_namespace("C", CALDAV.strip("{}"))


@dataclass(frozen=True, slots=True)
class DavResponse:
    """What a multistatus reply says of one resource."""

    path: str  # canonical
    href: str
    status: int
    props: dict[str, Element]  # those that the server answered with 200
    denied: dict[str, int]  # the status of each of the others

    def text(self, name: str) -> str:
        return text_of(self.props.get(name))

    def failed(self, *names: str) -> bool:
        """Return whether a server fault hid the resource or a property in `names`, which may exist."""
        return is_fault(self.status) or any(is_fault(self.denied.get(name, 200)) for name in names)

    def find(self, name: str, path: str) -> list[Element]:
        return self.props[name].findall(path) if name in self.props else []

    def hrefs(self, name: str) -> list[str]:
        return [href for found in self.find(name, dav.Href.tag) if (href := text_of(found))]

    def tags(self, name: str, path: str = "*") -> set[str]:
        return {found.tag for found in self.find(name, path)}


class Multistatus:
    """The resources in a 207 reply. It is parsed as it is iterated, so a long one is never a whole tree."""

    def __init__(self, reply: Reply) -> None:
        if reply.status not in (200, 207):
            raise error_for(reply)
        self.reply = reply
        self.token = ""  # known after the last entry

    def __iter__(self) -> Iterator[DavResponse]:
        for element in elements(self.reply, dav.MultiStatus.tag, dav.Response.tag):
            if element.tag == dav.Response.tag:
                yield from self._entries(element)
            elif element.find(".//{*}href") is not None:  # a resource that was passed over
                raise Garbled
            else:
                self.token = text_of(element.find(dav.SyncToken.tag))

    def _entries(self, response: Element) -> Iterator[DavResponse]:
        hrefs: list[str] = []
        props: dict[str, Element] = {}
        denied: dict[str, int] = {}
        status = 200
        for child in response:
            if child.tag == dav.Href.tag:
                hrefs.append(text_of(child))
            elif child.tag == dav.Status.tag:
                status = _code(child)
            elif child.tag == dav.PropStat.tag:
                _sort_props(child, props, denied)
            elif child.tag == dav.Response.tag:
                raise Garbled
        # Several resources may share a status, but not properties (RFC 4918, 14.24).
        if not hrefs or not all(hrefs) or (props and len(hrefs) > 1):
            raise Garbled
        for href in hrefs:
            yield DavResponse(path_of(self.reply.url, href), href, status, props, denied)


def _sort_props(propstat: Element, props: dict[str, Element], denied: dict[str, int]) -> None:
    line = propstat.find(dav.Status.tag)
    status = 200 if line is None else _code(line)
    for prop in propstat.iterfind(f"{DAV}prop/*"):
        if status == 200:
            props[prop.tag] = prop
        else:
            denied[prop.tag] = status


def _code(status: Element) -> int:
    if code := _STATUS_CODE.search(text_of(status)):
        return int(code[0])
    raise Garbled


def text_of(element: Element | None) -> str:
    """Return an element's text, or "" if it has children, since the text would end at the first of them."""
    return "" if element is None or len(element) else (element.text or "").strip()


def path_of(base: str, href: str) -> str:
    """Return the canonical path that `href` names in a reply from `base`."""
    # Splitting a plain path as a URL is slow, and would cut a name at a `#` that was left unescaped.
    if href.startswith("/") and not href.startswith("//"):
        return urls.canonical_path(href)
    try:
        return urls.canonical_path(urls.path(urljoin(base, href)))
    except ValueError:
        raise Garbled from None


def elements(reply: Reply, root: str, child: str) -> Iterator[Element]:
    """Yield each `child` of the document, taken out of it, and last the `root` with the rest.

    Only the end shows that the document is sound, so nothing read from it may be used before then.
    """
    parser = etree.iterparse(
        BytesIO(reply.body.lstrip()),
        tag=child,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for _, element in parser:
            if (holder := element.getparent()) is not None and holder.getparent() is None:
                yield element
                holder.remove(element)
    except etree.XMLSyntaxError:
        raise (WebPage() if reply.is_page else Garbled()) from None
    if parser.root is None or parser.root.tag != root:
        raise WebPage() if reply.is_page else Garbled()
    if parser.root.getroottree().docinfo.doctype:  # its entities are missing from the text
        raise Garbled
    yield parser.root


def document(
    root: str,
    props: Iterable[str],
    before: Iterable[tuple[str, str]] = (),
    after: Iterable[tuple[str, str]] = (),
) -> bytes:
    """Build a request for `props`, with elements of plain text `before` and `after` the list."""
    request = Element(root)
    for tag, text in before:
        SubElement(request, tag).text = text
    SubElement(request, dav.Prop.tag).extend([Element(name) for name in props])
    for tag, text in after:
        SubElement(request, tag).text = text
    return b'<?xml version="1.0" encoding="utf-8"?>' + tostring(request, encoding="unicode").encode()


@cache
def _propfind_body(*props: str) -> bytes:
    return document(dav.Propfind.tag, props)


async def propfind(
    connection: Connection, url: str, props: Iterable[str], *, depth: int = 0, allowed: Allowance = USUAL
) -> Reply:
    headers = {"Content-Type": "application/xml; charset=utf-8", "Depth": str(depth)}
    return await connection.read("PROPFIND", url, _propfind_body(*props), headers, allowed=allowed)


async def list_members(
    connection: Connection,
    url: str,
    props: Sequence[str],
    versions: Sequence[str],
    *,
    allowed: Allowance = USUAL,
) -> Reply:
    """Ask for `props` of a collection and its members, and for `versions` unless the server refuses those."""
    if not connection.learnt.refuses_versions:
        reply = await propfind(connection, url, [*props, *versions], depth=1, allowed=allowed)
        if reply.status != 400:  # WeCom's answer to getctag
            return reply
    reply = await propfind(connection, url, props, depth=1, allowed=allowed)
    connection.learnt.refuses_versions |= reply.status == 207
    return reply


async def report(
    connection: Connection, url: str, request: bytes, *, of_few: bool, limit: int = BULK_BYTES
) -> Reply:
    """Send a report. One `of_few` objects first gets the usual time, so that a lost one is soon repeated."""
    headers = {"Content-Type": "application/xml; charset=utf-8", "Depth": "0"}
    if of_few:
        with suppress(TimedOut):
            return await connection.read(
                "REPORT", url, request, headers, allowed=Allowance(limit, is_slow=False)
            )
    return await connection.read("REPORT", url, request, headers, allowed=Allowance(limit, is_slow=True))


async def parsed(reply: Reply, parse: Callable[[], T]) -> T:
    """Return what `parse` makes of a reply. A long one is parsed off the event loop."""
    return await to_thread.run_sync(parse) if len(reply.body) > _SHORT_REPLY_BYTES else parse()
