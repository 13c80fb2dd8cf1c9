"""The people whom the user knows, from their address books and their meetings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from adapters.account.protocol import Account
from adapters.mirror.index import Index, contacts
from adapters.mirror.sync import Source
from adapters.tasks import all_of, side_by_side
from guards.model.events import Contact
from guards.model.results import Failed
from guards.query.agenda import UnreadableSource
from server.runtime.context import Service
from server.runtime.failures import explained
from server.runtime.sync_progress import still_syncing


@dataclass(frozen=True)
class People:
    """The known contacts, and the sources that could not be read for more."""

    contacts: Sequence[Contact]
    gaps: Sequence[UnreadableSource]
    cards: Sequence[Contact] = ()  # those, and the cards of groups


async def find_people(
    service: Service, calendars: Sequence[Index], outages: Sequence[UnreadableSource]
) -> People:
    """Sync every account's address books, and return their contacts with the people met in `calendars`."""
    accounts = list(service.sessions.values())
    books, unreadable, answering = list[Index](), list(outages), service.answering()
    unasked = service.sessions.keys() - {account.me.account for account in answering}
    unasked -= {outage.source for outage in outages}
    unreadable += [UnreadableSource(name, "address_book_unreachable") for name in sorted(unasked)]
    for account, answer in await side_by_side(partial(_address_books, service), answering):
        if isinstance(answer, Failed):
            problems: set[str] = {answer.reason}
        else:
            books += answer
            problems = {card.reason for book in answer for card in book.gaps("")}
        unreadable += [
            UnreadableSource(account.me.account, f"address_book_{problem}") for problem in problems
        ]
    mine = {address for account in accounts for address in account.me.addresses}
    everyone = await service.run_in_thread(lambda: contacts([*calendars, *books]))
    cards = [c for c in everyone if c.email not in mine or c.source == "address_book"]
    return People([c for c in cards if not c.members and (c.email or c.kind != "group")], unreadable, cards)


async def _address_books(service: Service, account: Account) -> list[Index]:
    async def sync(source: Source) -> Index:
        with explained():
            return await service.mirror.current(source)

    sources: list[Source] = []
    # The call may have waited for its calendars already.
    with service.stalls.waiting(
        account.me.user,
        "address_books",
        service.sync_timeout / 2,
        lambda: sum(map(service.mirror.copied, sources)),
    ):
        with explained():
            found = await account.address_books()
        sources += [service.mirror.address_book(account, book) for book in found if book.rights.read]
        service.mirror.keep_address_books(account.me.user, sources)
        return list((await all_of(sync, sources)).values())
    raise still_syncing()
