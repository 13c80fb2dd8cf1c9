"""A person at the approval page or the card, without a real browser."""

import html
import json
import re
import signal
import subprocess
from contextlib import asynccontextmanager

import anyio
import httpx2
from mcp.client.extension import advertise
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID

from tests.support.client import CALWARDEN
from tests.support.stored import day

DRAWS_CARDS = {"extensions": [advertise(EXTENSION_ID, {"mimeTypes": [APP_MIME_TYPE]})]}
MARKUP = "<img src=x onerror=alert(1)></style><script>alert(2)</script>\"'&amp;{{7*7}}"
MARKUP_IN_BRIEF = MARKUP.replace('"', "")  # a heading or a label holds no double quotation mark


async def lunch(assistant, title="Lunch", **more):
    """The id of a new plan."""
    request = {
        "title": title,
        "start": day(1, "12:00").isoformat(),
        "duration_minutes": 60,
        "calendar": "Work",
    }
    return (await assistant.plan("preview_create", **request | more))["plan_id"]


async def eventually(condition):
    with anyio.fail_after(60):
        while not (found := condition()):  # noqa: ASYNC110
            await anyio.sleep(0.02)
    return found


@asynccontextmanager
async def meanwhile(call):
    """Run `call` beside the block, and wait for its end. The dict then holds its result."""
    result = {}

    async def run():
        result.update(await call)

    async with anyio.create_task_group() as group:
        group.start_soon(run)
        yield result


@asynccontextmanager
async def reviewing(env):
    """`calwarden review`, until the block ends with Ctrl-C."""
    async with await anyio.open_process([CALWARDEN, "review"], env=env, stderr=subprocess.STDOUT) as process:
        try:
            yield
        finally:
            process.send_signal(signal.SIGINT)
        printed = b"".join([chunk async for chunk in process.stdout]).decode()
    assert "127.0.0.1" not in printed and "Traceback" not in printed, printed


class Browser:
    """Stands as BROWSER. It notes each link, and chatters as real ones do."""

    def __init__(self, installation, then="", **settings):
        self._links = installation.folder / "links"
        self._links.touch()
        script = installation.folder / "browser"
        script.write_text(
            f'#!/bin/sh\necho chatter; echo "$1" >&2\nenv > "{self._links}.env"\n'
            f'echo "$1" >> "{self._links}"\n{then}\n'
        )
        script.chmod(0o700)
        installation.env |= {"BROWSER": str(script), "DISPLAY": "", "WAYLAND_DISPLAY": ""}
        installation.configure(open_browser=True, **settings)

    @property
    def links(self):
        return self._links.read_text().split()

    @property
    def environment(self):
        return self._links.with_suffix(".env").read_text()

    async def link(self, number=1):
        return (await eventually(lambda: self.links[number - 1 :]))[0]

    async def tab(self, number=1):
        return await Tab.at(await self.link(number))


async def fetch(method, url, **options):
    async with httpx2.AsyncClient(trust_env=False, follow_redirects=True, timeout=60, verify=False) as http:
        return await http.request(method, url, **options)


class Sheet:
    def __init__(self, markup):
        self.markup = markup
        self.text = " ".join(
            html.unescape(
                re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]*>", " ", markup.replace("</span><span>", ""))
            ).split()
        )
        self.buttons = set(re.findall(r'name="action" value="(\w+)"', markup))
        self.state = "".join(re.findall(r'data-state="(\w+)"', markup))


class Tab(Sheet):
    def __init__(self, reply):
        super().__init__(reply.text)
        self.reply, self.url = reply, str(reply.url)
        self.origin = f"http://127.0.0.1:{reply.url.port}"
        self.digest = "".join(re.findall(r'name="digest" value="(\w+)"', reply.text))

    @classmethod
    async def at(cls, url):
        return cls(await fetch("GET", url))

    async def click(self, action):
        data = {"action": action, "digest": self.digest}
        return Tab(await fetch("POST", self.url, data=data, headers={"Origin": self.origin}))

    async def follow(self, words):
        links = re.findall(r'(?s)<a [^>]*href="([^"]+)">(.*?)</a>', self.markup)
        return await Tab.at(self.origin + next(path for path, label in links if words in label))


class Card(Sheet):
    """Makes the calls that the card's script makes."""

    def __init__(self, assistant, reply):
        assert "calwarden/card" in reply.meta, reply.structured_content
        drawn = reply.meta["calwarden/card"]
        super().__init__(drawn["html"])
        self.assistant, self.reply = assistant, reply
        self.plan_id, self.secret = drawn.get("plan_id"), drawn.get("secret")
        self.phase, self.is_line = drawn.get("phase"), "<form" not in self.markup

    @classmethod
    async def of(cls, assistant, plan_id):
        return cls(assistant, await assistant.client.call_tool("card_show", {"plan_id": plan_id}))

    @classmethod
    async def with_call(cls, assistant, tool, **arguments):
        """The card that comes with a call of `tool`, in a host that passes on only the result's text."""
        text = (await assistant.client.call_tool(tool, arguments)).content[0].text
        call = {"result": text, "arguments": json.dumps(arguments)}
        card = cls(assistant, await assistant.client.call_tool("card_show", call))
        card.result = json.loads(text)
        return card

    async def come_back(self):
        """The card once it has asked whether it is outdated."""
        asked = {"plan_id": self.plan_id, "phase": self.phase}
        reply = await self.assistant.client.call_tool("card_show", asked)
        return Card(self.assistant, reply) if reply.meta["calwarden/card"] else self

    async def click(self, action, **more):
        arguments = {"plan_id": self.plan_id, "action": action, "secret": self.secret or "", **more}
        return Card(self.assistant, await self.assistant.client.call_tool("card_act", arguments))
