"""What a new guest receives beyond the fields that every preview shows."""

from guards.ical.comparing.facts import other_facts
from guards.ical.syntax.lines import parse
from guards.language import say

_LONGEST_ATTACHMENT_SHOWN = 2_000  # an address is shown; a file's encoded bytes would tell nobody anything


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
