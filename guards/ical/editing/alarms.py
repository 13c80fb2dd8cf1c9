"""Takes an event's alarms along when its start changes."""

from contextlib import suppress
from datetime import UTC, datetime, tzinfo

from guards.ical.comparing.normalize import MOZILLA_SNOOZE
from guards.ical.limits import DAY, InvalidObject, moved
from guards.ical.reading.details import alarms
from guards.ical.reading.moments import Moment, read_moment
from guards.ical.reading.zones import Zones
from guards.ical.syntax.lines import Component, Line

_DISMISSED = ("ACKNOWLEDGED", "X-MOZ-LASTACK")
# These ring at a place, and their TRIGGER is only there because one is required (RFC 9074, 8).
_AT_A_PLACE = ("PROXIMITY", "X-APPLE-PROXIMITY")


def carry_alarms(event: Component, old: Moment, new: Moment, zones: Zones, viewer: tzinfo) -> None:
    """An alarm at a fixed time keeps its distance from the start. One that is a snooze goes."""
    event.remove(*(child.name for child in event.children if child.name.startswith(MOZILLA_SNOOZE)))
    for alarm in alarms(event):
        if any(line.parameter("RELTYPE").upper() == "SNOOZE" for line in alarm.lines("RELATED-TO")):
            event.swap({alarm: None})
        elif (line := alarm.line("TRIGGER")) and not any(map(alarm.line, _AT_A_PLACE)):
            with suppress(InvalidObject):  # it is counted from the event, or broken
                fixed = read_moment(line, zones)
                carried = fixed.showing(_carried(fixed, old, new, viewer), viewer)
                alarm.put(Line.of("TRIGGER", carried.value, line.parameters.values()))


def _carried(fixed: Moment, old: Moment, new: Moment, viewer: tzinfo) -> datetime:
    """With whole days it keeps its clock time: the evening before stays the evening before."""
    ring, was, will_be = (_local(moment, viewer) for moment in (fixed, old, new))
    if old.is_date or new.is_date:
        return moved(ring, DAY * (will_be.date() - was.date()).days)
    return moved(ring.astimezone(UTC), will_be.astimezone(UTC) - was.astimezone(UTC))


def _local(moment: Moment, viewer: tzinfo) -> datetime:
    return moment.utc.astimezone(viewer) if moment.zone else moment.wall.replace(tzinfo=viewer)


def rearm(event: Component, zones: Zones, now: datetime) -> None:
    """Forget that alarms were dismissed: none rings that is due before that time (RFC 9074, 6.1).

    A series remembers what was dismissed until `now`, or the alarms of its past dates would ring again.
    """
    repeats = event.line("RRULE") or event.line("RDATE")
    for holder in (event, *alarms(event)):
        for line in (line for name in _DISMISSED for line in holder.lines(name)):
            with suppress(InvalidObject):
                if not repeats or read_moment(line, zones).utc > now:
                    holder.remove(line.name)
