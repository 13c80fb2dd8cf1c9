"""Turns a preview's arguments into intents, or into every question that can be known now.

`target`, `guests` and `new_time` each find one part of an intent. This module puts the parts together.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypedDict
from zoneinfo import ZoneInfo

from guards import ical
from guards.checks import permission
from guards.model.events import Person, Scope, When
from guards.model.fields import FIELDS
from guards.model.i18n import say
from guards.model.results import Question, Questions, Source
from guards.plans.plan import Cancel, Create, Intent, Reschedule, Respond, Undo, Update
from guards.query.agenda import Event, others
from guards.render.edit_errors import explain_edit_errors
from guards.request import arguments
from guards.resolve.field_values import field_values
from guards.resolve.questions import (
    CHANGES,
    RESPONSES,
    about_duplicates,
    about_the_past,
    contradictions,
    what_to_change,
    which_answer,
)
from server.flows import history, target
from server.flows.call import Call
from server.flows.guests import named_guests, removed_guests
from server.flows.new_time import read_new_time
from server.flows.threads import RunInThread
from server.runtime.snapshot import Snapshot


async def resolve(
    call: Call, snapshot: Snapshot, run_in_thread: RunInThread, request: arguments.Preview, zone: ZoneInfo
) -> list[Intent]:
    """Return the intents that `request` means, at least one. Raises NeedsClarification with all questions."""
    resolver = _Resolver(call, snapshot, run_in_thread, zone)
    match request:
        case arguments.PreviewCreate():
            return [await resolver.create(request)]
        case arguments.PreviewReschedule():
            return [await resolver.reschedule(request)]
        case arguments.PreviewUpdate():
            return [await resolver.update(request)]
        case arguments.PreviewCancel():
            return [await resolver.cancel(request)]
        case arguments.PreviewRespond():
            return [await resolver.respond(request)]
    assert isinstance(request, arguments.PreviewUndo)
    return [await resolver.undo(request)]


class _OnEvent(TypedDict):
    """The fields of `plan.OnEvent`, which every intent on an existing event has."""

    zone: str
    sources: dict[str, Source]
    calendar_url: str
    url: str
    key: str
    scope: Scope | None


@dataclass
class _Resolver:
    """Resolves one request. A method adds questions as it goes, and asks them only before it returns."""

    call: Call
    snapshot: Snapshot
    run_in_thread: RunInThread
    zone: ZoneInfo
    sources: dict[str, Source] = field(default_factory=dict)

    async def create(self, request: arguments.PreviewCreate) -> Create:
        questions, preferences = self.call.questions, self.call.settings.preferences
        guests = await self._guests(request.attendees, "attendees")
        if request.title is None:
            questions.add(Question("title", "missing", say("What should the event be called?")))
        about_calendar = Questions()  # asked after the time, but the calendar decides which slots are free
        chosen = about_calendar.attempt(
            self.snapshot.directory.for_new_event, request.calendar, preferences.calendar
        )
        named = chosen[0] if chosen and request.calendar else None
        time = await read_new_time(
            self.call, self.snapshot, self.run_in_thread, request, self.zone, guests, destination=named
        )
        when = time.when
        self.sources |= time.sources
        questions.add(*about_calendar)
        rule = self._rule(request.repeat, when)
        if when:
            self._check_past(request, None, when)
            around = (await self.snapshot.agenda_in_thread(when.span(self.zone), self.zone)).events
            questions.add(*about_duplicates(request, when, around, self.zone))
        calendar, self.sources["calendar"] = questions.settled(chosen)
        self._as_requested(request, *FIELDS, "reminder_minutes", "repeat")
        edit = ical.Edit(
            when=when,
            **field_values(request),
            add=tuple(guest for guest in guests if guest.email not in calendar.me.addresses),
            rule=rule,
        )
        return Create(
            calendar_url=calendar.url,
            uid=str(uuid.uuid4()),
            edit=edit,
            zone=self.zone.key,
            sources=self.sources,
        )

    async def reschedule(self, request: arguments.PreviewReschedule) -> Reschedule:
        choice = await self._choose(request)
        event = choice.event
        guests = others(event.occurrence.details, event.entry.calendar) if event else []
        time = await read_new_time(
            self.call, self.snapshot, self.run_in_thread, request, self.zone, guests, moving=choice
        )
        self.sources |= time.sources
        if event and time.when:
            self._check_past(request, event, time.when)
        edit = ical.Edit(when=time.when, retiming=time.retiming)
        return Reschedule(**self._settled(choice), spare_uid=str(uuid.uuid4()), edit=edit)

    async def update(self, request: arguments.PreviewUpdate) -> Update:
        questions = self.call.questions
        choice = await self._choose(request)
        event = choice.event
        if request.model_fields_set.isdisjoint(CHANGES) and not questions.about(*CHANGES):
            questions.add(what_to_change())
        questions.add(*contradictions(request, choice.scope))
        added = await self._guests(request.add_attendees, "add_attendees")
        removed = await self._removed(request, event, added)
        # A series begins again on the first day that fits a new rule; a single event's own day has to fit.
        start = event.occurrence.when if event and not event.entry.item.recurring else None
        edit = ical.Edit(
            **field_values(request),
            add=tuple(
                guest for guest in added if not event or guest.email not in event.entry.calendar.me.addresses
            ),
            remove=tuple(removed),
            rule="" if "repeat" in request.clear else self._rule(request.repeat, start),
        )
        self._as_requested(request, *FIELDS, "reminder_minutes", "repeat")
        self.sources |= dict.fromkeys(request.clear, "request")
        self._check_past(request, event, None)
        move_to = self._destination(request)
        return Update(**self._settled(choice), spare_uid=str(uuid.uuid4()), edit=edit, move_to=move_to)

    async def cancel(self, request: arguments.PreviewCancel) -> Cancel:
        choice = await self._choose(request)
        self._check_past(request, choice.event, None)
        return Cancel(**self._settled(choice))

    async def respond(self, request: arguments.PreviewRespond) -> Respond:
        choice = await self._choose(request)
        if request.response is None:
            self.call.questions.add(which_answer())
        self._check_past(request, choice.event, None)
        self._as_requested(request, "response")
        response = RESPONSES[self.call.questions.settled(request.response)]
        return Respond(**self._settled(choice), response=response)

    async def undo(self, request: arguments.PreviewUndo) -> Undo:
        if request.plan_id is None:
            self.call.questions.add(await history.which_to_undo(self.call, self.snapshot.directory))
        return Undo(plan_id=self.call.questions.settled(request.plan_id), zone=self.zone.key)

    async def _choose(self, request: arguments.Target) -> target.Choice:
        choice = await target.choose(self.call, self.snapshot, self.run_in_thread, request, self.zone)
        self.sources |= choice.sources
        return choice

    async def _guests(self, wanted: Sequence[str], name: str) -> list[Person]:
        """Return the people to invite. Raises Blocked if the configuration does not allow one of them."""
        if not wanted:
            return []
        guests = await named_guests(self.snapshot, wanted, name, self.call.questions)
        permission.check_guests(guests, self.call.settings.access)
        self.sources["attendees"] = "request" if all("@" in text for text in wanted) else "context"
        return guests

    async def _removed(
        self, request: arguments.PreviewUpdate, event: Event | None, added: Sequence[Person]
    ) -> list[str]:
        if event is None or not (request.remove_attendees or "attendees" in request.clear):
            return []
        self.sources.setdefault("attendees", "request")
        return await removed_guests(self.snapshot, request, event, added, self.call.questions)

    def _destination(self, request: arguments.PreviewUpdate) -> str | None:
        """Return the URL of the calendar to move to, if one is named and the name is clear."""
        if request.move_to_calendar is None:
            return None
        self.sources["calendar"] = "request"
        calendar = self.call.questions.attempt(
            self.snapshot.directory.named, request.move_to_calendar, "move_to_calendar", writing=True
        )
        return calendar.url if calendar else None

    def _rule(self, text: str | None, when: When | None) -> str | None:
        """Return the recurrence rule in `text`, if there is one and it is valid."""
        check = explain_edit_errors(self.zone)(ical.check_rule)
        return self.call.questions.attempt(check, text, when, self.zone) if text else None

    def _check_past(self, request: arguments.Preview, event: Event | None, when: When | None) -> None:
        self.call.questions.add(*about_the_past(request, event, when, self.zone, self.call.now))

    def _as_requested(self, request: arguments.Preview, *names: str) -> None:
        """Record the request as the source of each of `names` that it gives."""
        self.sources |= {name: "request" for name in names if name in request.model_fields_set}

    def _settled(self, choice: target.Choice) -> _OnEvent:
        """Ask the open questions or, if there are none, return the fields that point to the chosen event."""
        event = self.call.questions.settled(choice.event)
        return _OnEvent(
            zone=self.zone.key,
            sources=self.sources,
            calendar_url=event.entry.calendar.url,
            url=event.entry.url,
            key=event.occurrence.key,
            scope=choice.scope,
        )
