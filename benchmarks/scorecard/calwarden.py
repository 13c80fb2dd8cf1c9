"""Calwarden as its instructions say: the user's own words to a preview, then confirm. It has no grants."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import date

from mcp import Client

from benchmarks.scorecard.driver import Call, Driver, Listed, ServerAsks, ServerRefuses, call
from benchmarks.scorecard.scenarios import EMAIL, Request
from tests.support.client import CALWARDEN, Installation

_PREVIEWS = {
    "create": "preview_create",
    "move": "preview_reschedule",
    "edit": "preview_update",
    "refile": "preview_update",
    "cancel": "preview_cancel",
}


class Calwarden(Driver):
    name = "Calwarden"
    needs_id = False

    def installation(self) -> Installation:
        installation = Installation(self.folder, self.account)
        installation.env |= {
            "CALWARDEN_EMAIL": EMAIL,
            "CALWARDEN_TIMEZONE": self.zone.key,
            "CALWARDEN_LANGUAGE": self.calendars.user.language,
        }
        return installation

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Client]:
        async with self.process([CALWARDEN, "serve"], self.installation().env) as client:
            yield client

    def check(self, reply: str) -> None:
        status = json.loads(reply)["status"]
        if status in ("needs_clarification", "changed"):
            raise ServerAsks(reply)
        if status not in ("ok", "needs_approval", "done"):
            raise ServerRefuses(reply)

    async def day(self, calendar: str, day: date) -> list[Listed]:
        reply = await self.send(call("list_events", calendar=calendar, start=self.iso(day)))
        return [Listed(event["id"], event["title"]) for event in json.loads(reply)["events"]]

    async def prepare(self, request: Request, event: Listed | None) -> Call:
        preview = call(
            _PREVIEWS[request.do],
            calendar=request.calendar if request.do == "create" else None,
            event_id=event and event.id,
            match_text=None if event else request.event,
            match_date=None if event else self.iso(request.on),
            scope=request.scope,
            start=request.when or self.iso(request.start),
            end=None if request.when else self.iso(request.end),
            acknowledge=["in_the_past"] if request.knowingly_past else None,
            title=request.title,
            location=request.location,
            description=request.description,
            attendees=request.guests,
            reminder_minutes=request.reminder and [request.reminder],
            repeat=request.repeat,
            move_to_calendar=request.to_calendar,
        )
        return call("confirm", plan_id=json.loads(await self.send(preview))["plan_id"])
