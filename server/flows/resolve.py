"""From a preview's arguments to an intent. Every question that can be known now is gathered on the way.

The whole stage is run from here. `target` and `free_time` fetch its facts, and `guards.resolve` and
`guards.times` judge them.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal
from zoneinfo import ZoneInfo

from guards import ical, times
from guards.checks import permission
from guards.model.events import Person, Scope, When
from guards.model.i18n import say
from guards.model.results import Question, Source
from guards.plans.plan import Create, Intent, Modify, Undo
from guards.query.agenda import Event, others
from guards.query.labels import cited_people
from guards.render.edit_errors import explain_edit_errors
from guards.request import arguments
from guards.resolve import people
from guards.resolve.questions import (
    CHANGES,
    RESPONSES,
    about_duplicates,
    about_scope,
    about_scope_of_any,
    about_the_past,
    contradictions,
    purpose_of,
    what_to_change,
    which_answer,
)
from server.flows import history, target
from server.flows.call import Call
from server.flows.free_time import with_free_slots
from server.runtime.snapshot import Snapshot

_TEXTS = ("title", "location", "description")


@dataclass
class Resolver:
    call: Call
    snapshot: Snapshot
    zone: ZoneInfo
    sources: dict[str, Source] = field(default_factory=dict)
    likely: When | None = None  # stands in for the event's time while the event is in question

    async def intent(self, request: arguments.Preview) -> Intent:
        match request:
            case arguments.PreviewCreate():
                return await self.create(request)
            case arguments.PreviewReschedule():
                return await self.reschedule(request)
            case arguments.PreviewUpdate():
                return await self.update(request)
            case arguments.PreviewCancel():
                return await self.cancel(request)
            case arguments.PreviewRespond():
                return await self.respond(request)
        assert isinstance(request, arguments.PreviewUndo)
        if request.plan_id is None:
            self.call.questions.add(await history.which_to_undo(self.call, self.snapshot.directory))
        self.call.questions.ask()
        return Undo(plan_id=request.plan_id or "", zone=self.zone.key)

    async def create(self, request: arguments.PreviewCreate) -> Create:
        questions, preferences = self.call.questions, self.call.settings.preferences
        guests = await self._guests(request.attendees, "attendees")
        if request.title is None:
            questions.add(Question("title", "missing", say("What should the event be called?")))
        when = (await self._new_time(request, guests, None, moving=False)).when
        with questions.gathering():
            calendar, self.sources["calendar"] = self.snapshot.directory.for_new_event(
                request.calendar, preferences.calendar
            )
            guests = [guest for guest in guests if guest.email not in calendar.me.addresses]
        rule = self._rule(request.repeat, when)
        if when:
            self._check_past(request, None, when)
            around = (await self.snapshot.agenda_in_thread(when.span(self.zone), self.zone)).events
            questions.add(*about_duplicates(request, when, around, self.zone))
        questions.ask()
        self._as_requested(request, *_TEXTS, "reminder_minutes", "repeat")
        edit = ical.Edit(
            when=when,
            title=request.title,
            location=request.location,
            description=request.description,
            add=tuple(guests),
            reminders=tuple(dict.fromkeys(request.reminder_minutes)) or None,
            rule=rule,
        )
        return Create(
            calendar_url=calendar.url,
            uid=str(uuid.uuid4()),
            edit=edit,
            zone=self.zone.key,
            sources=self.sources,
        )

    async def reschedule(self, request: arguments.PreviewReschedule) -> Modify:
        event, scope = await self._target(request)
        guests = others(event.occurrence.details, event.entry.calendar) if event else []
        edit = await self._new_time(request, guests, event, moving=True)
        if event and edit.when:
            self._check_past(request, event, edit.when)
        return self._alter("reschedule", event, scope, edit=edit)

    async def update(self, request: arguments.PreviewUpdate) -> Modify:
        questions = self.call.questions
        event, scope = await self._target(request)
        if request.model_fields_set.isdisjoint(CHANGES) and not questions.about(*CHANGES):
            questions.add(what_to_change())
        questions.add(*contradictions(request, scope))
        added = await self._guests(request.add_attendees, "add_attendees")
        removed = await self._removed(request, event, added)
        texts = {name: "" if name in request.clear else getattr(request, name) for name in _TEXTS}
        reminders = tuple(dict.fromkeys(request.reminder_minutes))
        # A series begins again on the first day that fits a new rule; a single event's own day has to fit.
        start = event.occurrence.when if event and not event.entry.item.recurring else None
        edit = ical.Edit(
            title=texts["title"],
            location=texts["location"],
            description=texts["description"],
            add=tuple(
                guest for guest in added if not event or guest.email not in event.entry.calendar.me.addresses
            ),
            remove=tuple(removed),
            reminders=() if "reminder_minutes" in request.clear else reminders or None,
            rule="" if "repeat" in request.clear else self._rule(request.repeat, start),
        )
        self._as_requested(request, *_TEXTS, "reminder_minutes", "repeat")
        self.sources |= dict.fromkeys(request.clear, "request")
        self._check_past(request, event, None)
        return self._alter("update", event, scope, edit=edit, move_to=self._destination(request))

    async def cancel(self, request: arguments.PreviewCancel) -> Modify:
        event, scope = await self._target(request)
        self._check_past(request, event, None)
        return self._alter("cancel", event, scope)

    async def respond(self, request: arguments.PreviewRespond) -> Modify:
        event, scope = await self._target(request)
        if request.response is None:
            self.call.questions.add(which_answer())
        self._check_past(request, event, None)
        self._as_requested(request, "response")
        return self._alter("respond", event, scope, response=RESPONSES.get(request.response or ""))

    async def _target(self, request: arguments.Target) -> tuple[Event | None, Scope | None]:
        """What cannot be done to the event is said before anything more is asked about it."""
        event = await self._event(request)
        if event is None:
            return None, None
        item, calendar = event.entry.item, event.entry.calendar
        permission.check_visible(item, calendar)
        purpose = purpose_of(request)
        if purpose == "respond":
            permission.check_invited(event.occurrence, calendar)
        elif purpose == "organize":
            permission.check_organizer(item, calendar)
        self.call.questions.add(*about_scope(event, request.scope, self.zone))
        self.sources["event"] = "request" if request.event_id else "context"
        if scope := request.scope if item.recurring else None:
            self.sources["scope"] = "request"
        return event, scope

    async def _event(self, request: arguments.Target) -> Event | None:
        """An id wins over a description, since it is the answer to "which of these?"."""
        call, snapshot, zone = self.call, self.snapshot, self.zone
        purpose = purpose_of(request)
        with call.questions.gathering():
            if request.event_id:
                return target.to_change(call, snapshot, request.event_id, purpose, zone)
            found = await target.by_description(call, snapshot, request, zone)
            if event := found.sole(whole_series=request.scope == "all"):
                return target.to_change(
                    call, snapshot, event.id, purpose, zone
                )  # as an extended plan leaves it
            call.questions.add(found.question(zone), *about_scope_of_any(found.events, request.scope))
            self.likely = found.likely_time(zone)
        return None

    async def _guests(self, wanted: Sequence[str], name: str) -> list[Person]:
        if not wanted:
            return []
        known = await self.snapshot.people()
        guests = people.resolve(wanted, known.contacts, name, self.call.questions, complete=not known.gaps)
        permission.check_guests(guests, self.call.settings.access)
        self.sources["attendees"] = "request" if all("@" in text for text in wanted) else "context"
        return guests

    async def _removed(
        self, request: arguments.PreviewUpdate, event: Event | None, added: Sequence[Person]
    ) -> list[str]:
        if event is None or not (request.remove_attendees or "attendees" in request.clear):
            return []
        versions = [event.occurrence.details] if request.scope == "this" else event.entry.item.versions
        guests = list(
            {g.email: g for details in versions for g in others(details, event.entry.calendar)}.values()
        )
        self.sources.setdefault("attendees", "request")
        adding = {guest.email for guest in added}
        if "attendees" in request.clear:
            return [guest.email for guest in guests if guest.email not in adding]
        contacts = (await self.snapshot.people()).contacts
        removed = people.among_guests(request.remove_attendees, guests, contacts, self.call.questions)
        for address in adding.intersection(removed):
            question = say(
                "{name} is both added and removed. Which is meant?", name=cited_people([Person(address)])
            )
            self.call.questions.add(Question("remove_attendees", "invalid", question))
        return removed

    def _destination(self, request: arguments.PreviewUpdate) -> str | None:
        if request.move_to_calendar is None:
            return None
        self.sources["calendar"] = "request"
        with self.call.questions.gathering():
            return self.snapshot.directory.named(
                request.move_to_calendar, "move_to_calendar", writing=True
            ).url
        return None

    async def _new_time(
        self, request: arguments.Time, guests: Sequence[Person], event: Event | None, *, moving: bool
    ) -> ical.Edit:
        settings = self.call.settings
        read = partial(
            times.read_timing,
            start=request.start,
            end=request.end,
            duration_minutes=request.duration_minutes,
            all_day=request.all_day,
            zone=self.zone,
            now=self.call.now,
            moving=moving,
            recurring=bool(event and event.entry.item.recurring),
            default_minutes=settings.preferences.duration_minutes,
        )
        timing = read(current=event.occurrence.when if event else None)
        if self.likely and (vague := read(current=self.likely)).part_of_day:
            timing = vague
        self.call.questions.add(
            *await with_free_slots(self.call, self.snapshot, timing, self.zone, guests, event)
        )
        self.sources |= timing.sources
        self.sources["timezone"] = (
            "request" if request.timezone else "preference" if settings.timezone else "context"
        )
        when = None if self.call.questions.about("timezone") else timing.when
        return ical.Edit(when=when, retiming=timing.retiming)

    def _rule(self, text: str | None, when: When | None) -> str | None:
        with self.call.questions.gathering(), explain_edit_errors(self.zone):
            return ical.check_rule(text, when, self.zone) if text else None
        return None

    def _check_past(self, request: arguments.Preview, event: Event | None, when: When | None) -> None:
        self.call.questions.add(*about_the_past(request, event, when, self.zone, self.call.now))

    def _as_requested(self, request: arguments.Preview, *names: str) -> None:
        self.sources |= {name: "request" for name in names if name in request.model_fields_set}

    def _alter(
        self,
        kind: Literal["reschedule", "update", "cancel", "respond"],
        event: Event | None,
        scope: Scope | None,
        **change: Any,
    ) -> Modify:
        self.call.questions.ask()
        assert event, "an event that was not found leaves a question"
        return Modify(
            kind=kind,
            calendar_url=event.entry.calendar.url,
            url=event.entry.url,
            key=event.occurrence.key,
            scope=scope,
            spare_uid=str(uuid.uuid4()),
            zone=self.zone.key,
            sources=self.sources,
            **change,
        )
