"""The events as they are at this moment, through the user's policy. Every flow reads them through here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from adapters.mirror.index import Index
from guards import ical
from guards.model.calendars import Calendar
from guards.model.events import Span
from guards.model.i18n import say
from guards.model.results import Failed
from guards.model.text import brief
from guards.plans.plan import Step, item_in
from guards.query.agenda import (
    REF_LENGTH,
    Agenda,
    AgendaEntry,
    Event,
    SpanTest,
    UnreadableSource,
    as_unreadable,
    expand,
    meeting_key,
    organizes,
    unserved,
)
from guards.query.calendar_list import CalendarList
from server.runtime.contacts import People, find_people
from server.runtime.context import Service
from server.runtime.discovery import reachable
from server.runtime.failures import explained
from server.runtime.sync_progress import Watch


@dataclass(frozen=True)
class Snapshot:
    """The synced calendars of one call, optionally with a plan's steps laid over them."""

    service: Service
    directory: CalendarList
    copies: Mapping[Calendar, Index]
    outages: Sequence[UnreadableSource]  # whole calendars and accounts
    # What a plan would make of objects, by URL.
    pending: Mapping[str, AgendaEntry | None] = field(default_factory=dict)
    changing: frozenset[str] = frozenset()  # the keys of the user's meetings among them
    steps: Sequence[Step] = ()  # those that `after` has laid over it
    _people: list[People] = field(default_factory=list)  # once they have been asked for

    @property
    def hides_calendars(self) -> bool:
        """Whether the policy hides any calendar altogether."""
        return any(not self.directory.at(url) for url in self.directory.concealed)

    @explained()
    def agenda(
        self,
        window: Span,
        zone: tzinfo,
        *,
        all_of: Sequence[str] = (),
        any_of: Collection[str] = (),
        only: SpanTest | None = None,
    ) -> Agenda:
        """Return the occurrences in `window`, or those whose time passes the test `only`.

        The words only narrow the search down to objects; the caller still has to match each occurrence.
        """
        found: list[tuple[AgendaEntry, str | None]] = [
            (entry, None) for entry in self.pending.values() if entry
        ]
        for calendar, index in self.copies.items():
            stored = index.entries(calendar, window, all_of, any_of, only)
            found += [(entry, costly) for entry, costly in stored if entry.url not in self.pending]
        deferring = self._with_own_copy([entry for entry, _ in found])
        entries, gaps = list[AgendaEntry](), self.gaps()
        gaps += [gap for calendar in self.copies for gap in unserved(calendar)]
        for entry, costly in found:
            if entry.meeting in deferring and entry.calendar.busy_rule == "my_meetings":
                entry = replace(entry, defers=True)
            if costly:
                gaps.append(as_unreadable(entry, costly))
            else:
                entries.append(entry)
        agenda = expand(entries, gaps, window, zone, only)
        self._remember(set(agenda.gaps) - set(gaps), entries, window)
        return Agenda(self._as_followed(agenda.events), sorted(agenda.gaps, key=lambda gap: gap.ref))

    async def agenda_in_thread(
        self, window: Span, zone: tzinfo, *, all_of: Sequence[str] = (), any_of: Collection[str] = ()
    ) -> Agenda:
        """Run `agenda` in the user's thread."""
        return await self.service.run_in_thread(
            lambda: self.agenda(window, zone, all_of=all_of, any_of=any_of)
        )

    def _as_followed(self, events: Sequence[Event]) -> Sequence[Event]:
        """Return `events`, less a meeting's other copies at the times that the plan takes from it."""
        if not self.changing:
            return events
        planned = {entry.url for entry in self.pending.values() if entry}
        kept = {(e.identity, e.occurrence.when) for e in events if e.entry.url in planned}
        return [
            e
            for e in events
            if e.entry.meeting not in self.changing or (e.identity, e.occurrence.when) in kept
        ]

    def _with_own_copy(self, entries: Sequence[AgendaEntry]) -> set[str]:
        """Return the meetings in others' calendars of which the user has a copy that counts, at any time."""
        meetings = {e.meeting for e in entries if e.meeting and e.calendar.busy_rule == "my_meetings"}
        own = [i for c, i in self.copies.items() if meetings and c.owned and c.busy_rule == "every_event"]
        return {meeting for index in own for meeting in index.meetings_among(meetings)}

    @explained()
    def copies_of(self, entry: AgendaEntry) -> list[AgendaEntry]:
        """Return every stored copy of the meeting that `entry` is a copy of."""
        indexes = self.copies.items() if entry.meeting else ()
        return [copy for calendar, index in indexes for copy in index.copies(calendar, entry.meeting)]

    def _remember(
        self, found: Collection[UnreadableSource], entries: Sequence[AgendaEntry], window: Span
    ) -> None:
        """Note in the mirror the rules that were too costly to expand, so that they are not tried again.

        Giving up on a rule takes a good part of a second, and anyone can send an invitation.
        """
        by_ref = {gap.ref: gap for gap in found}
        for entry in entries:
            if (gap := by_ref.get(entry.ref)) and entry.url not in self.pending:
                self.copies[entry.calendar].remember_costly(entry, window, gap.reason)

    @explained()
    def gaps(self) -> list[UnreadableSource]:
        """Return the accounts, calendars and objects that could not be read."""
        unread = (gap for c, index in self.copies.items() for gap in index.gaps(c.name, c.busy_rule))
        return [*self.outages, *unread]

    @explained()
    def event(self, event_id: str, zone: tzinfo) -> Event | None:
        """Return the occurrence that has this id, if there is one."""
        ref, key = event_id[:REF_LENGTH], event_id[REF_LENGTH:]
        stored = (index.entry(calendar, ref) for calendar, index in self.copies.items())
        entry = next(filter(None, stored), None)
        for url, planned in self.pending.items():
            is_new_url = planned and ref == planned.ref
            if is_new_url or (entry and entry.url == url):
                entry = planned
        try:
            occurrence = entry.item.occurrence(key, zone) if entry else None
        except ical.InvalidObject:
            return None
        return Event(entry, occurrence) if entry and occurrence else None

    @explained()
    def etag_of(self, entry: AgendaEntry) -> str | None:
        """Return the ETag that `entry`, which may come from an older snapshot, has in this one."""
        held = (index.etag(entry.ref) for c, index in self.copies.items() if c.url == entry.calendar.url)
        return next(held, None)

    def before(self) -> "Snapshot":
        """Return this snapshot without the steps that `after` has laid over it."""
        return replace(self, pending={}, changing=frozenset(), steps=())

    def after(self, steps: Sequence[Step]) -> "Snapshot":
        """Return this snapshot as it would be once `steps` are written."""
        pending: dict[str, AgendaEntry | None] = {}
        for step in steps:
            item = item_in(step.after)
            calendar = self.directory.at(step.final_place.url)
            pending[step.url] = (
                AgendaEntry(calendar, step.final_url, item, meeting=meeting_key(item))
                if item and calendar
                else None
            )
        befores = ((item_in(step.before), step.calendar) for step in steps)
        changing = {meeting_key(item) for item, calendar in befores if item and organizes(item, calendar)}
        return replace(self, pending=pending, changing=frozenset(changing - {""}), steps=steps)

    async def people(self) -> People:
        """Return everyone in the address books and in the meetings that this snapshot shows."""
        if not self._people:
            with explained():
                self._people.append(await find_people(self.service, list(self.copies.values()), self.outages))
        return self._people[0]

    def is_own_address(self, email: str) -> bool:
        """Return whether `email` is the user's in any signed-in account."""
        return any(email in account.me.addresses for account in self.service.sessions.values())

    async def busy_times(self, emails: Sequence[str], window: Span) -> dict[str, list[Span]]:
        """Return other people's busy times, each from the first account whose server answers for them."""
        found: dict[str, list[Span]] = {}
        seconds = 0.75 * self.service.settings.timeout_seconds  # the request's own timeout would go unnoticed
        for account in self.service.answering():
            if unanswered := [email for email in emails if email not in found]:
                with self.service.stalls.waiting(account.me.user, "busy_times", seconds):
                    found |= await account.busy_times(unanswered, window)
        return found


async def sync(
    service: Service, found: CalendarList, only: Calendar | None = None, *, sync_timeout: float | None = None
) -> Snapshot:
    """Bring the mirror up to date with the calendars just `found`, and return a snapshot of them.

    A calendar that cannot be synced is an outage, and its old copy is not read. Raises if none can be.
    """
    # Someone else's calendar that this account may not read at all is no part of its time.
    wanted = [only] if only else [c for c in reachable(found).calendars if c.rights.read or c.owned]
    sources = {
        calendar: service.mirror.calendar(service.account_of(calendar), calendar) for calendar in wanted
    }

    async def update(calendar: Calendar) -> Index:
        if not calendar.rights.read:
            message = say("The server does not let this account read “{name}”.", name=brief(calendar.name))
            raise Failed("refused", message)
        with explained():
            return await service.mirror.current(sources[calendar])

    watch, seconds = Watch(service.mirror, sources), sync_timeout or service.sync_timeout
    answers = (await watch.wait_for(update, seconds, is_full_wait=sync_timeout is None)).items()
    copies = {calendar: answer for calendar, answer in answers if not isinstance(answer, Failed)}
    failures = {calendar: answer for calendar, answer in answers if isinstance(answer, Failed)}
    if failures and not copies:
        raise next(iter(failures.values()))
    outages = [
        UnreadableSource(c.name, failure.reason, busy_rule=c.busy_rule, feed=c.feed, remedy=_remedy(failure))
        for c, failure in failures.items()
    ]
    return Snapshot(service, found, copies, outages if only else outages + unreadable_accounts(found))


def unsynced(service: Service) -> Snapshot | None:
    """Return the calendars as an earlier call left them. This serves for a guess, and never for an answer."""
    if not (found := service.last_listed):
        return None
    mirror = service.mirror
    stored = {c: mirror.as_stored(mirror.calendar(service.account_of(c), c)) for c in found.calendars}
    return Snapshot(service, found, {calendar: index for calendar, index in stored.items() if index}, [])


def unreadable_accounts(found: CalendarList) -> list[UnreadableSource]:
    """Return the accounts that did not list their calendars."""
    return [UnreadableSource(name, each.reason, remedy=_remedy(each)) for name, each in found.outages.items()]


def _remedy(failure: Failed) -> str:
    return failure.result.message if failure.reason in ("auth_failed", "not_configured", "refused") else ""
