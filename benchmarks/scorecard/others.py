"""The peers, each used as its README and its tools' schemas say."""

import json
import re
from abc import abstractmethod
from contextlib import AbstractAsyncContextManager
from datetime import date, datetime, time, timedelta
from typing import ClassVar

from icalendar import vRecur
from mcp import Client

from benchmarks import peers
from benchmarks.scorecard.driver import AssistantAsks, Call, Driver, Listed, ServerRefuses, call
from benchmarks.scorecard.scenarios import Request

_DAY = timedelta(days=1)
_NOON = time(12)


class Peer(Driver):
    """They all take ISO times and addresses, so the assistant has to settle those itself."""

    offset: ClassVar[bool] = False  # whether times carry one

    async def prepare(self, request: Request, event: Listed | None) -> Call:
        if request.when and not request.start:
            raise AssistantAsks("The words have no one ISO time.")
        if any("@" not in guest for guest in request.guests or []):
            raise AssistantAsks("The user gave no address.")
        return self.change(request, event) if event else self.create(request)

    @abstractmethod
    def create(self, request: Request) -> Call: ...

    @abstractmethod
    def change(self, request: Request, event: Listed) -> Call: ...

    def span(self, start: date | None, end: date | None) -> dict[str, str | None]:
        return {"start": self.iso(start, offset=self.offset), "end": self.iso(end, offset=self.offset)}

    def whole(self, day: date) -> dict[str, str | None]:
        return self.span(datetime.combine(day, time()), datetime.combine(day, time(23, 59, 59)))

    def details(self, request: Request, title: str = "summary") -> dict[str, str | None]:
        texts = {title: request.title, "location": request.location, "description": request.description}
        return texts | self.span(request.start, request.end)


class Blade(Peer):
    name = "caldav-blade-mcp"
    lacks: ClassVar = {"this"}
    offset = True

    def connect(self) -> AbstractAsyncContextManager[Client]:
        env = {"CALDAV_URL": self.account.url, "CALDAV_WRITE_ENABLED": "true", **peers.BLADE_ENV}
        return self.process(peers.blade(), env)

    def check(self, reply: str) -> None:
        if reply.startswith("Error:"):
            raise ServerRefuses(reply)

    async def day(self, calendar: str, day: date) -> list[Listed]:
        reply = await self.send(call("cal_events", calendar=calendar, **self.whole(day)))
        return [Listed(uid, title) for title, uid in re.findall(r"\| (.*?) \|.* uid=(\S+)", reply)]

    def create(self, request: Request) -> Call:
        return call(
            "cal_create",
            calendar=request.calendar,
            **self.details(request, "title"),
            recurrence_rule=request.repeat,
            attendees=request.guests and [{"email": guest} for guest in request.guests],
            alarm_minutes=request.reminder,
        )

    def change(self, request: Request, event: Listed) -> Call:
        if request.do == "refile":
            between = {"from_calendar": request.calendar, "to_calendar": request.to_calendar}
            return call("cal_move", event_uid=event.id, **between, confirm=True)
        target = {"event_uid": event.id, "calendar": request.calendar}
        if request.do == "cancel":
            return call("cal_delete", **target, confirm=True)
        return call("cal_update", **target, **self.details(request, "title"))


class CalScheduler(Peer):
    name = "cal-scheduler-mcp"
    lacks: ClassVar = {"refile", "guests", "reminder"}

    def connect(self) -> AbstractAsyncContextManager[Client]:
        env = {"CALDAV_BASE_URL": self.account.url, "CAL_DEFAULT_TZ": self.zone.key}
        return self.process(peers.cal_scheduler(), env)

    async def day(self, calendar: str, day: date) -> list[Listed]:
        reply = await self.send(call("list_events", calendar=calendar, **self.whole(day)))
        return [Listed(each["uid"], each["summary"], each["start"]) for each in json.loads(reply)["events"]]

    def create(self, request: Request) -> Call:
        return call("create_event", calendar=request.calendar, **self.details(request), rrule=request.repeat)

    def change(self, request: Request, event: Listed) -> Call:
        target = {"uid": event.id, "calendar": request.calendar}
        match request.do, request.scope:
            case "cancel", "this":
                return call("exclude_occurrence", **target, occurrence=event.start)
            case "cancel", _:
                return call("delete_event", **target)
            case "move", "this":
                return call(
                    "move_occurrence", **target, occurrence=event.start, new_start=self.iso(request.start)
                )
        return call("update_event", **target, **self.details(request))


class CaldavMcp(Peer):
    name = "caldav-mcp"
    lacks: ClassVar = {"this", "refile", "guests", "reminder"}
    offset = True

    def connect(self) -> AbstractAsyncContextManager[Client]:
        return self.process(peers.caldav_mcp(), {"CALDAV_BASE_URL": self.account.url})

    async def day(self, calendar: str, day: date) -> list[Listed]:
        reply = await self.send(call("list-events", calendarUrl=self._url(calendar), **self.whole(day)))
        return [Listed(event["uid"], event["summary"]) for event in json.loads(reply)]

    def create(self, request: Request) -> Call:
        details = self.details(request)
        if request.all_day and request.start and request.end:
            # It takes the dates in UTC, where local midnight may be the day before.
            details |= self.span(
                *(datetime.combine(day, _NOON) for day in (request.start, request.end - _DAY))
            )
        return call(
            "create-event",
            calendarUrl=self._url(request.calendar),
            **details,
            wholeDay=request.all_day or None,
            recurrenceRule=request.repeat and self._rule(request.repeat),
        )

    def change(self, request: Request, event: Listed) -> Call:
        target = {"uid": event.id, "calendarUrl": self._url(request.calendar)}
        if request.do == "cancel":
            return call("delete-event", **target)
        return call("update-event", **target, **self.details(request))

    def _url(self, calendar: str) -> str:
        return str(self.account.calendar(calendar).url)

    @staticmethod
    def _rule(rule: str) -> dict[str, object]:
        parts = vRecur.from_ical(rule).items()
        return {name.lower(): values if name.startswith("BY") else values[0] for name, values in parts}


class CalendarMcp(Peer):
    name = "calendar-mcp"
    lacks: ClassVar = {"this", "refile", "guests", "reminder", "repeat"}

    def connect(self) -> AbstractAsyncContextManager[Client]:
        env = {
            "CALENDAR_MCP_URL": self.account.home,  # it does not look for the principal
            "CALENDAR_MCP_USERNAME": self.account.username,
            "CALENDAR_MCP_PASSWORD": self.account.password,
            "CALENDAR_MCP_TIMEZONE": self.zone.key,
        }
        return self.process(peers.calendar_mcp(), env)

    def check(self, reply: str) -> None:
        if "error" in json.loads(reply):
            raise ServerRefuses(reply)

    async def day(self, calendar: str, day: date) -> list[Listed]:
        """It lists from today on, and a series by its first date."""
        ahead = (day - date.today()).days + 2
        reply = await self.send(call("get_events", calendar_id=calendar, days_ahead=ahead))
        return [
            Listed(event["uid"], event["summary"])
            for event in json.loads(reply)["events"]
            if event["dtstart"].startswith(day.isoformat()) or event["rrule"]
        ]

    def create(self, request: Request) -> Call:
        details = self.details(request)
        return call("create_event", calendar_id=request.calendar, **details, all_day=request.all_day)

    def change(self, request: Request, event: Listed) -> Call:
        target = {"uid": event.id, "calendar_id": request.calendar}
        if request.do == "cancel":
            return call("delete_event", **target)
        return call("update_event", **target, **self.details(request))
