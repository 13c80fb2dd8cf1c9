"""The people whom the user knows, from their address books and their meetings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import anyio

from adapters.dav import discovery
from adapters.mirror.index import Index, contacts
from adapters.tasks import all_of, side_by_side
from guards.model.events import Contact
from guards.model.results import Failed
from guards.query.agenda import UnreadableSource
from server.runtime.accounts import Session
from server.runtime.context import Service
from server.runtime.sync_progress import still_syncing


@dataclass(frozen=True)
class People:
    contacts: Sequence[Contact]
    gaps: Sequence[UnreadableSource]


async def find_people(
    service: Service, calendars: Sequence[Index], outages: Sequence[UnreadableSource]
) -> People:
    sessions = list(service.sessions.values())
    books, gaps = list[Index](), list(outages)
    for session, answer in await side_by_side(partial(_address_books, service), sessions):
        if isinstance(answer, Failed):
            problems: set[str] = {answer.reason}
        else:
            books += answer
            problems = {gap.reason for book in answer for gap in book.gaps("")}
        gaps += [UnreadableSource(session.me.account, f"address_book_{problem}") for problem in problems]
    mine = {address for session in sessions for address in session.me.addresses}
    everyone = await service.run_in_thread(lambda: contacts([*calendars, *books]))
    return People([c for c in everyone if c.email not in mine or c.source == "address_book"], gaps)


async def _address_books(service: Service, session: Session) -> list[Index]:
    connection, user = session.connection, session.me.user
    found = await discovery.address_books(connection, session.principal)
    sources = [service.mirror.address_book(connection, user, book) for book in found if book.rights.read]
    service.mirror.keep_address_books(user, sources)
    # The call may have waited for its calendars already.
    with anyio.move_on_after(service.sync_timeout / 2):
        return list((await all_of(service.mirror.current, sources)).values())
    raise still_syncing()
