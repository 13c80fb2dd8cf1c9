"""Scans a text from left to right with the grammars. One word that no rule knows makes all of it invalid."""

import re
import unicodedata

from guards.times import chinese, digits, english
from guards.times.phrase import MAX_LENGTH, InvalidPhrase, Phrase, Until
from guards.times.range_ellipsis import Side, joined, share
from guards.times.zones import zone_at

_RULES = [*digits.RULES, *english.RULES, *chinese.RULES, *digits.LEFTOVERS]
_MARKS = str.maketrans('‐‑‒–—−~〜’、。[]()【】「」“”"!', "--------'," + " " * 13)
_SEPARATORS = re.compile(r"(?:[ ,;|·•]|[.:](?!\d)|(?<!\d):|(?<= )/ (?!\d{4}-))*")
_UNTIL = re.compile(r"-+|直?到|至|/(?=\d{4}-)|(?:to|until|till|through|thru)(?![a-z])")


def scan(text: str, *, ending: bool = False) -> tuple[Phrase, Until | None]:
    """Return the phrase in `text` and, for a range, its end. Raises InvalidPhrase.

    With `ending`, the text may begin with "until", and may not be a range.
    """
    if len(text) > MAX_LENGTH:
        raise InvalidPhrase
    sides = joined(_sides(tidy(text)))
    if ending and len(sides) == 2 and not sides[0].pieces:  # "until 5pm"
        del sides[0]
    if not all(side.pieces for side in sides) or len(sides) > (1 if ending else 2):
        raise InvalidPhrase
    return (sides[0].phrase, None) if len(sides) == 1 else share(*sides)


def tidy(text: str) -> str:
    """Normalize case, width, punctuation, spacing and traditional characters for the grammars."""
    # NFKC would turn ①3点 into 13点.
    text = "".join("?" if unicodedata.category(c) == "No" else c for c in text)
    text = unicodedata.normalize("NFKC", text).casefold().translate(_MARKS).translate(chinese.SIMPLIFIED)
    text = " ".join("".join(c for c in text if unicodedata.category(c) != "Cf").split())
    text = re.sub(r"(?<=\d): (?=\d\d?:\d\d(?!:))", ", ", text)  # "March 4: 10:15"
    text = re.sub(r" (?=[一-鿿])|(?<=[一-鿿]) |(?<=\d) (?=:)|(?<=:) ", "", text)
    text = re.sub(r"\bbetween (.{1,60}?) and ", r"from \1 to ", text)
    return digits.mark_offset(text.rstrip(" .,"))


def _sides(text: str) -> list[Side]:
    sides = [Side()]
    position = _after_separators(text, 0)
    while position < len(text):
        if found := _piece(text, position):
            piece, end = found
            if piece.said:
                sides[-1].pieces.append(piece)
                sides[-1].chinese |= not text[position:end].isascii()
            position = end
        elif until := _UNTIL.match(text, position):
            sides.append(Side(after_dash=until[0].startswith("-")))
            position = until.end()
        else:
            piece, position = zone_at(text, position)
            sides[-1].pieces.append(piece)
        position = _after_separators(text, position)
    return sides


def _after_separators(text: str, position: int) -> int:
    separators = _SEPARATORS.match(text, position)
    return separators.end() if separators else position


def _piece(text: str, position: int) -> tuple[Phrase, int] | None:
    for pattern, meaning in _RULES:
        if found := pattern.match(text, position):
            return meaning if isinstance(meaning, Phrase) else meaning(found), found.end()
    return None
