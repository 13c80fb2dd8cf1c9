"""What a collection's properties say: its kind, whose it is, the account's rights and its version."""

from email.utils import parsedate_to_datetime

from adapters.dav.multistatus import APPLE, CALDAV, CARDDAV, DAV, Entry, path_of
from guards.calendars import Rights

DESCRIPTION = (
    DAV + "resourcetype",
    DAV + "displayname",
    DAV + "owner",
    DAV + "share-access",
    DAV + "current-user-privilege-set",
    CALDAV + "supported-calendar-component-set",
)
VERSION = (DAV + "sync-token", APPLE + "getctag")
# Radicale reads every object to work out either of those, but only looks at the files' times for this.
LAST_MODIFIED = DAV + "getlastmodified"

# Its bind and unbind cover collections too, so someone who may only write events has neither.
_CYRUS = "{http://cyrusimap.org/ns/}"
_NOT_FOR_EVENTS = {
    CALDAV + "schedule-inbox",
    CALDAV + "schedule-outbox",
    "{http://nextcloud.com/ns}deleted-calendar",
}


def holds_events(entry: Entry) -> bool:
    kinds = entry.tags(DAV + "resourcetype")
    components = {
        component.get("name", "").upper()
        for component in entry.find(CALDAV + "supported-calendar-component-set", CALDAV + "comp")
    }
    if CALDAV + "calendar" not in kinds or kinds & _NOT_FOR_EVENTS:
        return False
    return not components or "VEVENT" in components  # none named means all: RFC 4791, 5.2.3


def holds_cards(entry: Entry) -> bool:
    return CARDDAV + "addressbook" in entry.tags(DAV + "resourcetype")


def is_owned(entry: Entry, principal_url: str, *, radicale: bool) -> bool:
    # sabre/dav and iCloud name the sharee as the owner of their view of a shared calendar.
    if APPLE + "shared" in entry.tags(DAV + "resourcetype"):
        return False
    if entry.tags(DAV + "share-access") & {DAV + "read", DAV + "read-write"}:
        return False
    owners = {path_of(principal_url, href).rstrip("/") for href in entry.hrefs(DAV + "owner")}
    if not owners:
        return not radicale  # which leaves the owner of a share empty
    return path_of(principal_url, principal_url).rstrip("/") in owners


def rights(entry: Entry, *, owned: bool, radicale: bool) -> Rights:
    held = entry.tags(DAV + "current-user-privilege-set", f"{DAV}privilege/*")
    if not held:
        # Google reports none. An owner may try, and the server has the last word at the write.
        return Rights(read=True, create=owned, edit=owned, delete=owned)
    everything = DAV + "all" in held
    # RFC 3744, 3.12. Radicale has a single right to write, and for a share calls it write-content.
    write = everything or DAV + "write" in held or (radicale and DAV + "write-content" in held)
    return Rights(
        read=everything or DAV + "read" in held,
        create=write or DAV + "bind" in held or _CYRUS + "add-resource" in held,
        edit=write or DAV + "write-content" in held,
        delete=write or DAV + "unbind" in held or _CYRUS + "remove-resource" in held,
    )


def version(entry: Entry) -> str:
    """Both marks together, so that either one moving is a change."""
    return " ".join(filter(None, (entry.text(name) for name in VERSION)))


def is_time(version: str) -> bool:
    return version.endswith(" GMT")


def seconds_old(entry: Entry, date: str) -> float:
    """From the time of the last change to the `date` of the reply. Both are in whole seconds."""
    try:
        modified = parsedate_to_datetime(entry.text(LAST_MODIFIED))
        return (parsedate_to_datetime(date) - modified).total_seconds()
    except (ValueError, TypeError):
        return 0
