"""What one event says, as strings that are equal whichever way a server has rewritten it."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, tzinfo

from guards.ical.limits import DAY
from guards.ical.reading.details import address, alarms, trigger
from guards.ical.reading.moments import EventTime
from guards.ical.syntax.lines import Component, Line, parse
from guards.model.events import Details, When
from guards.model.i18n import say, say_count
from guards.model.text import clean

_LONGEST_ATTACHMENT_SHOWN = 2_000  # an address is shown; a file's encoded bytes would tell nobody anything

# Compared by their meaning, here or with the series.
_UNDERSTOOD = {
    *("DTSTART", "DTEND", "DURATION", "RRULE", "EXRULE", "RDATE", "EXDATE", "RECURRENCE-ID"),
    *("SUMMARY", "LOCATION", "DESCRIPTION", "ORGANIZER", "ATTENDEE", "VALARM", "CLASS", "STATUS", "TRANSP"),
}
# Servers and calendar apps change these without anyone having edited the event.
_BOOKKEEPING = {
    *("DTSTAMP", "SEQUENCE", "CREATED", "LAST-MODIFIED", "REQUEST-STATUS", "X-LIC-ERROR"),
    *("X-MOZ-GENERATION", "X-MOZ-LASTACK", "X-EVOLUTION-CALDAV-ETAG"),
    *("X-MICROSOFT-CDO-APPT-SEQUENCE", "X-RADICALE-NAME", "X-SOGO-COMPONENT-CREATED-BY"),
}
MOZILLA_SNOOZE = "X-MOZ-SNOOZE-TIME"  # in a series, the name goes on with the occurrence's time
_USUAL = {"CLASS": "PUBLIC", "STATUS": "CONFIRMED", "TRANSP": "OPAQUE"}
_USUAL_PARAMETERS = {"ROLE": "REQ-PARTICIPANT", "CUTYPE": "INDIVIDUAL"}
_LISTS = ("CATEGORIES", "RESOURCES")


def main_facts(
    event: Component, details: Details, timing: EventTime, when: When, zone: tzinfo
) -> dict[str, str]:
    """Those that every event has, if only by default."""
    start, end = times(when, zone, floating=not timing.zone)
    organizer = details.organizer.email if details.organizer else ""
    # Some servers list the organizer among the guests, and name one where there are no guests.
    guests = sorted({_guest(line) for line in event.lines("ATTENDEE") if address(line) != organizer})
    return {
        "start": start,
        "end": end,
        "title": clean(details.title).strip(),
        "location": clean(details.location).strip(),
        "description": clean(details.description).strip(),
        "attendees": ", ".join(guests),
        "organizer": organizer if guests else "",
        "reminders": ", ".join(sorted(_reminder(alarm, timing) for alarm in alarms(event))),
        **{name: event.word(name) or usual for name, usual in _USUAL.items()},
    }


def times(when: When, zone: tzinfo, *, floating: bool = False) -> tuple[str, str]:
    """As in results, a date that ends an event is its last day."""
    if not isinstance(when.start, datetime) or not isinstance(when.end, datetime):
        return when.start.isoformat(), (when.end - DAY).isoformat()
    start, end = when.start.astimezone(zone), when.end.astimezone(zone)
    if floating:
        start, end = start.replace(tzinfo=None), end.replace(tzinfo=None)
    return start.isoformat(), end.isoformat()


def other_facts(event: Component) -> dict[str, set[str]]:
    """The values of every other property and sub-component. A line that is no property says nothing."""
    facts: dict[str, set[str]] = defaultdict(set)
    for child in event.children:
        if not child.name or child.name in _UNDERSTOOD or _is_bookkeeping(child.name):
            continue
        if isinstance(child, Component):
            lines = (each for each in child.children if isinstance(each, Line) and each.value)
            facts[child.name].add("; ".join(sorted(f"{each.name}:{each.text}" for each in lines)))
        elif child.value.strip():
            facts[child.name].update(_values(child))
    return dict(facts)


def _is_bookkeeping(name: str) -> bool:
    return name in _BOOKKEEPING or name.startswith(MOZILLA_SNOOZE)


def _values(line: Line) -> list[str]:
    text = clean(line.text).strip()
    if line.name in _LISTS:
        return [each.strip() for each in text.split(",") if each.strip()]
    with suppress(ValueError):
        if line.name == "GEO":  # libical keeps six decimals
            return [";".join(f"{float(each):.5f}" for each in re.split("[;,]", text))]
        if line.name == "PRIORITY":
            return [str(int(text))] if int(text) else []
    return [text]


def _guest(line: Line) -> str:
    given = ((line.parameter(name).upper(), usual) for name, usual in _USUAL_PARAMETERS.items())
    unusual = [value for value, usual in given if value and value != usual]
    return address(line) + (f" ({', '.join(unusual)})" if unusual else "")


def _reminder(alarm: Component, timing: EventTime) -> str:
    when, minutes = alarm.text("TRIGGER").strip(), trigger(alarm, timing)
    if isinstance(minutes, int):
        when = say_count("{count} minute before", "{count} minutes before", minutes)
    action = alarm.word("ACTION")
    unusual = [action] if action not in ("", "DISPLAY") else []
    unusual += sorted(map(address, alarm.lines("ATTENDEE")))
    if (repeats := alarm.word("REPEAT")) not in ("", "0"):
        unusual.append(f"REPEAT:{repeats}")
    return f"{when} ({', '.join(unusual)})" if unusual else when


def extras(data: bytes) -> list[tuple[str, str]]:
    """Each property's name and text, once."""
    events = (
        event for calendar in parse(data).components("VCALENDAR") for event in calendar.components("VEVENT")
    )
    found = {(name, text) for event in events for name, texts in other_facts(event).items() for text in texts}
    return sorted((name, _shown(name, text)) for name, text in found if name != "UID")


def _shown(name: str, text: str) -> str:
    if name == "ATTACH" and len(text) > _LONGEST_ATTACHMENT_SHOWN:
        return say("a file of about {size} kB", size=len(text) * 3 // 4000)
    return text
