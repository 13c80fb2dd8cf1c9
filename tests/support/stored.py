"""Events around today, and what a server holds as another program would read it."""

import uuid
from datetime import UTC, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from tests.support.client import ZONE
from tests.support.objects import event


def day(offset, clock=None, zone=ZONE):
    """The date `offset` days from today, or the moment at `clock` on it."""
    date = datetime.now(ZoneInfo(zone)).date() + timedelta(days=offset)
    return datetime.combine(date, time.fromisoformat(clock), ZoneInfo(zone)) if clock else date


def timed(title, start, minutes, *lines, uid=None):
    start, end = (
        f"{moment.astimezone(UTC):%Y%m%dT%H%M%SZ}" for moment in (start, start + timedelta(minutes=minutes))
    )
    return event(title, *lines, uid=uid, start=start, end=end)


def only(account, calendar, name=None):
    """The sole VEVENT of a calendar, or of its object `name`."""
    objects = account.objects(calendar)
    (data,) = [objects[name]] if name else objects.values()
    (found,) = icalendar.Calendar.from_ical(data).walk("VEVENT")
    return found


def monday(days=0, clock=None, zone=ZONE):
    """`days` after the Monday of the week after next."""
    return day(14 - day(0).weekday() + days, clock, zone)


def series(title, start, rule, *lines, overrides=(), minutes=60):
    """On the clock of `start`. Each override is (its original start, its start, further lines...)."""

    def times(moment):
        return local("DTSTART", moment), local("DTEND", moment + timedelta(minutes=minutes))

    shared = f"UID:{uuid.uuid4()}", "DTSTAMP:20200101T000000Z", f"SUMMARY:{title}"
    events = [(*times(start), f"RRULE:{rule}", *lines)]
    events += [(local("RECURRENCE-ID", slot), *times(moved), *more) for slot, moved, *more in overrides]
    body = [line for each in events for line in ("BEGIN:VEVENT", *shared, *each, "END:VEVENT")]
    head = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Calwarden tests//EN\r\n"
    return (head + _vtimezone(start.tzinfo.key) + "\r\n".join([*body, "END:VCALENDAR", ""])).encode()


def local(name, moment):
    return f"{name};TZID={moment.tzinfo.key}:{moment:%Y%m%dT%H%M%S}"


@cache
def _vtimezone(name):
    return icalendar.Timezone.from_tzid(name, first_date=day(-400), last_date=day(1200)).to_ical().decode()


def occurrences(account, calendar, days=400):
    """The VEVENTs from a month ago on, by start, as another library expands them."""
    calendars = map(icalendar.Calendar.from_ical, account.objects(calendar).values())
    found = [e for each in calendars for e in recurring_ical_events.of(each).between(day(-30), day(days))]
    return sorted((e for e in found if e.get("STATUS") != "CANCELLED"), key=lambda e: e.start)


def starts(account, calendar):
    return [each.start for each in occurrences(account, calendar)]


def titles(account, calendar):
    return [each["SUMMARY"] for each in occurrences(account, calendar)]


def edit_elsewhere(account, calendar, old, new, name=None):
    """Replace some text in an object, as another program would."""
    objects = account.objects(calendar)
    (name,) = [name] if name else objects
    data = objects[name].replace(b"\r\n ", b"")
    assert old.encode() in data
    account.put(calendar, data.replace(old.encode(), new.encode()), name)


def answers(event):
    """By address."""
    guests = event.get("ATTENDEE", [])
    guests = guests if isinstance(guests, list) else [guests]
    return {g.lower().removeprefix("mailto:"): g.params.get("PARTSTAT", "NEEDS-ACTION") for g in guests}
