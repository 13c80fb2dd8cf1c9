"""What each user does, and what the calendar server has to hold afterwards."""

import asyncio
import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from random import Random

import httpx2

from benchmarks.stdio import Json
from tests.support.accounts import Account

CALENDAR = "Work"
WEEK = {"start": "2031-03-03", "end": "2031-03-09", "limit": 200}

_USERNAME = re.compile(r"\bu[0-9a-f]{10}\b")  # every title that a user writes has their name in it

Timings = defaultdict[str, list[float]]


class Wrong(Exception):
    pass


@dataclass
class User:
    account: Account
    token: str
    replicas: list[str]
    http: httpx2.AsyncClient
    random: Random
    timings: Timings = field(default_factory=lambda: defaultdict(list))
    written: list[str] = field(default_factory=list)  # the titles that confirm called done
    plan_id: str = ""
    event_id: str = ""

    async def call(
        self, tool: str, expected: str, replica: str | None = None, /, **arguments: object
    ) -> Json:
        """On any replica. `syncing` asks for another try, and the wait counts."""
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        message["params"] = {"name": tool, "arguments": arguments}
        headers = {"Authorization": f"Bearer {self.token}", "Accept": "application/json, text/event-stream"}
        began, result = time.perf_counter(), {"reason": "syncing"}
        while result.get("reason") == "syncing":
            address = f"{replica or self.random.choice(self.replicas)}/mcp"
            text = (await self.http.post(address, json=message, headers=headers)).raise_for_status().text
            reply = text.rpartition("\ndata: ")[2].partition("\n")[0]  # of a stream, or else all of it
            result = json.loads(reply)["result"]["structuredContent"]
        self.timings[tool.partition("_")[0]].append(time.perf_counter() - began)
        if result["status"] != expected or set(_USERNAME.findall(text)) - {self.account.username}:
            raise Wrong(f"{self.account.username}: {tool} should be {expected}, and gave {text[:600]}")
        return result

    async def round(self, pause: float) -> None:
        """Seven calls: create an event, confirming on both replicas at once, then find and rename it."""

        async def after_a_pause(tool: str, expected: str, **arguments: object) -> Json:
            await asyncio.sleep(self.random.uniform(0, 2 * pause))
            return await self.call(tool, expected, **arguments)

        number = len(self.written)
        draft, final = (f"{word} {self.account.username} {number}" for word in ("Draft", "周会"))
        await after_a_pause("list_events", "ok", **WEEK)
        when = {"start": f"2031-03-04T{number + 1:02}:00", "duration_minutes": 30}
        plan_id = (await after_a_pause("preview_create", "ready", title=draft, **when))["plan_id"]
        await asyncio.sleep(self.random.uniform(0, 2 * pause))
        await asyncio.gather(*(self.call("confirm", "done", each, plan_id=plan_id) for each in self.replicas))
        events = (await after_a_pause("list_events", "ok", **WEEK))["events"]
        own = {event["title"]: event["id"] for event in events if _USERNAME.search(event["title"])}
        if list(own) != [*self.written, draft]:
            raise Wrong(f"{self.account.username} wrote {[*self.written, draft]}, and was shown {list(own)}")
        self.event_id = own[draft]
        renaming = await after_a_pause("preview_update", "ready", event_id=self.event_id, title=final)
        self.plan_id = renaming["plan_id"]
        await after_a_pause("confirm", "done", plan_id=self.plan_id)
        self.written.append(final)

    async def read_heavily(self) -> None:
        """Until it is cancelled: on both replicas, which each need a first sync."""
        for turn in count():
            replica = self.replicas[turn % 2]
            await self.call("list_events", "ok", replica, start="2029-01-01", end="2033-12-31", limit=200)
            await self.call("find_free_slots", "ok", replica, **WEEK | {"limit": 5}, duration_minutes=30)
            await self.call("find_contacts", "ok", replica, query="Alice")

    async def try_ids_of(self, neighbour: "User") -> None:
        await self.call("confirm", "blocked", plan_id=neighbour.plan_id)
        await self.call("get_event", "needs_clarification", event_id=neighbour.event_id)

    def check(self, objects_at_first: int, writes_sent: int) -> None:
        """Against the server's own files."""
        files = list(self.account.host.files(self.account.calendar(CALENDAR).url).glob("*.ics"))
        titles = [
            title for file in files for title in re.findall(r"(?m)^SUMMARY:(.*)", file.read_text("utf-8"))
        ]
        found = sorted(filter(_USERNAME.search, titles)), len(files) - objects_at_first, writes_sent
        expected = sorted(self.written), len(self.written), 2 * len(self.written)
        if found != expected:
            raise Wrong(
                f"{self.account.username}: titles, new objects and writes are {found}, not {expected}"
            )
