"""The first things that a newcomer runs."""

import json
import re
import socket
import subprocess
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.support.client import CALWARDEN, Assistant, Person
from tests.support.stored import day
from tests.support.terminal import Terminal

pytestmark = pytest.mark.anyio

EXAMPLE = Path(__file__).parents[2] / "claude_desktop_config.example.json"


def outcomes(shown):
    return re.findall(r"← (done|preview_only|blocked)", shown)


async def test_without_a_terminal_the_demo_plays_the_person_and_leaves_the_users_account_alone(
    calwarden, proxy
):
    ran = await calwarden.command("demo")
    shown = ran.stdout.decode()
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert "plays the person" in shown and "明天和 Alex 开个会" in shown and "小林" in shown
    assert outcomes(shown) == ["done", "done", "preview_only", "done"]
    assert ". Delete “Design workshop”" in shown and "“All hands” is skipped" in shown
    assert proxy.requests == [] and not calwarden.state_dir.exists()


@pytest.mark.parametrize(("language", "readme"), [("en", "README.md"), ("zh", "README.zh.md")])
async def test_the_readmes_request_is_the_demos_and_its_days_go_in_the_users_words(
    calwarden, language, readme
):
    calwarden.env["CALWARDEN_LANGUAGE"] = language
    shown = (await calwarden.command("demo")).stdout.decode()
    request = re.search(r"```text\n\S+ +(.+)", EXAMPLE.with_name(readme).read_text("utf-8"))[1]
    days = re.search(r'"which": "all", "match_date": "(.+?)"', " ".join(shown.split()))[1]
    assert request in " ".join(shown.split()) and days in request
    assert outcomes(shown)[-1] == "done" and re.search(r"3\. \S+ ?“Design workshop”", shown)


async def test_a_server_that_cannot_start_ends_the_demo_with_its_reason_alone(calwarden):
    calwarden.env["CALWARDEN_TIMEZONE"] = "Atlantis"
    ran = await calwarden.command("demo")
    assert ran.returncode == 1 and b"Atlantis" in ran.stderr and b"Traceback" not in ran.stderr


def test_the_demo_ends_quietly_when_its_output_is_no_longer_read(calwarden):
    ran = subprocess.run(
        ["sh", "-c", '"$0" demo | head -4', CALWARDEN], env=calwarden.env, capture_output=True
    )
    assert ran.stdout.count(b"\n") == 4 and ran.stderr == b""


def test_at_a_terminal_the_person_answers_and_may_leave(calwarden):
    with Terminal([CALWARDEN, "demo"], calwarden.env) as terminal:
        for question, answer in [*[("Choose", "")] * 4, ("Approve?", "n"), *[("Choose", "")] * 2]:
            terminal.answer(question, answer)
        terminal.wait_for("Approve?")
        terminal.interrupt()
        status, shown = terminal.finish(), terminal.shown
    assert status != 0 and "Traceback" not in shown and "plays the person" not in shown
    assert outcomes(shown) == ["blocked"]


async def test_a_plan_on_the_sample_calendar_outlives_its_process_and_radicale_does_not(calwarden):
    server = StdioServerParameters(command=CALWARDEN, args=["serve", "--demo"], env=calwarden.env)
    async with Client(server) as client:
        plan = await Assistant(client, None).plan("preview_reschedule", match_text="产品评审", start="16:00")
    async with Client(server, elicitation_callback=Person()) as client:
        assistant = Assistant(client, None)
        assert (await assistant.confirm(plan_id=plan["plan_id"]))["status"] == "done"
        (moved,) = (await assistant.list_events(query="产品评审"))["events"]
    assert moved["start"] == day(1, "16:00").isoformat()
    (log,) = calwarden.state_dir.rglob("radicale.log")
    port = int(re.search(r"Listening on \D*127\.0\.0\.1:(\d+)", log.read_text())[1])
    socket.create_server(("127.0.0.1", port)).close()  # raises while Radicale holds its port


async def test_the_server_starts_from_the_example_for_claude_desktop(account, tmp_path):
    account.add_calendar("Work")
    example = json.loads(EXAMPLE.read_text("utf-8"))["mcpServers"]["calwarden"]
    mine = {
        "CALDAV_URL": account.url,
        "CALDAV_USERNAME": account.username,
        "CALDAV_PASSWORD": account.password,
    }
    assert Path(example["command"]).name == "calwarden" and example["env"].keys() >= mine.keys()
    env = example["env"] | mine | {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    server = StdioServerParameters(command=CALWARDEN, args=example["args"], env=env, cwd="/")
    async with Client(server, mode="legacy") as client:
        result = await Assistant(client, None).list_calendars()
    assert result["calendars"] == [
        {"name": "Work", "access": "write", "counts_as_busy": True, "holds": ["events"]}
    ]
