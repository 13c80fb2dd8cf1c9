"""Narrows many contacts down to the few whose names are worth comparing with a typed one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress, repeat
from operator import contains

from guards.model.events import Contact
from guards.resolve import pinyin
from guards.resolve.name_forms import Name, Words, name_of, title_of

_REMEMBERED = 30_000  # contacts

# A name's words, each between spaces. After a line break, each form in one piece, begun at each word.
Spellings = str


@lru_cache(maxsize=_REMEMBERED)
def written(person: Contact) -> Spellings:
    """Return the spellings of a contact's name, with the first part of their address."""
    return f"{_spellings(name_of(person))} {person.email.partition('@')[0]}"


@lru_cache(maxsize=_REMEMBERED)
def in_pinyin(person: Contact) -> Spellings:
    return _spellings(pinyin.spelled_out(name_of(person)))


def _spellings(name: Name) -> Spellings:
    wholes = {"".join(form[n:] + form[:n]) for form in name.forms if form[1:] for n in _turns(form)}
    return f" {' '.join(name.words | name.families)} \n {' '.join(wholes)} "


def _turns(form: Words) -> range:
    """Anyone can send a name of thousands of words, so a very long one is only turned by one word."""
    return range(len(form)) if len(form) <= 12 else range(-1, 1)


class NameIndex:
    """Contacts with their spellings. A look-up may give more of them than match, but never fewer."""

    def __init__(self, people: Sequence[Contact], spell: Callable[[Contact], Spellings]) -> None:
        self.people, self.spellings = people, [spell(person) for person in people]

    def holding(self, texts: Iterable[str]) -> set[Contact]:
        """Return those who have one of `texts` anywhere in their spellings."""
        return {
            p
            for text in set(texts)
            for p in compress(self.people, map(contains, self.spellings, repeat(text)))
        }

    def called(self, words: Iterable[str]) -> set[Contact]:
        """Return those who have one of `words` as a word, or as a whole name."""
        return self.holding(f" {word} " for word in words)

    def near(self, words: Words) -> set[Contact]:
        """Return those who have every word of a typed name or what it addresses, or whose name it holds."""
        joined, stem = "".join(words), title_of(words)[1]
        wholes, owners = self._wholes
        found = set(compress(owners, map(joined.__contains__, wholes))) | self.holding({stem} - {joined})
        has_longest = map(contains, self.spellings, repeat(max(words, key=len)))
        likely = compress(zip(self.people, self.spellings, strict=True), has_longest)
        return found.union(person for person, own in likely if all(word in own for word in words))

    def mistyped(self, text: str) -> set[Contact]:
        """Return those of whose names, or of one of whose words, `text` may be a typo."""
        return {owners[n] for terms, owners in (self._words, self._wholes) for n in typos(text, terms)}

    @cached_property
    def _words(self) -> tuple[list[str], list[Contact]]:
        return self._listed(0)

    @cached_property
    def _wholes(self) -> tuple[list[str], list[Contact]]:
        return self._listed(2)

    def _listed(self, part: int) -> tuple[list[str], list[Contact]]:
        """Return one line of everyone's spellings as a list, beside a list of whose each is."""
        terms, owners = list[str](), list[Contact]()
        for person, spellings in zip(self.people, self.spellings, strict=True):
            own = spellings.partition("\n")[part].split()
            terms += own
            owners += [person] * len(own)
        return terms, owners


def typos(text: str, spellings: Sequence[str]) -> Iterator[int]:
    """Yield the position of each of `spellings` that `text` is the same as, or a typo of."""
    from rapidfuzz import distance, process

    allowed = (len(text) > 2) + (len(text) > 7)
    found = process.extract(text, spellings, scorer=distance.OSA.distance, score_cutoff=allowed, limit=None)
    return (position for _, _, position in found)
