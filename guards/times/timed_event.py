"""The start and end of an event that has clock times."""

from datetime import datetime, timedelta

from guards.model.events import When
from guards.model.i18n import say, say_count
from guards.model.results import Option
from guards.times.clocks import find_instants
from guards.times.days import DAY
from guards.times.event_time_state import MINUTE, EventTimeState, ResolvedTime, how_long, lengths
from guards.times.formatting import describe, name_days, name_part
from guards.times.interpret import read_next_day
from guards.times.interpretations import Reading, Readings, backwards, offer
from guards.times.relative import day_within

_HOUR = timedelta(hours=1)


def settle_timed(draft: EventTimeState, default_minutes: int | None) -> ResolvedTime:
    begin = _begin(draft)
    length = _stated_length(draft)
    if not draft.given & {"end", "duration_minutes"} and not _starts_with_range(draft):
        length = _usual_length(draft, default_minutes)
    if begin is None:
        draft.ask_about_end_alone()
        return draft.finish(length=length)
    if length is not None and not _ends_in_known_years(draft, begin, length):
        return draft.finish()
    if draft.end:
        finish = _agreed(draft, draft.end, begin, length) if length else _finish(draft, draft.end, begin)
        return draft.finish(When(begin, finish) if finish else None)
    return draft.finish(None if length is None else When(begin, begin + length))


def _begin(draft: EventTimeState) -> datetime | None:
    current, zone = draft.current, draft.setting.zone
    if current and draft.keeps_start:
        if isinstance(current.start, datetime):
            draft.sources["start"] = "context"
            return current.start
        _ask_time(draft, Reading("day", When(current.start, current.start + DAY), zone))
    start = draft.start.sole if draft.start else None
    if not (draft.start and start) or (draft.awaits_event and not draft.start.dated):
        return None
    if start.kind in ("instant", "times"):
        return start.span.start
    if not draft.awaits_event:
        _ask_time(draft, start)
    return None


def _ask_time(draft: EventTimeState, start: Reading) -> None:
    draft.window, draft.part_of_day = start.span, start.part is not None
    if start.part:
        when = name_part(start.span.start.astimezone(start.zone).date(), start.part)
        draft.ask("start", "ambiguous", say("At what time should it start ({when})?", when=when))
    else:
        question = say("At what time should it start ({when})?", when=name_days(start.when))
        draft.ask("start", "missing", question, _same_time(draft, start.when))


def _same_time(draft: EventTimeState, days: When) -> list[Option]:
    """The event's present clock time on the new day or, within a week, on its present weekday."""
    if not (draft.current and isinstance(draft.current.start, datetime)):
        return []
    zone = draft.setting.zone
    old = draft.current.start.astimezone(zone)
    moments, doubts = find_instants(datetime.combine(day_within(days, old), old.time()), zone)
    note = "" if "skipped" in doubts else say("the same time as now")
    return offer(
        [Reading.at(moment, zone, note) for moment in moments if moment != draft.current.start], zone
    )


def _starts_with_range(draft: EventTimeState) -> bool:
    return draft.start is not None and draft.start.each[0].kind == "times"


def _stated_length(draft: EventTimeState) -> timedelta | None:
    if not (draft.start and _starts_with_range(draft)):
        return draft.duration
    draft.sources["end"] = "request"
    stated = {reading.when.length for reading in draft.start.each}
    if len(stated) > 1:
        return None
    length = stated.pop()
    minutes = max(1, length // MINUTE)
    if draft.duration and draft.duration != minutes * MINUTE:
        question = say_count(
            "The times given are {count} minute apart. How long should it last?",
            "The times given are {count} minutes apart. How long should it last?",
            minutes,
        )
        draft.ask("duration_minutes", "invalid", question, lengths(minutes))
    return length


def _usual_length(draft: EventTimeState, default_minutes: int | None) -> timedelta | None:
    if draft.awaits_event:
        return None
    if draft.current and not draft.current.all_day:
        draft.sources["duration_minutes"] = "context"
        return draft.current.length
    if default_minutes:
        draft.sources["duration_minutes"] = "preference"
        return default_minutes * MINUTE
    draft.questions.append(how_long())
    return None


def _ends_in_known_years(draft: EventTimeState, begin: datetime, length: timedelta) -> bool:
    zone = draft.setting.zone
    if Reading.at(begin + length, zone).in_known_years(zone):
        return True
    draft.ask_shorter()
    return False


def _agreed(draft: EventTimeState, end: Readings, begin: datetime, length: timedelta) -> datetime | None:
    """With a length as well, the end only has to allow it."""
    zone, finish = draft.setting.zone, begin + length
    by_length = Reading.at(finish, zone)
    readings = end.each if end.dated else (*end.each, *read_next_day(end, begin, draft.setting))
    if not any(r.span.start < finish <= r.span.end or r.span.end == finish for r in readings):
        question = say(
            "The end and the length disagree: {minutes} minutes gives {when}."
            " Should it end then? If not, leave the length out.",
            minutes=length // MINUTE,
            when=describe(When(begin, finish), zone),
        )
        draft.ask("end", "invalid", question, offer([by_length], zone))
    elif end.must_ask:
        draft.questions.append(end.only([by_length]).question())
    else:
        return finish
    return None


def _finish(draft: EventTimeState, end: Readings, begin: datetime) -> datetime | None:
    zone = draft.setting.zone
    later = end.only(reading for reading in end.each if reading.span.end > begin)
    if not later.each:
        next_day = [] if end.dated else read_next_day(end, begin, draft.setting)
        draft.questions.append(backwards(offer(next_day or [Reading.at(begin + _HOUR, zone)], zone)))
    elif not later.sole:
        draft.questions.append(later.question())
    elif later.sole.kind in ("part", "period") or (later.sole.kind == "day" and "all_day" in draft.given):
        span = later.sole.span
        hours = [
            max(begin, span.start) + _HOUR * n for n in range(5) if later.sole.part or begin >= span.start
        ]
        options = offer([Reading.at(hour, zone) for hour in hours if begin < hour <= span.end], zone)
        draft.ask("end", "ambiguous", say("At what time should it end?"), options)
    else:
        return later.sole.span.end
    return None
