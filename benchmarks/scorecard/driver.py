"""What the assistant needs of a server: how to find an event, and which call writes."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any, ClassVar

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp_types import ElicitRequestParams, ElicitResult, TextContent

from benchmarks.scorecard.calendars import Calendars
from benchmarks.scorecard.scenarios import Request


class ServerAsks(Exception):
    pass


class ServerRefuses(Exception):
    pass


class AssistantAsks(Exception):
    """The server needs a value that the user has not given, and the assistant invents none."""


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]


def call(tool: str, /, **arguments: object) -> Call:
    return Call(tool, {name: value for name, value in arguments.items() if value is not None})


@dataclass(frozen=True)
class Listed:
    id: str
    title: str
    start: str = ""


@dataclass
class Conversation:
    """One scenario's calls, and its person, who approves every form that does not show `refuses`."""

    refuses: str | None = None
    calls: list[tuple[Call, str]] = field(default_factory=list)  # each with its reply
    forms: list[str] = field(default_factory=list)

    def approves(self, form: str) -> bool:
        self.forms.append(form)
        return not self.refused

    @property
    def refused(self) -> bool:
        return self.refuses is not None and any(self.refuses in form for form in self.forms)


class Driver(ABC):
    """One server, for one user."""

    name: ClassVar[str]
    lacks: ClassVar[set[str]] = set()  # of "this", "refile", "guests", "reminder" and "repeat"
    needs_id: ClassVar[bool] = True

    def __init__(self, calendars: Calendars, folder: Path) -> None:
        self.calendars = calendars
        self.account = calendars.account
        self.zone = calendars.user.zone
        self.folder = folder
        self.conversation = Conversation()

    @abstractmethod
    def connect(self) -> AbstractAsyncContextManager[Client]: ...

    @abstractmethod
    async def day(self, calendar: str, day: date) -> list[Listed]: ...

    @abstractmethod
    async def prepare(self, request: Request, event: Listed | None) -> Call:
        """The call that writes, after any that have to come before it."""

    def check(self, reply: str) -> None:  # noqa: B027
        """Raise if a reply that is not flagged as an error is a question or a refusal."""

    def offers(self, request: Request) -> bool:
        return not self.lacks & {request.do, request.scope, *request.model_fields_set}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.connect() as self._client:
            yield

    async def send(self, call: Call) -> str:
        result = await self._client.call_tool(call.tool, call.arguments)
        reply = "".join(part.text for part in result.content if isinstance(part, TextContent))
        self.conversation.calls.append((call, reply))
        if result.is_error:
            raise ServerRefuses(reply)
        self.check(reply)
        return reply

    async def _person(self, context: object, params: ElicitRequestParams) -> ElicitResult:
        return ElicitResult(action="accept", content={"approve": self.conversation.approves(params.message)})

    @asynccontextmanager
    async def process(self, command: list[str], env: Mapping[str, str]) -> AsyncIterator[Client]:
        login = {"CALDAV_USERNAME": self.account.username, "CALDAV_PASSWORD": self.account.password}
        machine = {"HOME": str(self.folder), "TZ": self.zone.key}
        server = StdioServerParameters(command=command[0], args=command[1:], env={**login, **machine, **env})
        with (self.folder / "stderr.log").open("a") as log:
            async with Client(
                stdio_client(server, log), mode="legacy", elicitation_callback=self._person
            ) as client:
                yield client

    def iso(self, moment: date | None, *, offset: bool = False) -> str | None:
        """Local time, with its offset if the server wants one. A slip's Z stays."""
        if offset and isinstance(moment, datetime) and not moment.tzinfo:
            moment = moment.replace(tzinfo=self.zone)
        return moment.isoformat().replace("+00:00", "Z") if moment else None
