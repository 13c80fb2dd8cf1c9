"""WebDAV's XML: asking for properties and reading the answer (RFC 4918, 9.1 and 13)."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, SubElement, register_namespace, tostring

from lxml import etree

from adapters.dav import urls
from adapters.dav.connection import Connection
from adapters.dav.replies import Reply, garbled, page, refusal

DAV = "{DAV:}"
CALDAV = "{urn:ietf:params:xml:ns:caldav}"
CARDDAV = "{urn:ietf:params:xml:ns:carddav}"
APPLE = "{http://calendarserver.org/ns/}"

# The prefixes of the RFCs' examples: some small servers look for them by name.
register_namespace("D", DAV.strip("{}"))
register_namespace("C", CALDAV.strip("{}"))


@dataclass(frozen=True, slots=True)
class Entry:
    """One resource. `props` has only what the server answered with 200."""

    path: str  # canonical
    href: str
    status: int
    props: dict[str, Element]

    def text(self, name: str) -> str:
        return (self.props[name].text or "").strip() if name in self.props else ""

    def find(self, name: str, path: str) -> list[Element]:
        return self.props[name].findall(path) if name in self.props else []

    def hrefs(self, name: str) -> list[str]:
        return [href for found in self.find(name, DAV + "href") if (href := (found.text or "").strip())]

    def tags(self, name: str, path: str = "*") -> set[str]:
        return {found.tag for found in self.find(name, path)}


class Multistatus:
    """Read as it is iterated, so that a long listing is never a whole tree in memory."""

    def __init__(self, reply: Reply) -> None:
        if reply.status not in (200, 207):
            raise refusal(reply)
        self.reply = reply
        self.token = ""  # known after the last entry

    def __iter__(self) -> Iterator[Entry]:
        root = None
        for element in elements(self.reply, DAV + "multistatus", DAV + "response"):
            if element.tag == DAV + "response":
                yield from self._entries(element)
            root = element
        if root is not None:
            self.token = root.findtext(DAV + "sync-token", "").strip()

    def _entries(self, response: Element) -> Iterator[Entry]:
        props = {
            prop.tag: prop
            for group in response.iterfind(DAV + "propstat")
            if _status(group) == 200
            for prop in group.iterfind(f"{DAV}prop/*")
        }
        hrefs = [(href.text or "").strip() for href in response.iterfind(DAV + "href")]
        if not hrefs:
            raise garbled()
        for href in hrefs:
            yield Entry(path_of(self.reply.url, href), href, _status(response), props)


def path_of(base: str, href: str) -> str:
    # Splitting a plain path as a URL is slow, and would cut a name at a `#` that was left unescaped.
    if href.startswith("/") and not href.startswith("//"):
        return urls.canonical_path(href)
    try:
        return urls.canonical_path(urls.path(urljoin(base, href)))
    except ValueError:
        raise garbled() from None


def elements(reply: Reply, root: str, child: str) -> Iterator[Element]:
    """Each `child` of the document, taken out of it, and last the `root` with what is left."""
    parser = etree.iterparse(
        BytesIO(reply.body.lstrip()),
        tag=child,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
    )
    try:
        for _, element in parser:
            if element.getroottree().docinfo.doctype:  # its entities would silently be missing from the text
                raise garbled()
            if (holder := element.getparent()) is not None and holder.getparent() is None:
                yield element
                holder.remove(element)
    except etree.XMLSyntaxError:
        raise (page() if reply.is_page else garbled()) from None
    if parser.root is None or parser.root.tag != root:
        raise page() if reply.is_page else garbled()
    yield parser.root


def _status(element: Element) -> int:
    line = element.findtext(DAV + "status")
    if line is None:
        return 200
    if code := re.search(r"\b\d{3}\b", line):
        return int(code[0])
    raise garbled()


def document(
    root: str,
    props: Iterable[str],
    before: Iterable[tuple[str, str]] = (),
    after: Iterable[tuple[str, str]] = (),
) -> bytes:
    """A request for `props`, with elements of plain text `before` and `after` the list."""
    request = Element(root)
    for tag, text in before:
        SubElement(request, tag).text = text
    SubElement(request, DAV + "prop").extend([Element(name) for name in props])
    for tag, text in after:
        SubElement(request, tag).text = text
    return b'<?xml version="1.0" encoding="utf-8"?>' + tostring(request, encoding="unicode").encode()


async def propfind(
    connection: Connection, url: str, props: Iterable[str], *, depth: int = 0, bulk: bool = False
) -> Reply:
    headers = {"Content-Type": "application/xml; charset=utf-8", "Depth": str(depth)}
    return await connection.read("PROPFIND", url, document(DAV + "propfind", props), headers, bulk=bulk)


async def report(connection: Connection, url: str, request: bytes) -> Reply:
    headers = {"Content-Type": "application/xml; charset=utf-8", "Depth": "0"}
    return await connection.read("REPORT", url, request, headers, bulk=True)
