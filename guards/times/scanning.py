"""Reads a text from left to right by the grammars. One word that no rule knows fails all of it."""

import re
import unicodedata
from dataclasses import replace

from guards.times import chinese, digits, english
from guards.times.phrase import MAX_LENGTH, Clock, Phrase, Unreadable
from guards.times.zones import zone_at

_RULES = [*digits.RULES, *english.RULES, *chinese.RULES, *digits.LEFTOVERS]
_MARKS = str.maketrans("‐‑‒–—−~〜’，。、[]()", "--------'       ")
_GAP = re.compile(r"(?:[ ,]|\.(?!\d))*")
_UNTIL = re.compile(r"-+|直?到|至|/(?=\d{4}-)|(?:to|until|till|through|thru)(?![a-z])")


def scan(text: str, *, ending: bool = False) -> tuple[Phrase, Phrase | None]:
    """What `text` says and, where it is a range, what it says of the end."""
    if len(text) > MAX_LENGTH:
        raise Unreadable
    sides = _sides(tidy(text))
    if ending and len(sides) == 2 and not sides[0]:  # "until 5pm"
        del sides[0]
    if not all(sides) or len(sides) > (1 if ending else 2):
        raise Unreadable
    first = sum(sides[0], Phrase())
    return (first, None) if len(sides) == 1 else _share(first, sides[1])


def tidy(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().translate(_MARKS).translate(chinese.SIMPLIFIED)
    text = " ".join("".join(c for c in text if unicodedata.category(c) != "Cf").split())
    text = re.sub(r" (?=[一-鿿])|(?<=[一-鿿]) |(?<=\d) (?=:)|(?<=:) ", "", text)
    text = re.sub(r"\bbetween (.{1,60}?) and ", r"\1 to ", text)
    return digits.mark_offset(text)


def _sides(text: str) -> list[list[Phrase]]:
    sides: list[list[Phrase]] = [[]]
    position = _after_gap(text, 0)
    while position < len(text):
        if found := _piece(text, position):
            piece, position = found
            if piece.said:
                sides[-1].append(piece)
        elif until := _UNTIL.match(text, position):
            sides.append([])
            position = until.end()
        else:
            piece, position = zone_at(text, position)
            sides[-1].append(piece)
        position = _after_gap(text, position)
    return sides


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _piece(text: str, position: int) -> tuple[Phrase, int] | None:
    for pattern, meaning in _RULES:
        if found := pattern.match(text, position):
            return meaning if isinstance(meaning, Phrase) else meaning(found), found.end()
    return None


def _share(first: Phrase, pieces: list[Phrase]) -> tuple[Phrase, Phrase]:
    """Give each end of a range what is written only once: "3-4pm tomorrow", "March 4-6, 2031"."""
    last = sum(pieces, Phrase())
    first, last = _as_day(first, beside=last), _as_day(last, beside=first)
    if first.zones is None and first.offset is None:
        first = replace(first, zones=last.zones, offset=last.offset if first.clock else None)
    if first.day and last.day:
        return _share_date(first, last)
    if first.weekday is not None and first.weeks is None and first.which is None and not first.day:
        first = replace(first, weeks=last.weeks if last.weekday and last.weekday > first.weekday else None)
    if not first.dated and last.dated:
        if pieces[0].dated:
            raise Unreadable
        time = Phrase(part=last.part, clock=last.clock, offset=last.offset, zones=last.zones)
        day = replace(last, part=None, clock=None, offset=None, zones=None)
        # "10pm to 2am tomorrow" must not slip a day, so the end keeps the day as well.
        first, last = first + day, last if last.clock else time
    if first.clock and last.clock and (first.dated or {first.clock.style, last.clock.style} != {"bare"}):
        return _as_time(first), _as_time(last)
    return first, last


def _as_day(phrase: Phrase, beside: Phrase) -> Phrase:
    clock = phrase.clock
    if clock and clock == Clock(clock.hour, style="bare") and beside.day and not (beside.clock or phrase.day):
        return replace(phrase, clock=None, day=clock.hour)
    return phrase


def _as_time(phrase: Phrase) -> Phrase:
    if phrase.clock and phrase.clock.style == "bare":
        return replace(phrase, clock=replace(phrase.clock, style="open"))
    return phrase


def _share_date(first: Phrase, last: Phrase) -> tuple[Phrase, Phrase]:
    assert first.day and last.day
    if first.month is None and first.months is None and last.month:
        if first.day > last.day:
            raise Unreadable
        first = replace(first, month=last.month)
    if first.year is None and first.years is None and first.month and last.year:
        crosses_new_year = first.month > (last.month or first.month)
        first = replace(first, year=last.year - crosses_new_year)
    if last.year and not last.month:
        last = replace(last, month=first.month)
    return first, last
