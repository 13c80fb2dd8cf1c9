"""Times that are said by way of the event itself: "an hour later", "same time tomorrow", "for an hour"."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from guards.events import When
from guards.results import Unclear
from guards.times.clocks import find_instants
from guards.times.days import DAY, WEEK
from guards.times.phrase import MAX_LENGTH, Doubt, Phrase, Unreadable
from guards.times.readings import Reading, Readings, unreadable
from guards.times.resolving import Setting, read
from guards.times.scanning import scan, tidy

_BY = r"(?:by )?(?P<amount>.+?)"
_HOW_FAR = r"了?(?P<amount>.+)"
# Each with the directions that it may mean. People disagree on which way "forward" and "back" are.
_SHIFTS = {
    rf"{_BY} later": (1,),
    rf"(?:later|delay(?:ed)?|postponed?|push(?:ed)?(?: it)? back) {_BY}": (1,),
    rf"(?:[往向]后[推挪移延]?迟?|推迟|推后|延后|延迟|延期|顺延|后[推移延]|晚){_HOW_FAR}": (1,),
    rf"{_BY} (?:earlier|sooner)": (-1,),
    rf"(?:earlier|(?:bring|brought)(?: it)? forward) {_BY}": (-1,),
    rf"(?:[往向]前[推挪移提]?|提前|提早|前移|早){_HOW_FAR}": (-1,),
    rf"{_BY} (?:back|forward)": (1, -1),
    rf"(?:back|forward) {_BY}": (1, -1),
}
_STRETCHES = {
    rf"{_BY} longer": (1,),
    rf"extend(?:ed)? {_BY}": (1,),
    rf"[延加]长{_HOW_FAR}": (1,),
    rf"{_BY} shorter": (-1,),
    rf"shorten(?:ed)? {_BY}": (-1,),
    rf"缩短{_HOW_FAR}": (-1,),
}
_SAME_TIME = r"(?:at )?(?:the )?same time|的?(?:同一个?|同样的?|相同的?|原来的|原)时间|时间不变"
_ALL_DAY = r"(?:all|(?:the )?whole)[ -]day|全天|(?:(?<![周期拜])一)?整天"
_FOR = r"(?:^| )for |持续|时长|为期|开(?!始)"
_ENGLISH_UNIT = r"(?<![a-z])(?:(?:minute|min|hour|hr|h|day|week)s?|half)$"


def _amount(text: str) -> Phrase | None:
    """So many minutes or days. The grammars know them as "in 2 hours" and 两小时后."""
    if text.startswith("in "):  # from now
        return None
    try:
        english = re.search(_ENGLISH_UNIT, text)
        phrase, last = scan(f"in {text}" if english else re.sub("日$", "天", text) + "后")
    except (Unreadable, OverflowError, ValueError):
        return None
    return phrase if last is None and phrase.said in ({"from_now"}, {"days"}) else None


def _length(amount: Phrase) -> timedelta:
    return amount.from_now or DAY * (amount.days or 0)


def _directed(text: str, forms: Mapping[str, tuple[int, ...]]) -> tuple[Phrase, tuple[int, ...]] | None:
    for form, signs in forms.items() if len(text) <= MAX_LENGTH else ():
        if (found := re.fullmatch(form, tidy(text))) and (amount := _amount(found["amount"])):
            return amount, signs
    return None


def _without(pattern: str, text: str) -> str | None:
    rest, count = re.subn(pattern, " ", tidy(text))
    return rest.strip(" ,") if count == 1 else None


def without_all_day(text: str) -> str | None:
    """The days of "all day tomorrow" and 明天全天."""
    return _without(_ALL_DAY, text) or None


def split_length(text: str) -> tuple[str, timedelta | None]:
    """The start and the length of "3pm for an hour"."""
    *start, last = re.split(_FOR, tidy(text))
    amount = _amount(last) if len(start) == 1 else None
    return (start[0], _length(amount)) if amount else (text, None)


def stretched(text: str, current: When | None) -> timedelta | None:
    """The length after "30 minutes longer" or 缩短半小时."""
    if not (current and (stretch := _directed(text, _STRETCHES))):
        return None
    amount, (sign,) = stretch
    return current.length + sign * _length(amount)


def length_in(end: str, current: When | None) -> timedelta | None:
    """An end that is really a length. Days need their "for", since 3日 is a date, as 15h is a time."""
    start, length = split_length(end)
    if not start:
        return length
    alone = None if re.search(r"\dh$", tidy(end)) else _amount(tidy(end))
    return alone.from_now if alone else stretched(end, current)


def needs_event(text: str) -> bool:
    return bool(_directed(text, _SHIFTS | _STRETCHES) or _without(_SAME_TIME, text))


def read_move(text: str, current: When, setting: Setting) -> Readings | None:
    """None where `text` does not speak of the event's present time. Raises Unclear."""
    zone, doubts = setting.zone, set[Doubt]()
    old = current.start.astimezone(zone).date() if isinstance(current.start, datetime) else current.start
    if shift := _directed(text, _SHIFTS):
        amount, signs = shift
        steps = [sign * _length(amount) for sign in signs]
        if amount.days is not None:
            found = _on_days((old + step for step in steps), current, zone, doubts)
        elif isinstance(current.start, datetime):
            found = [Reading.at(current.start + step, zone) for step in steps]
        else:
            return None
        doubts |= {"hour"} if len(signs) > 1 else set()
    elif rest := _without(_SAME_TIME, text):
        days = read("start", rest, setting)
        if not all(each.zone == zone and _is_day_or_week(each) for each in days.each):
            raise Unclear(unreadable("start", text, "words"))
        doubts |= days.doubts
        found = _on_days((day_within(each.when, old) for each in days.each), current, zone, doubts)
    else:
        return None
    if not all(reading.in_known_years(zone) for reading in found):
        raise Unclear(unreadable("start", text, "year"))
    return Readings("start", text, zone, tuple(found), frozenset(doubts), dated=True)


def or_destination(start: Readings, current: When) -> Readings:
    """For an event that is at 10am, "from 10am to 2pm" may be a move as well as a range."""
    sole = start.sole
    if not (sole and sole.when.start == current.start and start.text.lower().startswith("from ")):
        return start
    end = sole.when.end
    if sole.kind == "times":
        return start.plus(start.only([Reading.at(sole.span.end, sole.zone)]), "range")
    if sole.kind == "days":
        return start.plus(start.only([Reading("day", When(end - DAY, end), sole.zone)]), "range")
    return start


def _is_day_or_week(reading: Reading) -> bool:
    return reading.kind == "day" or (reading.kind == "period" and reading.when.length == WEEK)


def day_within(days: When, old: date) -> date:
    """The first of `days` or, where they are a week, the one with the weekday of `old`."""
    return days.start + DAY * ((old.weekday() - days.start.weekday()) % 7 if days.length == WEEK else 0)


def _on_days(days: Iterable[date], current: When, zone: ZoneInfo, doubts: set[Doubt]) -> list[Reading]:
    """By the wall clock, so that a day later is the same time even where the clocks change."""
    if not isinstance(current.start, datetime):
        return [Reading("day", When(day, day + DAY), zone) for day in days]
    found = []
    for day in days:
        moments, raised = find_instants(datetime.combine(day, current.start.astimezone(zone).time()), zone)
        found += [Reading.at(moment, zone) for moment in moments]
        doubts |= raised
    return found
