"""The calendars as they are at this moment, through the user's policy. Every flow reads through here."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from adapters.dav import discovery, reads
from adapters.mirror import sync
from guards import calendars, ical
from guards.agenda import REF_LENGTH, Agenda, Entry, Event, Gap, expand, object_ref
from guards.calendars import Calendar, Identity, Place, Stored
from guards.directory import Directory, directory
from guards.events import Contact, Span
from guards.language import say
from guards.plan import Step
from guards.results import Failed
from server.flows.service import Service, Session, side_by_side
from server.settings import Account


async def survey(service: Service) -> Directory:
    """Ask every account for its calendars and rights. One that cannot be asked is an outage."""

    async def ask(account: Account) -> list[tuple[Identity, calendars.Collection]]:
        session = await service.session(account)
        return [
            (session.me, found) for found in await discovery.calendars(session.connection, session.principal)
        ]

    if not service.settings.accounts:
        message = say(
            "No calendar account is configured. Set CALDAV_URL, CALDAV_USERNAME and CALDAV_PASSWORD "
            "in this server's environment, and restart it."
        )
        raise Failed("not_configured", message)
    answers = await side_by_side(ask, service.settings.accounts)
    outages = {account.name: answer for account, answer in answers if isinstance(answer, Failed)}
    listed = [found for _, answer in answers if not isinstance(answer, Failed) for found in answer]
    found = directory(listed, outages, service.settings.access)
    for user in {me.user for me, _ in listed} if not found.outages else ():
        theirs = [calendar for calendar in found.calendars if calendar.me.user == user]
        # Once for each state of things: processes with different policies must not keep undoing each other.
        if (seen := (user, *((calendar.url, calendar.access) for calendar in theirs))) not in service.purged:
            sync.forget_unseen(service.index, user, theirs)
            service.purged.add(seen)
    return found


def reachable(found: Directory) -> Directory:
    if found.outages and not found.calendars:
        raise next(iter(found.outages.values()))
    return found


def session_at(service: Service, place: Place) -> Session:
    if session := service.session_of(place.me.user):
        return session
    raise Failed(
        "unreachable", say("The account {name} cannot be reached. Try again.", name=place.me.account)
    )


async def fetch(service: Service, objects: Iterable[tuple[Place, str]]) -> dict[str, Stored | None]:
    """Objects straight from the server, by address."""
    places = {url: place for place, url in objects}
    found = {}
    for url, stored in await side_by_side(
        lambda u: reads.fetch(session_at(service, places[u]).connection, u), places
    ):
        if isinstance(stored, Failed):
            raise stored
        found[url] = stored
    return found


@dataclass(frozen=True)
class People:
    contacts: Sequence[Contact]
    gaps: Sequence[Gap]


@dataclass(frozen=True)
class View:
    service: Service
    directory: Directory
    copies: Mapping[int, Calendar]
    outages: Sequence[Gap]  # whole calendars and accounts
    pending: Mapping[str, Entry | None] = field(default_factory=dict)  # what a plan would make of objects

    def agenda(
        self, window: Span, zone: tzinfo, *, all_of: Sequence[str] = (), any_of: Collection[str] = ()
    ) -> Agenda:
        """The words only narrow the search down to objects; each occurrence is still to be matched."""
        stored = self.service.index.entries(self.copies, window, all_of=all_of, any_of=any_of)
        entries = [*(e for e in stored if e.url not in self.pending), *filter(None, self.pending.values())]
        return expand(entries, self.gaps(), window, zone)

    def gaps(self) -> list[Gap]:
        return [*self.outages, *self.service.index.gaps(self.copies)]

    def event(self, event_id: str, zone: tzinfo) -> Event | None:
        ref, key = event_id[:REF_LENGTH], event_id[REF_LENGTH:]
        entry = self.service.index.entry(self.copies, ref)
        for url, planned in self.pending.items():
            is_new_address = planned and ref == object_ref(planned.calendar.me.user, planned.url)
            if is_new_address or (entry and entry.url == url):
                entry = planned
        try:
            occurrence = entry.item.occurrence(key, zone) if entry else None
        except ical.Unreadable:
            return None
        return Event(entry, occurrence) if entry and occurrence else None

    def before(self) -> "View":
        return replace(self, pending={})

    def after(self, steps: Sequence[Step]) -> "View":
        """This view, as it would be once `steps` are written."""
        pending: dict[str, Entry | None] = {}
        for step in steps:
            item = ical.read(step.after) if step.after else None
            calendar = self.directory.at(step.final_place.url)
            pending[step.url] = Entry(calendar, step.final_url, item) if item and calendar else None
        return replace(self, pending=pending)

    async def people(self) -> People:
        """Everyone in the address books and in the meetings that this view shows."""

        async def books(session: Session) -> list[int]:
            found = await discovery.address_books(session.connection, session.principal)
            index, user = self.service.index, session.me.user
            return [
                await sync.address_book(index, session.connection, user, b) for b in found if b.rights.read
            ]

        answers = await side_by_side(books, self.service.sessions.values())
        copies = [copy for _, answer in answers if not isinstance(answer, Failed) for copy in answer]
        gaps = [Gap(s.me.account, f"address_book_{a.reason}") for s, a in answers if isinstance(a, Failed)]
        mine = {address for session in self.service.sessions.values() for address in session.me.addresses}
        contacts = self.service.index.contacts([*self.copies, *copies])
        return People(
            [c for c in contacts if c.email not in mine or c.source == "address_book"], [*self.outages, *gaps]
        )


async def look(service: Service, found: Directory, only: Calendar | None = None) -> View:
    """Bring the mirror up to date. It is read only where the server has just vouched for it."""

    async def update(calendar: Calendar) -> int:
        if not calendar.rights.read:
            message = say("The server does not let this account read “{name}”.", name=calendar.name)
            raise Failed("refused", message)
        return await sync.calendar(service.index, session_at(service, calendar).connection, calendar)

    answers = await side_by_side(update, [only] if only else reachable(found).calendars)
    copies = {answer: calendar for calendar, answer in answers if not isinstance(answer, Failed)}
    failures = {calendar.name: answer for calendar, answer in answers if isinstance(answer, Failed)}
    if failures and not copies:
        raise next(iter(failures.values()))
    failures |= {} if only else found.outages
    return View(service, found, copies, [Gap(name, failure.reason) for name, failure in failures.items()])
