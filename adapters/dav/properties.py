"""What a collection's properties say: its kind, whose it is, and the account's rights there."""

from caldav.elements import cdav, dav

from adapters.dav import urls
from adapters.dav.multistatus import APPLE, CALDAV, CARDDAV, DAV, DavResponse, path_of, text_of
from guards.model.calendars import Content, Rights
from guards.model.profiles import ServerProfile

_TRANSPARENCY = CALDAV + "schedule-calendar-transp"
ACCESS = (dav.Owner.tag, DAV + "share-access", dav.CurrentUserPrivilegeSet.tag)
DESCRIPTION = (
    dav.ResourceType.tag,
    dav.DisplayName.tag,
    *ACCESS,
    cdav.SupportedCalendarComponentSet.tag,
    _TRANSPARENCY,
    APPLE + "invite",
)

# Cyrus's bind and unbind cover collections too, so someone who may only write events has neither.
_CYRUS = "{http://cyrusimap.org/ns/}"
_CONTENTS: dict[str, Content] = {"VEVENT": "events", "VTODO": "tasks"}
_NOT_CALENDARS = {
    CALDAV + "schedule-inbox",
    CALDAV + "schedule-outbox",
    "{http://nextcloud.com/ns}deleted-calendar",
}


def holds(entry: DavResponse) -> tuple[Content, ...]:
    """Return whether a calendar takes events, tasks or both. Empty for any other collection."""
    kinds = entry.tags(dav.ResourceType.tag)
    components = {
        component.get("name", "").upper()
        for component in entry.find(cdav.SupportedCalendarComponentSet.tag, CALDAV + "comp[@name]")
    }
    if cdav.Calendar.tag not in kinds or kinds & _NOT_CALENDARS:
        return ()
    # None named means all: RFC 4791, 5.2.3.
    return tuple(content for name, content in _CONTENTS.items() if name in components or not components)


def is_transparent(entry: DavResponse) -> bool:
    """Return whether a calendar is marked as taking none of its owner's time (RFC 6638, 9.1)."""
    return CALDAV + "transparent" in entry.tags(_TRANSPARENCY)


def holds_cards(entry: DavResponse) -> bool:
    return CARDDAV + "addressbook" in entry.tags(dav.ResourceType.tag)


def is_owned(entry: DavResponse, principal_url: str, profile: ServerProfile) -> bool:
    """Return whether a collection is the principal's own, and not shared with them."""
    # sabre/dav and iCloud name the sharee as the owner of their view of a shared calendar.
    if APPLE + "shared" in entry.tags(dav.ResourceType.tag):
        return False
    if entry.tags(DAV + "share-access") & {DAV + "read", DAV + "read-write"}:
        return False
    owners = {path_of(principal_url, href).rstrip("/") for href in entry.hrefs(dav.Owner.tag)}
    if not owners:
        return not profile.shares_have_no_owner
    return path_of(principal_url, principal_url).rstrip("/") in owners


def owner(entry: DavResponse, principal_url: str) -> str:
    """Return who shared a calendar: their name, else the end of their principal's URL, else ""."""
    sharers = entry.find(APPLE + "invite", APPLE + "organizer")
    names = [text_of(sharer.find(APPLE + "common-name")) for sharer in sharers]
    hrefs = [*(text_of(sharer.find(dav.Href.tag)) for sharer in sharers), *entry.hrefs(dav.Owner.tag)]
    paths = [path_of(principal_url, href).rstrip("/") for href in hrefs if href]
    mine = path_of(principal_url, principal_url).rstrip("/")
    return next(filter(None, [*names, *(urls.last_segment(path) for path in paths if path != mine)]), "")


def rights(entry: DavResponse, profile: ServerProfile, *, owned: bool) -> Rights:
    """Return what the account may do in a collection, from its privileges (RFC 3744, 3.12)."""
    if not entry.tags(dav.CurrentUserPrivilegeSet.tag):
        # Google reports none. An owner may try, and the server has the last word at the write.
        return Rights(read=True, create=owned, edit=owned, delete=owned)
    held = entry.tags(dav.CurrentUserPrivilegeSet.tag, f"{DAV}privilege/*")
    everything = DAV + "all" in held
    content = DAV + "write-content" in held
    write = everything or DAV + "write" in held or (content and profile.write_content_is_write)
    return Rights(
        read=everything or DAV + "read" in held,
        create=write or DAV + "bind" in held or _CYRUS + "add-resource" in held,
        edit=write or content,
        delete=write or DAV + "unbind" in held or _CYRUS + "remove-resource" in held,
    )
