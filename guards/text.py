"""Other people's text, as it may be stored, shown and compared."""

import re
import unicodedata

# Controls but for tab and line feed, and what UTF-8 or the XML of a CalDAV report cannot carry.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_LINE_BREAKS = re.compile(r"\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
# What could move a terminal's cursor, reorder a line, or carry words that the reader cannot see.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    r"\U000e0000-\U000e007f]"
)
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'"}
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_PLAIN = str.maketrans(_LETTERS)


def clean(text: str) -> str:
    """`text` as it may be stored: one kind of line break, and no control characters."""
    return _CONTROLS.sub("", _LINE_BREAKS.sub("\n", text))


def one_line(text: str) -> str:
    """`text`, whole, as it may be shown inside a line."""
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def brief(text: str, length: int = 80) -> str:
    """The beginning of `text`, for a label or a sentence."""
    text = " ".join(text.split())
    return one_line(text if len(text) <= length else text[: length - 1] + "…")


def fold(text: str) -> str:
    """For searching. Only Latin, Greek and Cyrillic accents go: the marks of kana are part of the letter."""
    if not text.isascii():
        apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", apart)).translate(_PLAIN)
    return " ".join(text.lower().split())
