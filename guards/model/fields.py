"""What a person calls each of an event's fields."""

from guards.model.i18n import say
from guards.model.text import brief


def field_names() -> dict[str, str]:
    return {
        "event": say("event"),
        "title": say("title"),
        "start": say("start"),
        "end": say("end"),
        "duration_minutes": say("length"),
        "all_day": say("all day"),
        "timezone": say("time zone"),
        "calendar": say("calendar"),
        "attendees": say("guests"),
        "location": say("place"),
        "description": say("description"),
        "reminder_minutes": say("reminders"),
        "repeat": say("repetition"),
        "scope": say("scope"),
        "response": say("answer"),
        "organizer": say("organizer"),
        "reminders": say("reminders"),
        "privacy": say("privacy"),
        "version": say("version"),
        "original": say("original"),
    }


def field_name(field: str) -> str:
    """The name of a field. That of a property which someone has made up is their text, and is quoted."""
    return field_names().get(field) or say("“{text}”", text=brief(field, 40))
