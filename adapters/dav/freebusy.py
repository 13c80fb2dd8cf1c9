"""Other people's busy times, from the scheduling outbox (RFC 6638, 5)."""

import re
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from adapters.dav.connection import Connection
from adapters.dav.discovery import Principal
from adapters.dav.multistatus import CALDAV, elements
from guards.events import Span
from guards.results import Failed

# Anything else could end the line, and start another, in the request.
_ADDRESS = re.compile(r"[^\s\x00-\x1f\x7f]+")


async def busy_times(
    connection: Connection, principal: Principal, organizer: str, emails: Sequence[str], window: Span
) -> dict[str, list[Span]]:
    """Only those of `emails` whom the server answered for. An empty list means free throughout."""
    asked = {_uri(email).lower(): email for email in emails if _ADDRESS.fullmatch(email)}
    if principal.outbox is None or not asked or not _ADDRESS.fullmatch(organizer):
        return {}
    request = _request(organizer, list(asked.values()), window)
    found = {}
    try:
        reply = await connection.read(
            "POST", principal.outbox, request, {"Content-Type": "text/calendar; charset=utf-8"}
        )
        for answer in elements(reply, CALDAV + "schedule-response", CALDAV + "response"):
            recipient = answer.find(CALDAV + "recipient")
            address = "" if recipient is None else "".join(recipient.itertext()).strip()
            email = asked.get(_uri(address).lower())
            if email and answer.findtext(CALDAV + "request-status", "").strip().startswith("2."):
                spans = _busy(answer.findtext(CALDAV + "calendar-data", ""))
                if spans is not None:
                    found[email] = [span for span in spans if span.overlaps(window)]
    except Failed:
        return {}
    return found


def _uri(address: str) -> str:
    return address if ":" in address or address.startswith("/") else f"mailto:{address}"


def _request(organizer: str, emails: Sequence[str], window: Span) -> bytes:
    lines = [
        "BEGIN:VCALENDAR",
        "VERSION:2.0",
        "PRODID:-//Calwarden//EN",
        "METHOD:REQUEST",
        "BEGIN:VFREEBUSY",
        f"UID:{uuid.uuid4()}",
        f"DTSTAMP:{datetime.now(UTC):%Y%m%dT%H%M%SZ}",
        f"DTSTART:{window.start:%Y%m%dT%H%M%SZ}",
        f"DTEND:{window.end:%Y%m%dT%H%M%SZ}",
        f"ORGANIZER:{_uri(organizer)}",
        *(f"ATTENDEE:{_uri(email)}" for email in emails),
        "END:VFREEBUSY",
        "END:VCALENDAR",
    ]
    return "".join(f"{line}\r\n" for line in lines).encode(errors="replace")


def _busy(text: str) -> list[Span] | None:
    """None unless every period can be read: a dropped one would pass for free time."""
    from icalendar import vPeriod

    lines = re.sub(r"\r?\n[ \t]", "", text).upper()
    if "END:VFREEBUSY" not in lines:
        return None
    spans = []
    for parameters, periods in re.findall(r"^FREEBUSY([^:\n]*):?(.*)$", lines, re.MULTILINE):
        if re.search(r'FBTYPE="?FREE\b', parameters):
            continue
        for period in periods.strip().split(","):
            try:
                start, end = vPeriod.from_ical(period)  # type: ignore[no-untyped-call]
                end = start + end if isinstance(end, timedelta) else end
            except (ValueError, OverflowError):
                return None
            if not all(isinstance(moment, datetime) and moment.tzinfo for moment in (start, end)):
                return None
            spans.append(Span(start.astimezone(UTC), end.astimezone(UTC)))
    return sorted(spans, key=lambda span: span.start)
