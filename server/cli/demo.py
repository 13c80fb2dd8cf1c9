"""`calwarden demo`: a scripted assistant makes three requests and one that is refused, over real MCP."""

import json
import sys
import tempfile
from contextlib import suppress
from typing import Any

import anyio
import typer
from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import ConnectionClosedError
from mcp_types import ElicitRequestParams, ElicitResult
from rich.console import Console
from rich.panel import Panel
from rich.prompt import Confirm, IntPrompt, Prompt
from rich.text import Text

from guards.model.i18n import say
from guards.model.results import Failed
from server.cli.interrupts import interruptible
from server.config.settings import environment

Json = dict[str, Any]

_INHERITED = ("CALWARDEN_TIMEZONE", "CALWARDEN_LANGUAGE", "TZ", "LANG", "LC_ALL")


def play() -> None:
    tour = Tour(_Console(highlight=False, markup=False, emoji=False))
    with tempfile.TemporaryDirectory(prefix="calwarden-demo-") as folder:
        try:
            anyio.run(tour.run, folder)
        except ExceptionGroup as group:
            cause = _first_in(group)
            if isinstance(cause, ConnectionClosedError):  # the server has said why
                raise typer.Exit(1) from None
            raise cause from None


def _first_in(error: Exception) -> Exception:
    """Unwrap an exception from the groups that the MCP client's task groups put around it."""
    return _first_in(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Fall silent, as after `| head`, but do not exit: inside the client that prints a traceback."""
        with suppress(SystemExit):
            super().on_broken_pipe()


class Tour:
    """Plays the assistant and, where there is no terminal, the person too."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.attended = sys.stdin.isatty() and sys.stdout.isatty()
        self.left = False  # the person pressed Ctrl-C at a form

    async def run(self, folder: str) -> None:
        self.console.print(
            say("A real MCP client, Calwarden and a local Radicale. The assistant is a script.")
        )
        if not self.attended:
            self.console.print(say("There is no terminal, so the demo plays the person too."))
        server = StdioServerParameters(
            command=sys.executable,
            args=["-P", "-m", "server", "serve", "--demo", "--state-dir", folder],
            env={name: value for name, value in environment().items() if name in _INHERITED},
        )
        async with Client(server, elicitation_callback=self.approve) as self.client:
            await self.tour()
        self.console.rule()
        self.console.print(
            say(
                "That was a sample. To connect your own calendar, run `calwarden setup`, "
                "or in a clone `python3 dev.py setup`."
            )
        )

    async def tour(self) -> None:
        await self.show_tomorrow()
        await self.request(
            say("明天和 Alex 开个会 (meet Alex tomorrow)"),
            "preview_create",
            {"title": "和 Alex 开会", "start": "明天", "attendees": ["Alex"]},
        )
        await self.request(
            say("把明天与小林的会改到下午，其他会别动 (move tomorrow's meeting with 小林 to the afternoon)"),
            "preview_reschedule",
            {"match_date": "明天", "match_person": "小林", "start": "下午"},
        )
        await self.request(
            say("Cancel the all hands. I'm sure."),
            "preview_cancel",
            {"match_text": "all hands", "confidence": 0.98},
        )
        await self.request(
            say("I'm off the two days after tomorrow. Cancel everything except the dentist."),
            "preview_cancel",
            {
                "which": "all",
                "match_date": say("the two days after tomorrow"),
                "except_text": ["the dentist"],
            },
        )
        await self.show_tomorrow()

    async def call(self, tool: str, arguments: Json) -> Json:
        self.console.print(f"→ {tool} {json.dumps(arguments, ensure_ascii=False)}", style="dim")
        result: Json = (await self.client.call_tool(tool, arguments)).structured_content or {}
        if self.left:
            raise typer.Abort
        if result["status"] == "failed":
            raise Failed(result["reason"], result["message"])
        said = "" if result["status"] in ("ok", "needs_clarification") else f": {result['message']}"
        style = {"done": "green", "preview_only": "red"}.get(result["status"], "cyan")
        self.console.print(f"← {result['status']}{said}", style=style)
        return result

    async def show_tomorrow(self) -> None:
        self.console.rule(say("Tomorrow, as the server holds it"))
        for event in (await self.call("list_events", {"start": "tomorrow"}))["events"]:
            people = ", ".join(event.get("people", []))
            self.console.print(f"  {event['start'][11:16]}–{event['end'][11:16]}  {event['title']}  {people}")

    async def request(self, words: str, tool: str, arguments: Json) -> None:
        """Make one request: preview it, answer its questions, and confirm the plan."""
        self.console.rule()
        self.console.print(say("User: {words}", words=words), style="bold")
        result = await self.call(tool, arguments)
        while result["status"] == "needs_clarification":
            for question in result["questions"]:
                answer, field = self.answer(question), question["field"]
                arguments = arguments | {field: [answer] if field in ("attendees", "acknowledge") else answer}
            result = await self.call(tool, arguments)
        if result["status"] == "needs_approval":
            await self.call("confirm", {"plan_id": result["plan_id"]})

    def answer(self, question: Json) -> Any:
        options = question["options"]
        self.console.print(f"? {question['question']}", style="yellow")
        if not options:
            if not self.attended:
                raise Failed("internal", question["question"])
            with interruptible():
                return Prompt.ask("  " + say("Answer"), console=self.console)
        for number, option in enumerate(options, 1):
            self.console.print(f"    {number}. {option['label']}")
        labels = [option["label"] for option in options]
        chosen = labels.index("Work") + 1 if "Work" in labels else 1
        if self.attended:
            numbers = [str(number + 1) for number in range(len(options))]
            with interruptible():
                chosen = IntPrompt.ask(
                    "  " + say("Choose"), choices=numbers, default=chosen, console=self.console
                )
        else:
            self.console.print("  " + say("The demo, as the person, chooses {number}.", number=chosen))
        return options[chosen - 1]["value"]

    async def approve(self, context: object, params: ElicitRequestParams) -> ElicitResult:
        """Answer the server's approval form."""
        self.console.print(Panel(Text(params.message), title=say("Calwarden asks the person"), expand=False))
        if self.attended:
            try:
                with interruptible():
                    agreed = Confirm.ask("  " + say("Approve?"), default=False, console=self.console)
            except typer.Abort:
                self.left = True
                return ElicitResult(action="cancel")
        else:
            self.console.print("  " + say("The demo, as the person, approves."))
            agreed = True
        return ElicitResult(action="accept", content={"approve": agreed})
