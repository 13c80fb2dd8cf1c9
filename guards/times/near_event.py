"""Reads a partly named day in a move, such as "Wednesday", "the 5th" or "5 March".

Such a day may be counted from the event as well as from today.
"""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from guards.model.events import When, instant
from guards.model.results import NeedsClarification, Question
from guards.model.retiming import day_of
from guards.times.context import ParseContext
from guards.times.interpret import read
from guards.times.interpretations import Reading, Readings
from guards.times.phrase import MAX_LENGTH, OF_THE_TIME, PRESENT, InvalidPhrase, Phrase
from guards.times.scanner import scan, tidy
from guards.times.viewpoint import DAY

_PARTIAL = {"weekday", "day", "month", "swappable", "notation"}
_WEEKLY = r"(?<=[a-z]{3}day)s\b|\bevery (?=mon|tue|wed|thu|fri|sat|sun)|每个?(?=周|星期|礼拜)"
_MOVE_TO = r"^(?:(?:move|reschedule|change|shift|switch|push)(?: it)?(?: back| forward)? )?to "
_DIRECTION = r"(?P<later>postpone|delay|推[迟后]|延|顺延)|bring|提[前早]"
_FROM_NOW_ON = (
    r",? ?\b(?:from now on|going forward|in (?:the )?future)\b,?"
    r"|^(?:从今[以往]后|以后|今后|往后(?=[都每]))都?"
)
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# Read from this long before, a partly named day is the next such day in every zone, and is never today.
_RUN_UP = timedelta(days=3)


def _phrases(text: str, *, ending: bool = False) -> list[Phrase]:
    """Return the phrase in `text`, or both phrases of a range. Empty where it cannot be read."""
    try:
        first, until = scan(text, ending=ending)
    except (InvalidPhrase, OverflowError, ValueError):
        return []
    return [first, until.phrase] if until else [first]


def is_partly_named(text: str, *, ending: bool = False) -> bool:
    """Return whether `text` names a weekday or a day of the month, but not which week or year."""
    phrases = _phrases(text, ending=ending)
    return bool(phrases and phrases[0].said & {"weekday", "day"}) and all(
        phrase.said <= _PARTIAL | OF_THE_TIME - {"bound"} for phrase in phrases
    )


def is_time_of_day(text: str) -> bool:
    """Return whether `text` gives times or a part of the day, and no day."""
    return any(not phrase.dated for phrase in _phrases(text)[:1])


def is_anchored(text: str, *, ending: bool = False) -> bool:
    """Return whether `text` counts its day from the event's or the start's, as "the next day" does."""
    return any(phrase.root.anchored for phrase in _phrases(text, ending=ending)[:1])


def names_two_zones(text: str) -> bool:
    """Return whether `text` is a range that starts in one named zone and ends in another."""
    return len({phrase.zones for phrase in _phrases(text)} - {None}) > 1


def names_direction(text: str) -> bool:
    """Return whether `text` says on which side of the event it lies, as 提前到9点 does."""
    return bool(re.match(_DIRECTION, tidy(text[:MAX_LENGTH])))


def names_time(text: str) -> bool:
    return any(phrase.clock or phrase.part for phrase in _phrases(text))


def names_weekday(text: str) -> bool:
    return any(phrase.weekday is not None for phrase in _phrases(text)[:1])


def in_singular(text: str) -> str | None:
    """Return "Thursday 3pm" for "Thursdays 3pm" or 每周四下午3点, which move a series within its weeks."""
    singular, count = re.subn(_WEEKLY, "", tidy(text[: MAX_LENGTH + 1]))
    return singular if count == 1 and is_partly_named(singular) else None


def destination(text: str) -> str:
    """Return where a move goes, without its verb. "Thursday from now on" is "every Thursday"."""
    if len(text) > MAX_LENGTH:
        return text
    rest, ongoing = re.subn(_FROM_NOW_ON, "", text, flags=re.IGNORECASE)
    rest = re.sub(_MOVE_TO, "", rest.strip(), flags=re.IGNORECASE)
    if not ongoing:
        return rest
    weekly = re.sub(
        r"(?=周|星期|礼拜)|\b(?=mon|tue|wed|thu|fri|sat|sun)",
        lambda _: "every " if rest.isascii() else "每",
        tidy(rest),
        count=1,
    )
    if in_singular(weekly) and not in_singular(rest):
        return weekly
    one_date = any(phrase.dated for phrase in _phrases(rest)) and not (in_singular(rest) or is_anchored(rest))
    return text if one_date or not rest else rest


def read_near(text: str, current: When, context: ParseContext) -> Readings:
    """Return the readings of a new start, with those counted from the event first.

    "Postpone to Thursday" and 提前到9点 keep those on their side of the event. Raises NeedsClarification.
    """
    start = _near_and_from_today(text, current, context)
    if not (way := re.match(_DIRECTION, tidy(text))):
        return start
    old = current.span(context.zone).start
    kept = [each for each in start.each if (each.span.end > old if way["later"] else each.span.start < old)]
    return start.only(kept or start.each)


def _near_and_from_today(text: str, current: When, context: ParseContext) -> Readings:
    weekly = in_singular(text)
    text = weekly or text
    from_today = read("start", text, context)
    if any(phrase.clock == PRESENT for phrase in _phrases(text)) and isinstance(current.start, datetime):
        return _or_at_its_time(from_today, current.start)
    if not is_partly_named(text):
        return from_today
    upcoming = current.span(context.zone).end > context.now

    def possible(readings: Readings) -> list[Reading]:
        """Leave out the readings that would move an upcoming event into the past."""
        return [each for each in readings.each if not upcoming or each.span.end > context.now]

    days = _days_near(_phrases(text)[0], day_of(current.start, context.zone))
    near = [on_day for day in days if (on_day := _read_on(day, text, context)) and possible(on_day)]
    if not near:
        return from_today
    if weekly:
        return near[0]
    # In "Wednesday the 5th", the weekday tells which month is meant.
    rivals = [*near, from_today]
    rivals = [each for each in rivals if "contradiction" not in each.doubts] or rivals
    each = tuple(dict.fromkeys(reading for readings in rivals for reading in possible(readings)))
    doubts = frozenset(doubt for readings in rivals for doubt in readings.doubts)
    return replace(from_today, each=each, doubts=doubts | {"day"}) if each else from_today


def _or_at_its_time(start: Readings, old: datetime) -> Readings:
    """Add the event's own time of day, which "this time tomorrow" may mean as well as the present one."""
    zone = start.zone
    walls = (
        datetime.combine(day_of(each.when.start, zone), old.astimezone(zone).timetz()) for each in start.each
    )
    return start.only(Reading.at(wall.astimezone(UTC), zone) for wall in walls).plus(start, "hour")


def ask_in_series(start: Readings, current: When) -> Question:
    """Return the question about a series' `start`, keeping a named weekday in the options on the event's day.

    Without the weekday, the answer would read as just a new hour on a moved occurrence's day, and would leave
    the series on its old weekday.
    """
    question, day = start.question(), day_of(current.start, start.zone)
    if not names_weekday(start.text):
        return question
    options = [
        replace(each, value=f"{_WEEKDAYS[day.weekday()]} {each.value}")
        if str(each.value).startswith(f"{day}T")
        else each
        for each in question.options
    ]
    return replace(question, options=options)


def _days_near(phrase: Phrase, event: date) -> list[date]:
    """Return the named day in the event's week or month or, if the month is named, in the nearest year."""
    if phrase.day is None:
        return [event + DAY * (phrase.weekday - event.weekday())] if phrase.weekday is not None else []
    if phrase.month is None:
        return _existing([event.year], event.month, phrase.day)
    orders = [(phrase.month, phrase.day), (phrase.day, phrase.month)][: 2 if phrase.swappable else 1]
    candidates = (_existing([event.year + step for step in (0, 1, -1)], *order) for order in orders)
    return [min(days, key=lambda day: abs(day - event)) for days in candidates if days]


def _existing(years: list[int], month: int, day: int) -> list[date]:
    found = []
    for year in years:
        with suppress(ValueError):
            found.append(date(year, month, day))
    return found


def _read_on(day: date, text: str, context: ParseContext) -> Readings | None:
    """Read `text` as meaning `day`. None if that fails, as at the limits of the supported years."""
    with suppress(NeedsClarification, OverflowError):
        readings = read("start", text, replace(context, now=instant(day - _RUN_UP, context.zone)))
        return readings.only(
            r for r in readings.each if abs(day_of(r.when.start, context.zone) - day) <= _RUN_UP
        )
    return None
