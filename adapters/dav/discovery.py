"""From an address as typed to the account's principal, calendars and address books (RFC 6764, 6)."""

from dataclasses import dataclass
from urllib.parse import unquote

from adapters.dav import properties, urls
from adapters.dav.connection import Connection
from adapters.dav.homes import Homes
from adapters.dav.multistatus import CALDAV, CARDDAV, DAV, DavResponse, Multistatus, propfind, text_of
from adapters.dav.replies import Reply, Undelivered, garbled, is_fault, refusal
from guards.model.calendars import Collection
from guards.model.i18n import say
from guards.model.results import Failed

_CURRENT_USER = DAV + "current-user-principal"
_CALENDAR_HOME = CALDAV + "calendar-home-set"
_CARD_HOME = CARDDAV + "addressbook-home-set"
_ADDRESSES = CALDAV + "calendar-user-address-set"
_OUTBOX = CALDAV + "schedule-outbox-URL"
_RADICALE = "{http://radicale.org/ns/}version"
_ASKED = (_CURRENT_USER, _CALENDAR_HOME, _CARD_HOME, _ADDRESSES, _OUTBOX, _RADICALE, DAV + "displayname")

# Providers that keep contacts on a host of their own, by the first label of their site.
_CONTACT_HOSTS = {"icloud": "contacts", "fastmail": "carddav"}


@dataclass(frozen=True)
class Principal:
    url: str
    user: str  # the same however the address was typed
    name: str
    addresses: tuple[str, ...]  # as Person.email: mail addresses first, the preferred one leading
    calendar_homes: tuple[str, ...]
    outbox: str | None
    schedules: bool  # the server delivers invitations
    radicale: bool = False
    stated: bool = True  # the server says that this is who has signed in (RFC 5397)


@dataclass(frozen=True)
class _Found:
    reply: Reply
    entry: DavResponse

    def urls(self, connection: Connection, name: str) -> tuple[str, ...]:
        found = (connection.resolve(self.reply.url, href) for href in self.entry.hrefs(name))
        return tuple(dict.fromkeys(map(urls.as_collection, found)))


async def discover(connection: Connection) -> Principal:
    found = await _search(connection)
    url = found.reply.url
    if cards := _permitted(connection, found, _CARD_HOME):
        connection.address_book_homes = cards
    outbox = next(iter(_permitted(connection, found, _OUTBOX)), None)
    homes = found.urls(connection, _CALENDAR_HOME)
    return Principal(
        url=url,
        user=urls.as_collection(url),
        name=found.entry.text(DAV + "displayname"),
        addresses=_addresses(found.entry),
        calendar_homes=homes,
        outbox=outbox,
        schedules=await _schedules(connection, found, homes[0]),
        radicale=_RADICALE in found.entry.props,
        stated=bool(found.entry.hrefs(_CURRENT_USER)),
    )


async def calendars(connection: Connection, principal: Principal) -> list[Collection]:
    """The calendars for events and the lists of tasks."""
    homes = Homes(connection, principal.url, principal.radicale)
    return await homes.collections(principal.calendar_homes, properties.holds)


async def address_books(connection: Connection, principal: Principal) -> list[Collection]:
    if connection.address_book_homes is None:
        connection.address_book_homes = await _card_homes(connection, principal)
    homes = Homes(connection, principal.url, principal.radicale)
    return await homes.collections(connection.address_book_homes, properties.holds_cards, optional=True)


async def _search(connection: Connection) -> _Found:
    """The principal, from the first starting point that leads to one with calendars."""
    typed = connection.url
    root = urls.origin(typed)
    faults: list[Failed] = []
    # Fastmail's /dav/ answers only with its slash.
    for start in dict.fromkeys((typed, urls.as_collection(typed), f"{root}/.well-known/caldav", f"{root}/")):
        try:
            found = await _principal(connection, start)
        except _Astray as astray:
            faults.append(astray.fault)
            continue
        if found is not None and found.entry.hrefs(_CALENDAR_HOME):
            return found
    message = say(
        "No CalDAV account was found at {host}. Give the CalDAV address that your provider documents.",
        host=urls.host(typed),
    )
    raise faults[0] if faults else Failed("refused", message)


class _Astray(Exception):
    """This starting point led to something else than DAV, and another may do better."""

    def __init__(self, fault: Failed, *, may_pass: bool = False) -> None:
        self.fault = fault
        self.may_pass = may_pass


async def _principal(connection: Connection, start: str) -> _Found | None:
    found = await _describe(connection, start)
    if found is None:
        return None
    if DAV + "unauthenticated" in found.entry.tags(_CURRENT_USER):
        raise refusal(Reply(start, 401, {}, b""))
    named = found.entry.hrefs(_CURRENT_USER)
    if not named:
        return found  # older than RFC 5397: the address has to be the principal's own
    url = connection.resolve(found.reply.url, named[0])
    return found if url == found.reply.url else await _describe(connection, url)


async def _describe(connection: Connection, url: str) -> _Found | None:
    try:
        reply = await propfind(connection, url, _ASKED)
    except Undelivered as fault:
        if fault.reason == "refused":  # a web site's front page may well redirect to another site
            raise _Astray(fault) from None
        raise
    if reply.status == 401:  # trying on could lock the account
        raise refusal(reply)
    if reply.status in (400, 404, 405, 410, 501):
        return None
    try:
        entries = list(Multistatus(reply))
    except Failed as fault:
        raise _Astray(fault, may_pass=is_fault(reply.status)) from None
    # What is found is kept for as long as the process runs, so a part of it will not do.
    if entries and entries[0].failed(_CURRENT_USER, _CALENDAR_HOME, _ADDRESSES, _RADICALE):
        raise _Astray(garbled(), may_pass=True)
    return _Found(reply, entries[0]) if entries else None


def _permitted(connection: Connection, found: _Found, name: str) -> tuple[str, ...]:
    """Calendars work without contacts or free/busy, so a foreign address for these is only left alone."""
    try:
        return found.urls(connection, name)
    except Undelivered:
        return ()


def _addresses(entry: DavResponse) -> tuple[str, ...]:
    listed = sorted(entry.find(_ADDRESSES, DAV + "href"), key=lambda href: href.get("preferred") != "1")
    uris = [uri for href in listed if (uri := text_of(href))]
    mail = [unquote(uri[7:]).lower() for uri in uris if uri.lower().startswith("mailto:")]
    others = [uri for uri in uris if not uri.lower().startswith("mailto:")]
    return tuple(dict.fromkeys(filter(None, mail + others)))


async def _schedules(connection: Connection, found: _Found, home: str) -> bool:
    """RFC 6638, 2. Most servers list their features in every reply, but only OPTIONS has to."""
    if "calendar-auto-schedule" in found.reply.headers.get("dav", ""):
        return True
    if not found.entry.hrefs(_OUTBOX):
        return False
    reply = await connection.read("OPTIONS", home, b"", {})
    if is_fault(reply.status):
        raise refusal(reply)
    return "calendar-auto-schedule" in reply.headers.get("dav", "")


async def _card_homes(connection: Connection, principal: Principal) -> tuple[str, ...]:
    root = urls.origin(connection.url)
    starts = [principal.url, f"{root}/.well-known/carddav"]
    if root.startswith("https://") and (label := _CONTACT_HOSTS.get(urls.site(root).partition(".")[0])):
        sibling = root.replace(urls.host(root), f"{label}.{urls.site(root)}")
        starts[1:1] = [f"{sibling}/.well-known/carddav", f"{sibling}/"]
    for start in starts:
        try:
            found = await _principal(connection, start)
        except _Astray as astray:
            if start == principal.url or astray.may_pass:
                raise astray.fault from None
            continue
        except Failed as fault:
            # An app password can be for calendars alone.
            if start != principal.url and (fault.reason == "auth_failed" or _is_foreign(fault)):
                return ()
            raise
        if found is not None and (homes := _permitted(connection, found, _CARD_HOME)):
            return homes
    return ()


def _is_foreign(fault: Failed) -> bool:
    return isinstance(fault, Undelivered) and fault.reason == "refused"
