"""Small calendar objects for tests that do not care what is in them."""

import uuid


def event(title="Standup", *lines, uid=None, start="20310304T090000Z", end="20310304T100000Z"):
    return "\r\n".join(
        [
            "BEGIN:VCALENDAR",
            "VERSION:2.0",
            "PRODID:-//Calwarden tests//EN",
            "BEGIN:VEVENT",
            f"UID:{uid or uuid.uuid4()}",
            "DTSTAMP:20310101T000000Z",
            f"DTSTART:{start}",
            f"DTEND:{end}",
            f"SUMMARY:{title}",
            *lines,
            "END:VEVENT",
            "END:VCALENDAR",
            "",
        ]
    ).encode()


def meeting(organizer, guest, title="Review", **times):
    """`organizer` and `guest` are accounts."""
    return event(
        title,
        f"ORGANIZER:mailto:{organizer.email}",
        f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:{organizer.email}",
        f"ATTENDEE;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:{guest.email}",
        **times,
    )
