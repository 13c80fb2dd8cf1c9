"""An object on its way to another server."""

from guards.ical.syntax.lines import parse


def without_method(data: bytes) -> bytes:
    """An imported invitation may keep its METHOD on a lenient server. It may not have one (RFC 4791, 4.1)."""
    root = parse(data)
    for calendar in root.components("VCALENDAR"):
        calendar.remove("METHOD")
    return bytes(root)
