"""Applies a requested move to an event that is no longer at the time that the request counted from."""

from datetime import UTC, date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from guards.ical.editing.errors import OutdatedMove
from guards.model.events import When
from guards.model.retiming import Retiming, Shift, days_between, weeks_between


def reapply(retiming: Retiming, asked: When, now: When, zone: tzinfo) -> When:
    """Return the new time of an event that is at `now`, where the request moved `retiming.was` to `asked`.

    Raises OutdatedMove if the move makes no sense from there.
    """
    if now == retiming.was:
        return asked
    if now.all_day != retiming.was.all_day:
        if retiming.start not in ("weekday", "moment") or retiming.stretch:
            raise OutdatedMove
        return asked
    start = _start(retiming, asked, now, zone)
    if retiming.end == "stretch":
        end = start + now.length + retiming.stretch
    elif retiming.end == "length":
        end = start + asked.length
    elif retiming.end == "clock":
        end = _shifted(asked.end, Shift(days_between(asked.start, start, zone)), zone)
    else:
        end = asked.end
    if end <= start and (retiming.end != "stretch" or retiming.stretch):
        raise OutdatedMove
    return When(start, end)


def _start(retiming: Retiming, asked: When, now: When, zone: tzinfo) -> datetime | date:
    if retiming.start == "shift":
        return _shifted(now.start, retiming.shift, zone)
    if retiming.start == "clock":
        clock = ZoneInfo(retiming.clock_zone) if retiming.clock_zone else zone
        return _shifted(asked.start, Shift(days_between(retiming.was.start, now.start, zone)), clock)
    if retiming.start == "day":
        return _shifted(now.start, Shift(days_between(now.start, asked.start, zone)), zone)
    if retiming.start == "week":
        return _shifted(now.start, Shift(7 * weeks_between(now.start, asked.start, zone)), zone)
    return asked.start


def _shifted(moment: datetime | date, shift: Shift, zone: tzinfo) -> datetime | date:
    """Return `moment` after `shift`. Raises OutdatedMove if the clocks skip or repeat that time."""
    if not (shift.days and isinstance(moment, datetime)):
        return moment + shift.roughly
    local = moment.astimezone(zone) + timedelta(days=shift.days)
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        raise OutdatedMove
    return local.astimezone(UTC) + shift.exact
