"""Changes to an event's people."""

import re
from urllib.parse import quote

from guards.ical.reading.details import address, is_one_of, plain_address
from guards.ical.syntax.lines import Component, Line, parameter
from guards.model.events import Person
from guards.model.text import clean

_UNSAFE = re.compile(r'[\s%"<>\\,;?#]')


def calendar_user(name: str, who: Person, *parameters: str) -> Line:
    written = plain_address(clean(who.email))
    if re.match(r"[a-zA-Z][\w+.-]*:|/", written):
        value = re.sub(r"\s", lambda found: quote(found[0]), written)
    else:
        value = "mailto:" + _UNSAFE.sub(lambda found: quote(found[0]), written)
    named = [parameter("CN", who.name.strip())] if clean(who.name).strip() else []
    return Line.of(name, value, (*named, *parameters))


def lines_for(event: Component, addresses: tuple[str, ...]) -> list[Line]:
    return [line for line in event.lines("ATTENDEE") if is_one_of(line, addresses)]


def is_someone_elses(event: Component, addresses: tuple[str, ...]) -> bool:
    organizer = event.line("ORGANIZER")
    return bool(organizer and event.line("ATTENDEE") and not is_one_of(organizer, addresses))


def invite(event: Component, guests: tuple[Person, ...]) -> None:
    present = {address(line) for line in event.lines("ATTENDEE")}
    for guest in guests:
        line = calendar_user("ATTENDEE", guest, "PARTSTAT=NEEDS-ACTION", "RSVP=TRUE")
        if address(line) not in present:
            present.add(address(line))
            event.add(line)


def uninvite(event: Component, addresses: tuple[str, ...]) -> bool:
    """Whether anyone was there to remove."""
    lines = lines_for(event, addresses)
    event.swap(dict.fromkeys(lines))
    return bool(lines)


def status(line: Line) -> str:
    return line.parameter("PARTSTAT").upper() or "NEEDS-ACTION"


def answers(event: Component) -> dict[str, str]:
    return {address(line): status(line) for line in reversed(event.lines("ATTENDEE"))}


def set_answers(event: Component, wanted: dict[str, str]) -> None:
    """`wanted` gives a PARTSTAT by address."""
    lines = ((line, wanted.get(address(line), status(line))) for line in event.lines("ATTENDEE"))
    event.swap({line: line.with_parameters(PARTSTAT=new) for line, new in lines if new != status(line)})


def answered(event: Component, spared: tuple[str, ...]) -> list[Line]:
    """The guests who have answered, other than the organizer and the addresses in `spared`."""
    spared = (*spared, *(address(line) for line in event.lines("ORGANIZER")))
    guests = (line for line in event.lines("ATTENDEE") if status(line) != "NEEDS-ACTION")
    return [line for line in guests if not is_one_of(line, spared)]


def ask_again(event: Component, spared: tuple[str, ...]) -> None:
    """A new time voids every answer but the organizer's (RFC 6638, 3.2.8)."""
    void = answered(event, spared)
    event.swap({line: line.with_parameters(PARTSTAT="NEEDS-ACTION", RSVP="TRUE") for line in void})
