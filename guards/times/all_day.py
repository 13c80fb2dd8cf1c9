"""The first and last day of an all-day event."""

from datetime import date, timedelta

from guards.model.events import When, instant
from guards.model.i18n import say
from guards.model.results import Option
from guards.times.days import DAY, Days
from guards.times.event_time_state import MINUTE, EventTimeState, ResolvedTime
from guards.times.interpretations import Reading, Readings, backwards, offer
from guards.times.phrase import YEARS


def settle_all_day(draft: EventTimeState) -> ResolvedTime:
    draft.sources.setdefault("all_day", "context" if draft.current else "request")
    first = _first_day(draft)
    length = _stated_length(draft)
    if not draft.given & {"end", "duration_minutes"} and length is None:
        length = _usual_length(draft)
    if first is None:
        draft.ask_about_end_alone()
        return draft.finish(length=length)
    if length and (first + length - DAY).year not in YEARS:
        draft.ask_shorter()
        return draft.finish()
    if draft.end:
        length = _length_until(draft, draft.end, first, length)
    return draft.finish(When(first, first + length) if length else None)


def _first_day(draft: EventTimeState) -> date | None:
    if draft.current and draft.keeps_start:
        draft.sources["start"] = "context"
        return draft.setting.anchor.astimezone(draft.setting.zone).date()
    start = draft.start.sole if draft.start else None
    if start is None:
        return None
    if start.kind != "period":
        return start.when.start
    whole = [] if draft.given & {"end", "duration_minutes"} else [start]
    options = offer([*whole, *_days_in(draft, start)], draft.setting.zone)
    draft.ask("start", "ambiguous", say("On which day or days should it be?"), options)
    return None


def _stated_length(draft: EventTimeState) -> timedelta | None:
    start, duration = draft.start.sole if draft.start else None, draft.duration
    if start and start.kind == "days":
        draft.sources["end"] = "request"
        if duration and duration != start.when.length:
            question = say("The days given do not have that length. How long should it last?")
            draft.ask("duration_minutes", "invalid", question, [_days_long(start.when.length.days)])
        return start.when.length
    if duration and duration % DAY:
        question = say("An all-day event lasts whole days. How long should it last?")
        draft.ask("duration_minutes", "invalid", question, [_days_long(duration.days + 1)])
        return None
    return duration


def _usual_length(draft: EventTimeState) -> timedelta | None:
    current, zone = draft.current, draft.setting.zone
    if current is None:
        return None if draft.awaits_event else DAY
    draft.sources["duration_minutes"] = "context"
    if current.all_day or current.length <= DAY:
        return max(current.length, DAY)
    span = current.span(zone)
    return (span.end - MINUTE).astimezone(zone).date() - span.start.astimezone(zone).date() + DAY


def _length_until(
    draft: EventTimeState, end: Readings, first: date, stated: timedelta | None
) -> timedelta | None:
    zone = draft.setting.zone
    if end.has_time:
        question = say("An all-day event has no time of day. Which is its last day?")
        lasts = [first + stated - DAY] if stated else _last_days(end.each[0], first)
        draft.ask("end", "invalid", question, offer([_day(draft, last) for last in lasts], zone))
        return None
    fitting = end.only(
        r for r in end.each if (r.when.end == first + stated if stated else r.when.end > first)
    )
    if not fitting.each and stated:
        question = say("The last day and the length disagree. Which is its last day?")
        draft.ask("end", "invalid", question, offer([_day(draft, first + stated - DAY)], zone))
    elif not fitting.each:
        draft.questions.append(backwards(offer([_day(draft, first)], zone)))
    elif not fitting.sole:
        draft.questions.append(fitting.question())
    elif fitting.sole.kind == "period":
        days = [day for day in _days_in(draft, fitting.sole) if day.when.end > first]
        draft.ask("end", "ambiguous", say("Which is its last day?"), offer(days, zone))
    else:
        return When(first, fitting.sole.when.end).length
    return None


def _last_days(end: Reading, first: date) -> list[date]:
    """Programs write the end of a day as the midnight that follows it."""
    day = end.span.start.astimezone(end.zone).date()
    days = [day - DAY, day] if end.span.start == instant(day, end.zone) else [day]
    return [max(day, first) for day in days]


def _days_in(draft: EventTimeState, period: Reading) -> list[Reading]:
    count = period.when.length.days
    return [_day(draft, day) for day in Days(period.when.start, count).each()] if count <= 7 else []


def _day(draft: EventTimeState, day: date) -> Reading:
    return Reading("day", When(day, day + DAY), draft.setting.zone)


def _days_long(days: int) -> Option:
    return Option(say("One day") if days == 1 else say("{days} days", days=days), days * (DAY // MINUTE))
