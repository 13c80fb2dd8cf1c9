"""Gives each end of a range what is written only once: "3-4pm tomorrow", "March 4-6, 2031"."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from guards.times.clocks import find_times
from guards.times.composing import compose
from guards.times.phrase import OF_THE_TIME, Clock, InvalidPhrase, Phrase, Piece, Until

_DAWN = 6
_NIGHT_SHIFT = 16  # the earliest hour from which a range is likely to last until morning


@dataclass
class Side:
    """The pieces of a phrase on one side of "to", in their order."""

    pieces: list[Piece] = field(default_factory=list)
    chinese: bool = False
    after_dash: bool = False
    after_and: bool = False

    @property
    def phrase(self) -> Phrase:
        return compose(self.pieces)


def joined(sides: list[Side]) -> list[Side]:
    """Merge the sides whose dash only separates the parts of one moment: "Tuesday - 4 March - 7:15am"."""
    for belong in (_is_day_of, _is_weekday_of):
        kept = sides[:1]
        for side in sides[1:]:
            last = kept[-1]
            if side.after_dash and _make_one(last.phrase, side.phrase, belong):
                kept[-1] = replace(
                    last, pieces=last.pieces + side.pieces, chinese=last.chinese or side.chinese
                )
            else:
                kept.append(side)
        sides = kept
    return sides


def _make_one(first: Phrase, last: Phrase, belong: Callable[[Phrase, Phrase], bool]) -> bool:
    return not first.said & last.said and (belong(first, last) or belong(last, first))


def _is_weekday_of(weekday: Phrase, date: Phrase) -> bool:
    """Return whether `weekday` belongs to `date`. That needs a time: "March 4 - Friday" is a range."""
    return _is_weekday_alone(weekday) and bool(date.day and (weekday.clock or date.clock))


def _is_day_of(day: Phrase, time: Phrase) -> bool:
    """Return whether `day` gives the day, and `time` the time, of one moment."""
    if not day.dated or day.from_now is not None or time.dated:
        return False
    if not time.clock:
        return time.part is not None
    if day.part:  # "tomorrow morning - 3pm" is a range
        try:
            find_times(time.clock, day, ending=False)
        except InvalidPhrase:
            return False
    return not (day.day and _is_number(time.clock))  # "March 4-6"


def share(start: Side, end: Side) -> tuple[Phrase, Until]:
    """Return a range's start and end, each completed with what only the other says.

    English puts what is shared last. Chinese puts it first, so 周三到下周五 shares nothing.
    """
    chinese = start.chinese or end.chinese
    first, last = _as_days_of_month(start.phrase, end.phrase)
    first, last = _in_order_of(_as_day(first, last), last), _in_order_of(_as_day(last, first), first)
    if first.zones is None and first.offset is None:
        first = replace(first, zones=last.zones, offset=last.offset if first.clock else None)
    if last.root.anchored:  # "10pm to 2am the next day"
        return _as_time(first), Until(_as_time(last), near=True)
    if last.dated and _lacks_day(first, last) and not end.pieces[0].dated:
        # "10pm to 2am tomorrow" must not slip a day, so the end keeps the day as well.
        day = last.only(last.said - OF_THE_TIME)
        first, last = first + day, last if last.clock else last.only(OF_THE_TIME)
    elif last.dated and not first.dated:
        if not (first.clock and first.clock.style != "bare" and (last.clock or last.from_now is not None)):
            raise InvalidPhrase
        doubt = first.doubt or ("reference" if last.clock else None)  # the start's day is left unsaid
        return _as_time(replace(first, doubt=doubt)), Until(_as_time(last), near=False)
    elif last.dated:
        first, last = (first, last) if chinese else _share_date(first, last)
        return _as_time(first), Until(_as_time(last), near=False)
    return _share_half(first, last, chinese=chinese)


def _as_days_of_month(first: Phrase, last: Phrase) -> tuple[Phrase, Phrase]:
    """Read two bare numbers as days if a month stands beside them, as in "4 to 22 next month"."""
    month = any((end.month or end.months is not None) and not end.day for end in (first, last))
    if month and first.clock and last.clock and _is_number(first.clock) and _is_number(last.clock):
        return replace(first, clock=None, day=first.clock.hour), replace(
            last, clock=None, day=last.clock.hour
        )
    return first, last


def _is_number(clock: Clock) -> bool:
    return clock == Clock(clock.hour, style="bare")


def _in_order_of(phrase: Phrase, other: Phrase) -> Phrase:
    """Settle which number of a date is the month by the other end's, as in "3/1-3/15"."""
    separator, is_day_first = other.notation or (None, False)
    if not phrase.swappable or phrase.swappable != separator:
        return phrase
    month, day = (phrase.day, phrase.month) if is_day_first else (phrase.month, phrase.day)
    return replace(phrase, month=month, day=day, swappable=None)


def _as_day(phrase: Phrase, beside: Phrase) -> Phrase:
    """Read a bare number as a day of the month if the other end is a date, as in "March 4-6"."""
    clock = phrase.clock
    if clock and _is_number(clock) and beside.day and not (beside.clock or phrase.day):
        return replace(phrase, clock=None, day=clock.hour)
    return phrase


def _as_time(phrase: Phrase) -> Phrase:
    if phrase.clock and phrase.clock.style == "bare":
        return replace(phrase, clock=replace(phrase.clock, style="open"))
    return phrase


def _lacks_day(first: Phrase, last: Phrase) -> bool:
    """Return whether the start needs the end's day. In "Friday 3pm-4pm, March 14" that says which Friday."""
    return not first.dated or (_is_weekday_alone(first) and last.weekday is None)


def _is_weekday_alone(phrase: Phrase) -> bool:
    return phrase.said - OF_THE_TIME == {"weekday"}


def _share_date(first: Phrase, last: Phrase) -> tuple[Phrase, Phrase]:
    """Copy the week, month or year between two dated ends where only one gives it."""
    if _is_weekday_alone(first) and first.weekday is not None and last.weekday is not None:
        if last.day:  # in "Monday to Wednesday 12 March" it need not be the coming Monday
            raise InvalidPhrase
        return replace(first, weeks=last.weeks if last.weekday > first.weekday else None), last
    if first.day and last.day and first.month is None and first.months is None:
        if first.day <= last.day:
            first = replace(first, month=last.month, months=last.months)
        elif last.month:
            raise InvalidPhrase
    if first.month and first.year is None and first.years is None:
        earlier = first.month > (last.month or first.month)  # "Dec 30 - Jan 2, 2032"
        year, years = (None if each is None else each - earlier for each in (last.year, last.years))
        first = replace(first, year=year, years=years)
    if last.day and not last.month and {"year", "years"} & last.said:
        last = replace(last, month=first.month)
    return first, last


def _share_half(first: Phrase, last: Phrase, *, chinese: bool) -> tuple[Phrase, Until]:
    """Settle am and pm for two times on one day, where only one of them says which."""
    if not (first.clock and last.clock):
        return first, Until(last, near=True)
    if first.clock.style == last.clock.style == "bare" and not (
        first.dated or first.part or last.part or first.loose
    ):
        raise InvalidPhrase("vague")  # "3-4" is as much a date
    start, end = (replace(c, style="open") if c.style == "bare" else c for c in (first.clock, last.clock))
    # "8点到22点" and "8点到晚上9点" say nothing of the start's half, but 2点到下午4点 begins by day.
    near = end.hour <= 12 and not (chinese and last.part and not first.part and start.hour >= _DAWN)
    if near and _names_half(last) and not _names_half(first):
        if start.style == "24h" and first.offset is None:  # "10:00-11:00pm"; 09:00 may well mean what it says
            start, near = replace(start, style="open"), start.hour > 9 and end.style != "midnight"
        if (end.hour, end.style) == (12, "am") and _DAWN <= start.hour < 12 and not last.part:
            end, near = replace(end, style="open"), True  # "9-12am" is often typed for a morning
    elif _names_half(first) and not _names_half(last):
        if end.style == "24h" and last.offset is None and (end.hour > 9 or start.style == "24h"):
            end = replace(end, style="open")  # "晚上10:00-11:00"
    elif start.hour >= _NIGHT_SHIFT and end.hour >= _DAWN and not _names_half(last):
        end = replace(end, style="24h")  # "18:00-8:00" is a night, not two hours
    if near and not first.part and _in_one_half(start, end):  # "12-1pm", "1-2am tonight"
        start = replace(start, style=end.style)
        first = replace(first, part=last.part if end.style == "am" else None)
    return replace(first, clock=start), Until(replace(last, clock=end), near)


def _in_one_half(start: Clock, end: Clock) -> bool:
    return (
        end.style in ("am", "pm") and start.style in ("open", end.style) and _on_dial(start) < _on_dial(end)
    )


def _names_half(phrase: Phrase) -> bool:
    return bool(phrase.part or (phrase.clock and phrase.clock.style in ("am", "pm", "midnight")))


def _on_dial(clock: Clock) -> int:
    return (clock.hour if clock.hour > 12 else clock.hour % 12) * 60 + clock.minute
