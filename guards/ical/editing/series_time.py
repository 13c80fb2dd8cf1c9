"""What a new time for one occurrence means for its whole series.

The two differ where that occurrence was moved or stretched on its own.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from guards.ical.editing.datetimes import length_of
from guards.ical.editing.editor import ObjectEditor
from guards.ical.limits import DAY, moved
from guards.ical.reading.moments import Moment, timing_of
from guards.ical.reading.series import Series
from guards.ical.syntax.rules import read_rule
from guards.ical.syntax.values import Length
from guards.model.events import When
from guards.model.retiming import Retiming, Shift, days_between, weeks_between


@dataclass(frozen=True)
class SeriesTime:
    start: Moment  # where the chosen slot goes, on the series' clock
    length: Length
    days: int  # how far that is, as the user sees it
    chosen: When  # the new time of the occurrence itself


def series_time(
    draft: ObjectEditor, slot: datetime, now: When, wanted: When, said: Retiming | None
) -> SeriesTime | None:
    """None where the request makes no sense for the series, as hours do not for whole days."""
    master, series = draft.whole_series()
    zone, wall = draft.author.zone, series.wall(slot)
    usual = series.timing.when(zone, wall)
    said = said or Retiming(now, "moment", "stretch" if wanted.length == now.length else "length")
    if shift := _shift(series, usual, now, wanted, said, zone):
        # On the series' own clock, so that a change of the clocks near this one date moves no other.
        start, days = draft.start_for(master, usual).at(moved(wall, shift.roughly)), int(shift.roughly / DAY)
        if usual.all_day != now.all_day and (shift.exact or said.end != "stretch" or said.stretch):
            return None
    else:
        start, days = draft.start_for(master, wanted), _days(series, usual, now, wanted, said, zone)
        start = start.at(
            start.wall.replace(fold=0) + DAY * (days - days_between(usual.start, wanted.start, zone))
        )
    begin = timing_of(start, Length()).when(zone).start
    length = series.timing.length
    if said.end != "stretch" or start.is_date != usual.all_day:
        length = length_of(master, start, When(begin, begin + wanted.length), zone)
    elif said.stretch:
        if usual.length + said.stretch <= timedelta():
            return None
        length = length_of(master, start, When(begin, begin + usual.length + said.stretch), zone)
    if shift and now.start == usual.start:  # it was never moved, and so goes with the series
        wanted = timing_of(start, length).when(zone) if now == usual else When(begin, begin + wanted.length)
    return SeriesTime(start, length, days, wanted)


def _shift(
    series: Series, usual: When, now: When, wanted: When, said: Retiming, zone: tzinfo
) -> Shift | None:
    """How far the series goes. None where it is given a clock time, or becomes all-day."""
    if said.start == "shift":
        return said.shift
    if said.start == "week":
        return Shift(days_between(now.start, wanted.start, zone))
    if said.start == "day":
        return Shift(_days_to(series, usual, now, wanted, zone))
    repeats_start = said.start == "moment" and wanted.start == now.start and wanted.all_day == usual.all_day
    return Shift() if repeats_start and (wanted != now or now.start == usual.start) else None


def _days(series: Series, usual: When, now: When, wanted: When, said: Retiming, zone: tzinfo) -> int:
    """A new hour leaves the series on its weekday, even where it comes with the occurrence's own date."""
    days = days_between(now.start, wanted.start, zone)
    if said.start == "clock" or (said.start == "moment" and not days and wanted != now):
        return days
    return _days_to(series, usual, now, wanted, zone)


def _days_to(series: Series, usual: When, now: When, wanted: When, zone: tzinfo) -> int:
    """An occurrence that was moved into another week does not draw a weekly series there."""
    days = days_between(usual.start, wanted.start, zone)
    if series.repeats and read_rule(series.repeats[0].rule).frequency == "WEEKLY":
        return min(days, days - 7 * weeks_between(usual.start, now.start, zone), key=abs)
    return days
