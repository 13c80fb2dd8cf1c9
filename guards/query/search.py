"""Finds events by words as people mean them: in either number, and in Chinese in any order."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import TypeVar

from guards.model.events import Details
from guards.model.text import fold
from guards.query.agenda import Event, others
from guards.query.index_terms import HYPHEN, heading, searchable
from guards.query.stemming import english_stem

K = TypeVar("K")

_FILLERS = {"the", "a", "an", "my", "our", "with", "meeting", "appointment", "event"}
_FILLERS |= {"meetings", "appointments", "events", "我", "会", "会议", "开会", "日程", "會", "會議"}
_ALL = r"all(?: of)?\s+(?!(?:hands|staff|day)\b)|(?:所有(?![者权人])|全部(?!门))的?"
_ARTICLE = re.compile(rf"^(?:{_ALL}|(?:every|the|an?|my|our)\s+|我的)+(?=\S)", re.IGNORECASE)
_ANY_EVENT = {"all", "everything", "event", "events", "所有", "全部", "日程"}
_ANY_MEETING = {"meeting", "meetings", "会", "会议", "开会", "會", "會議"}
_KIND_OF_EVENT = re.compile("(?<=..)(?:会议|會議|[会會])$")
_HAN = "\u3400-\u9fff"
_RUNS = re.compile(f"[{_HAN}]+|[^{_HAN}]+")
_IS_HAN = re.compile(f"[{_HAN}]")
_ENGLISH = re.compile("[a-z]+")


def words_of(query: str) -> list[str]:
    """Return a query's words, folded."""
    return HYPHEN.sub(" ", fold(query)).split()


def without_article(text: str) -> str:
    """Return `text` without "the", "all my" or 所有 before it."""
    return _ARTICLE.sub("", text)


def means_any_event(text: str) -> bool:
    """Whether `text` is a bare "everything" or 所有日程, which narrows nothing down."""
    return fold(without_article(text)) in _ANY_EVENT


def is_bare(text: str) -> bool:
    """Whether `text` names only a kind of event, and so no word that has to be in it."""
    return means_any_event(text) or fold(without_article(text)) in _ANY_MEETING


def key_words(query: str | None) -> list[str]:
    """Return a query's words without the fillers of speech, as in "my dentist appointment" or 评审会."""
    parts = (part for word in words_of(query or "") for part in word.split("的"))
    return [_KIND_OF_EVENT.sub("", part) for part in parts if part and part not in _FILLERS]


def index_words(query: str | None) -> list[str]:
    """Return pieces of text that are in all that `with_words` finds, to narrow down the mirror's rows."""
    pieces: list[str] = []
    for run in _runs(key_words(query)) if query and not is_bare(query) else ():
        forms = [run, *_other_number(run), _stem(run).removesuffix("i").removesuffix("e")]
        pieces += run if _IS_HAN.match(run) else [_common_start(forms)]
    return list(dict.fromkeys(filter(None, pieces)))


def with_words(
    events: Sequence[Event], query: str, text_of: Callable[[Details], str] = searchable
) -> list[Event]:
    """Return the events that have every word; failing that, every key word; and last, every key word's stem.

    Stems come last because they join what people keep apart, such as "training" and "train".
    """
    found = found_in(_texts(events, text_of), query)
    return [event for event in events if id(event.occurrence.details) in found]


def queried(events: Sequence[Event], query: str | None) -> Sequence[Event]:
    """Return the events that a list's `query` finds. A bare "meetings" also finds those with guests."""
    if not query or means_any_event(query):
        return events
    return meetings(events, query) if is_bare(query) else with_words(events, query)


def named(events: Sequence[Event], query: str, *, whole: bool = False) -> list[Event]:
    """Return the events whose title or place `query` names, by the rules of `named_in`."""
    found = named_in(_texts(events, heading), query, whole=whole)
    return [event for event in events if id(event.occurrence.details) in found]


def meetings(events: Sequence[Event], word: str) -> list[Event]:
    """Return what a bare "meetings" or 会 means: the events that have guests or are called so."""
    called = {event.id for event in with_words(events, without_article(word), heading)}
    return [e for e in events if e.id in called or others(e.occurrence.details, e.entry.calendar)]


def _texts(events: Sequence[Event], text_of: Callable[[Details], str]) -> dict[int, str]:
    """Return the text of each version, by its `id`. The occurrences of a series share theirs."""
    versions = {id(event.occurrence.details): event.occurrence.details for event in events}
    return {key: text_of(details) for key, details in versions.items()}


def found_in(texts: Mapping[K, str], query: str) -> set[K]:
    """Return the keys of the folded `texts` that `query` finds, by the rules of `with_words`."""
    for words, has in ((words_of(query), _has), (key_words(query), _has), (key_words(query), _has_stem)):
        runs = _runs(words)
        if runs and (found := {key for key, text in texts.items() if all(has(text, run) for run in runs)}):
            return found
    return set()


def named_in(headings: Mapping[K, str], query: str, *, whole: bool = False) -> set[K]:
    """Return the keys of the `headings` in which each query word starts a word: "art" is not "party".

    With `whole` it has to be that word or its plural: "run" is not "Runbook", nor "sprint 1" "Sprint 12".
    """
    for wanted in filter(None, (words_of(query), HYPHEN.sub("", fold(query)).split(), key_words(query))):
        starts = [re.compile(_as_word(word, whole=whole)) for word in wanted]
        if found := {key for key, text in headings.items() if all(each.search(text) for each in starts)}:
            return found
    return set()


def _as_word(word: str, *, whole: bool) -> str:
    start = rf"(?<![a-z](?=[a-z])){re.escape(word)}"
    if not whole:
        return start
    end = r"(?!\d)" if word[-1].isdigit() else "(?:e?s)?(?![a-z])" if _ENGLISH.match(word[-1]) else ""
    return rf"(?<!\d(?=\d)){start}{end}"


def singular(word: str) -> str:
    """Return an English plural's singular, and any other word as it is."""
    forms = list(_other_number(word)) if word.endswith("s") else []
    is_cut_more = word.endswith(("ies", "sses", "shes", "ches", "xes"))
    return forms[-1 if is_cut_more else 0] if forms else word


def _runs(words: Sequence[str]) -> list[str]:
    """Cut words where Chinese meets another script, since people may or may not put a space there."""
    return [run for word in words for run in _RUNS.findall(word)]


def _has(text: str, run: str) -> bool:
    if run in text:
        return True
    if _IS_HAN.match(run):
        return _has_in_pieces(text, run)
    return any(re.search(rf"(?<![a-z]){re.escape(form)}(?![a-z])", text) for form in _other_number(run))


def _has_in_pieces(text: str, run: str) -> bool:
    """Whether `run` can be cut into words of two or three characters that are all in `text`."""
    ends = {0}
    for start in range(len(run) - 1):
        if start in ends:
            ends |= {end for end in (start + 2, start + 3) if run[start:end] in text}
    return len(run) in ends


def _other_number(word: str) -> Iterator[str]:
    """Yield an English plural's singular, or a singular's plural where that is not the word plus letters."""
    if re.fullmatch(r".*\d'?s|.+'s", word):  # 1:1s, Mom's
        yield word[:-1].removesuffix("'")
    elif word.endswith("s"):
        guesses = (word[:-1], word.removesuffix("es"), word.removesuffix("ies") + "y")
        yield from (guess for guess in guesses if guess != word and _stem(guess) == _stem(word))
    elif re.fullmatch("[a-z]+[^aeiou]y", word):
        yield word[:-1] + "ies"


def _has_stem(text: str, run: str) -> bool:
    if _has(text, run):
        return True
    stem = _stem(run)
    return any(_stem(word) == stem for word in set(_ENGLISH.findall(text)) if word[0] == run[0])


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return english_stem(word) if _ENGLISH.fullmatch(word) and len(word) < 40 else word


def _common_start(words: Sequence[str]) -> str:
    columns = takewhile(lambda letters: len(set(letters)) == 1, zip(*words, strict=False))
    return "".join(letters[0] for letters in columns)
