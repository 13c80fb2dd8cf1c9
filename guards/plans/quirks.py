"""What particular servers make of a write, and the plans that they would spoil."""

from datetime import datetime
from zoneinfo import ZoneInfo

from guards import ical
from guards.model.calendars import CalendarRef
from guards.model.events import Scope
from guards.model.i18n import say
from guards.model.results import Blocked


def is_cyrus(place: CalendarRef) -> bool:
    return "/dav/calendars/user/" in place.url


def is_davical(place: CalendarRef) -> bool:
    return "/caldav.php/" in place.url


def heeds_schedule_agent(place: CalendarRef) -> bool:
    """Xandikos tells a guest whatever their SCHEDULE-AGENT says (RFC 6638, 7.1), and so may any other."""
    return is_cyrus(place) or is_davical(place)


def spared_by_undo(
    earlier: ical.CalendarObject, current: ical.CalendarObject, place: CalendarRef
) -> frozenset[str]:
    """The guests whom the server did not tell of `current`, and whose earlier answers it would store."""
    versions = (*earlier.versions, *current.versions)
    if not place.me.schedules:
        untold = {guest.email for details in versions for guest in details.attendees}
    elif (
        is_davical(place)
        and earlier.series
        and current.series
        and earlier.series.timing != current.series.timing
    ):
        untold = set()  # at a new start or end it resets every answer by itself
    else:
        untold = {address for details in current.versions for address in details.undelivered}
        if heeds_schedule_agent(place):
            untold |= {address for details in versions for address in details.left_to_client}
    return frozenset(untold.difference(place.me.addresses))


def author_at(place: CalendarRef, zone: str, now: datetime) -> ical.Author:
    return ical.Author(
        place.me.addresses,
        place.me.name,
        ZoneInfo(zone),
        now,
        whole_series_needs_override=is_davical(place),
        dropped_overrides_stay=is_cyrus(place),
        reminder_text=say("Reminder"),
    )


def check_answerable(item: ical.CalendarObject, scope: Scope | None, place: CalendarRef) -> None:
    if item.series and scope in ("this", "following") and is_davical(place):
        message = say(
            "This server would give the organizer your answer as one for the whole series. "
            "Answer for all of it, or tell them yourself."
        )
        raise Blocked("unsupported", message)


def check_splittable(remainder: ical.CalendarObject | None, place: CalendarRef) -> None:
    """Radicale would take the new half and refuse the old. It is known only by sending no invitations."""
    if remainder and not place.me.schedules and ical.ends_too_late(remainder):
        message = say(
            "This server may refuse to end a series after so many occurrences, and the later dates would "
            "then be there twice. Change this occurrence or all of them."
        )
        raise Blocked("unsupported", message)
