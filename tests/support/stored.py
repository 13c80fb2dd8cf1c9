"""Events around today, and what a server holds as another program would read it."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import icalendar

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
