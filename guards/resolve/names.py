"""Matches a typed name against contacts, in Latin letters or Chinese, and ranks how well each fits."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import compress, pairwise

from guards.model.events import Contact
from guards.model.text import fold
from guards.resolve import name_index, pinyin
from guards.resolve.name_forms import (
    Name,
    Words,
    has_han,
    has_surname,
    is_han,
    is_surname,
    name_of,
    title_of,
    words_of,
)
from guards.resolve.name_index import NameIndex, typos

_ADDRESS = re.compile(r"(?:^|[\s<:])([^\s<>:@]+@[^\s<>@]+)>?$")
_TRUST = {"address_book": 0, "meeting": 1, "invitation": 2}


@dataclass(frozen=True)
class Matches:
    """The contacts that a name may mean."""

    close: list[Contact]  # real readings of the name
    loose: list[Contact]  # typos, substrings, homophones: only ever offered


class _Fit(IntEnum):
    """How well a typed name fits a contact, best first."""

    WHOLE = 0  # a name of several parts, all of it
    KNOWN_AS = 1  # a nickname, a form of address, or an address
    PART = 2  # a given name or a surname alone
    ALIKE = 3  # a homophone, or an unlikely form of address
    INSIDE = 4  # a substring
    TYPO = 5


class Book:
    """Contacts, made ready to be asked for any number of names."""

    def __init__(self, contacts: Iterable[Contact]) -> None:
        self.people = list(contacts)

    def match(self, query: str) -> Matches:
        """Return the contacts that `query` may mean. Each list is best first, and has an address once."""
        text = fold(query)
        address = _ADDRESS.search(text)
        return _ranked(
            _by_address(address[1], self.people) if address else _by_name(text, self), self._entries
        )

    @cached_property
    def written(self) -> NameIndex:
        return NameIndex(self.people, name_index.written)

    @cached_property
    def chinese(self) -> list[Contact]:
        """Those whose name is in Chinese."""
        words = (each.partition("\n")[0] for each in self.written.spellings)
        return list(compress(self.people, map(has_han, words)))

    @cached_property
    def in_pinyin(self) -> NameIndex:
        return NameIndex(self.chinese, name_index.in_pinyin)

    @cached_property
    def _entries(self) -> dict[str, Contact]:
        """The most trusted entry of each person."""
        entries: dict[str, Contact] = {}
        for person in sorted(self.people, key=lambda person: _TRUST[person.source]):
            entries.setdefault(_identity(person), person)
        return entries


def match(query: str, contacts: Iterable[Contact]) -> Matches:
    """Look one name up, as `Book.match` does."""
    return Book(contacts).match(query)


def _ranked(fits: dict[Contact, _Fit], entries: dict[str, Contact]) -> Matches:
    best: dict[Contact, _Fit] = {}
    for person, fit in fits.items():
        entry = entries[_identity(person)]
        # Anyone can send an invitation that puts any name beside a trusted address.
        if person.source == "invitation" and entry.source != "invitation":
            fit = max(fit, _Fit.ALIKE)
        best[entry] = min(fit, best.get(entry, fit))
    # Nor may a stranger's name push the user's own people aside.
    exact = any(fit == _Fit.WHOLE and person.source != "invitation" for person, fit in best.items())
    limit = _Fit.KNOWN_AS if exact else _Fit.PART
    ranked = sorted(best, key=lambda person: (best[person], _TRUST[person.source], person.name, person.email))
    return Matches([p for p in ranked if best[p] <= limit], [p for p in ranked if best[p] > limit])


def _identity(person: Contact) -> str:
    return person.email.lower() or fold(person.name)


def _by_address(address: str, people: list[Contact]) -> dict[Contact, _Fit]:
    exact = {person: _Fit.KNOWN_AS for person in people if fold(person.email) == address}
    if exact:
        return exact
    mistyped = [people[n] for n in typos(address, [person.email for person in people])]
    return dict.fromkeys([*mistyped, *(p for p in people if address in p.email)], _Fit.TYPO)


def _by_name(text: str, book: Book) -> dict[Contact, _Fit]:
    words = words_of(text)
    if not words:
        return {}
    may_be_pinyin = any(pinyin.may_be([word]) for word in words)  # "Alex Wang" for Alex 王
    fits, indexes = {}, [book.written, *([book.in_pinyin] if may_be_pinyin else [])]
    people = book.written.holding([text]).union(*(index.near(words) for index in indexes))
    for person in people:
        fit = _Fit.KNOWN_AS if text == person.email.partition("@")[0] else None
        readings = [_fit(words, name) for name in pinyin.as_written(words, name_of(person))]
        if found := [f for f in (fit, *readings) if f is not None]:
            fits[person] = min(found)
    if is_han(words[0]) and _Fit.WHOLE not in fits.values():
        fits = _in_latin_letters(words, book) | fits
    if all(fit > _Fit.PART or person.source == "invitation" for person, fit in fits.items()):
        alike = {person for index in indexes for person in index.mistyped("".join(words))}
        if is_han(words[0]) and book.chinese:
            alike |= book.in_pinyin.called(pinyin.sounds(title_of(words)[1]))
        fits = {p: fit for p in alike | people if (fit := _resemblance(words, name_of(p)))} | fits
    return {p: _Fit.INSIDE for p in people if len(text) > 2 and text in p.email.partition("@")[0]} | fits


def _fit(words: Words, name: Name) -> _Fit | None:
    joined = "".join(words)
    before, stem, after = title_of(words)
    if any(len(form) > 1 and _is_whole(words, joined, form) for form in name.forms):
        # "lina" is Li Na, but no more so than Lina Berg. 晚舟 and 林总 only look like whole names.
        return _Fit.WHOLE if len(words) > 1 or (has_surname(joined) and stem == joined) else _Fit.KNOWN_AS
    if joined in name.nicknames:
        return _Fit.KNOWN_AS
    if stem != joined and (fit := _addressed(before, stem, after, name)):
        return _Fit.PART if joined in name.words and fit > _Fit.PART else fit
    if _is_part(words, joined, name):
        return _Fit.PART
    return _Fit.INSIDE if _is_inside(words, joined, name) else None


def _is_whole(words: Words, joined: str, form: Words) -> bool:
    if len(joined) != sum(map(len, form)):
        return False
    turns = range(1 if len(joined) == 2 else len(form))  # 杨林 is not 林杨
    return sorted(words) == sorted(form) or any(joined == "".join(form[n:] + form[:n]) for n in turns)


def _is_part(words: Words, joined: str, name: Name) -> bool:
    if len(joined) == 1 and joined.isascii():
        return False
    if joined in name.words or any(joined == a + b for form in name.forms for a, b in pairwise(form)):
        return True
    if len(set(words)) < len(words):  # Li Li is not every Li
        return False
    rest = [word for word in words if word not in name.words]
    initials = {word[0] for word in name.words - set(words) if word.isascii()}
    return len(rest) < len(words) and initials.issuperset(rest)


def _is_inside(words: Words, joined: str, name: Name) -> bool:
    if (len(joined) > 2 or not joined.isascii()) and any(joined in "".join(form) for form in name.forms):
        return True
    if any(len(form) > 1 and "".join(form) in joined for form in name.forms):
        return True
    return len(joined) > 1 and all(any(own.startswith(word) for own in name.words) for word in words)


def _addressed(before: str, stem: str, after: str, name: Name) -> _Fit | None:
    """Return how a form of address fits a name: `stem` with a title `before` or `after` it, as in 王总."""
    if stem in name.families:
        return _Fit.KNOWN_AS if not after.isascii() or not before.isascii() or before == "lao" else _Fit.PART
    if stem in name.words and len(stem) > 1 and not (before + after).isascii():  # 晚舟姐, Alex总
        return _Fit.PART
    if len(stem) == 1 and not stem.isascii() and any(word.endswith(stem) for word in name.words):
        # 阿明 and 明哥 are made from the given name. 小林 could be, but hardly ever is.
        familiar = before == "阿" or after in ("哥", "姐") or (before == "小" and not is_surname(stem))
        return _Fit.PART if familiar else _Fit.ALIKE
    return None


def _in_latin_letters(words: Words, book: Book) -> dict[Contact, _Fit]:
    """Match a Chinese query, such as 林晚舟 or 小林, to people who are saved as "Wanzhou Lin"."""
    if len(book.chinese) == len(book.people):
        return {}
    _, stem, _ = title_of(words)
    if is_surname(stem):
        families = pinyin.spellings(stem, surname=True)
        latin = _not_chinese(book.written.called(families))
        return {person: _Fit.PART for person in latin if not name_of(person).families.isdisjoint(families)}
    sounds = pinyin.sounds(stem) if len(stem) > 1 else set()
    # 李娜 has a surname, so she is Na Li and only sounds like Lina Holm.
    enough = _Fit.KNOWN_AS if has_surname(stem) else _Fit.PART
    fits = {}
    for person in _not_chinese({person for sound in sounds for person in book.written.near((sound,))}):
        found = [fit for sound in sounds if (fit := _fit((sound,), name_of(person))) is not None]
        if found and min(found) <= _Fit.PART:
            fits[person] = _Fit.PART if min(found) <= enough else _Fit.ALIKE
    return fits


def _not_chinese(people: set[Contact]) -> list[Contact]:
    return [person for person in people if not name_of(person).chinese]


def _resemblance(words: Words, name: Name) -> _Fit | None:
    joined = "".join(words)
    if name.chinese and is_han(joined):
        spelled = pinyin.spelled_out(name)
        if not pinyin.sounds(title_of(words)[1]).isdisjoint({*spelled.words, *map("".join, spelled.forms)}):
            return _Fit.ALIKE
    for written in pinyin.as_written(words, name):
        turned = ["".join(form[n:] + form[:n]) for form in written.forms for n in (0, -1)]
        if list(typos(joined, [*written.words, *turned])):
            return _Fit.TYPO
    return None
