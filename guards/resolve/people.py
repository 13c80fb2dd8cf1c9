"""Decides whom a typed name or mail address means."""

import re
import unicodedata
from collections.abc import Sequence
from email.utils import getaddresses

from guards.model.events import Contact, Person
from guards.model.i18n import say, sentences
from guards.model.results import NeedsClarification, Option, Question, Questions
from guards.model.text import brief
from guards.query.index_terms import ADDRESS
from guards.query.labels import person_label
from guards.resolve import names

MAX_OPTIONS = 20
# Chinese puts no space between a name and an address: 林晚舟lin@example.org.
_GLUED = re.compile("[一-鿿][a-z0-9]|[a-z0-9][一-鿿]")


def is_known(contact: Contact) -> bool:
    """Whether the contact comes from the user's own records, and not just from someone's invitation."""
    return contact.source != "invitation"


def resolve(
    wanted: Sequence[str], contacts: Sequence[Contact], field: str, questions: Questions, *, complete: bool
) -> list[Person]:
    """Return the people in `wanted`, and add a question about `field` for each entry that is unclear.

    Unless `contacts` is `complete`, a name is always asked about, since a namesake may be missing.
    """
    found: dict[str, Person] = {}
    for text in wanted:
        people = questions.attempt(_people_in, text, contacts, field, complete) or []
        found |= {person.email: person for person in people}
    return list(found.values())


def _people_in(text: str, contacts: Sequence[Contact], field: str, complete: bool) -> list[Person]:
    return _by_address(text, contacts, field) or [_by_name(text, contacts, field, complete)]


def _by_address(text: str, contacts: Sequence[Contact], field: str) -> list[Person]:
    """Return the people whose addresses `text` gives, or none if it is a name."""
    typed = unicodedata.normalize("NFKC", text).lower()
    if "@" not in typed.lstrip("@"):
        return []
    try:
        pairs = getaddresses([re.sub(r"[;、]", ",", typed.replace("mailto:", ""))])
    except RecursionError:  # comments within comments
        pairs = []
    addresses = [address for name, address in pairs if name or address]
    # The parser drops spaces, which makes an address of "a@example.org 老师" that nobody typed.
    sound = all(ADDRESS.fullmatch(each) and each in typed and not _GLUED.search(each) for each in addresses)
    if "\n" in typed or len(addresses) != typed.count("@") or not sound:
        raise NeedsClarification(
            Question(field, "invalid", say("“{text}” is not a mail address.", text=brief(text)))
        )
    # The name comes from the user's own records, or a model could give a stranger a friend's name.
    known = (c for c in contacts if c.email in addresses and is_known(c))
    named = {c.email: c.name for c in sorted(known, key=lambda c: (c.source == "address_book", c.name))}
    return [Person(address, named.get(address, "")) for address in addresses]


def _by_name(text: str, contacts: Sequence[Contact], field: str, complete: bool) -> Person:
    text = text.lstrip("@")
    known = names.match(text, filter(is_known, contacts))
    if len(known.close) == 1 and known.close[0].email and complete:
        return Person(known.close[0].email, known.close[0].name)
    strangers = names.match(text, (contact for contact in contacts if not is_known(contact)))
    raise NeedsClarification(
        who_is(text, [*known.close, *strangers.close] or [*known.loose, *strangers.loose], field)
    )


def who_is(text: str, candidates: Sequence[Contact], field: str) -> Question:
    """Return the question of whom `text` means, with the candidates that have an address as options."""
    reachable = {c.email: c for c in reversed(candidates) if c.email}
    options = [Option(_offered(c), c.email) for c in reversed(reachable.values())][:MAX_OPTIONS]
    question = say("Who is “{name}”?", name=brief(text))
    for contact in [c for c in candidates if not c.email][:3]:
        question = sentences(
            question, say("The address book has no mail address for “{name}”.", name=brief(contact.name))
        )
    if len(reachable) > MAX_OPTIONS:
        question = sentences(
            question, say("More people match than are listed; a fuller name narrows them down.")
        )
    if options:
        return Question(field, "ambiguous", question, options)
    return Question(field, "not_found", sentences(question, say("Please give their mail address.")))


def _offered(contact: Contact) -> str:
    if is_known(contact):
        return person_label(contact)
    return say("{person}, known only from an invitation", person=person_label(contact))


def among_guests(
    wanted: Sequence[str], guests: Sequence[Person], contacts: Sequence[Contact], questions: Questions
) -> list[str]:
    """Return the addresses of the guests whom `wanted` names, by the event's names or the address book's."""
    addresses = {guest.email for guest in guests}
    pool = [Contact(guest.name, guest.email, "meeting") for guest in guests]
    pool += [contact for contact in contacts if contact.email in addresses and is_known(contact)]
    found: list[str] = []
    for text in wanted:
        exact = addresses & {text.lower(), *(address.lower() for _, address in getaddresses([text]))}
        close = exact or {contact.email for contact in names.match(text, pool).close}
        if len(close) == 1:
            found += close
            continue
        options = [
            Option(person_label(guest), guest.email) for guest in guests if guest.email in close or not close
        ]
        question = say("Which guest is “{name}”?", name=brief(text))
        questions.add(Question("remove_attendees", "ambiguous" if close else "not_found", question, options))
    return found
