"""The `confirm` tool: when a plan lacks only a person's approval, find a way to ask them."""

import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

from mcp_types import CallToolRequestParams, InputRequiredResult

from adapters.folders import default_state_dir
from guards import outcome, requests
from guards.language import say
from guards.results import Question, Result
from server.flows.confirm import Waiting, confirm
from server.flows.service import Call
from server.tools import form


async def confirm_with_approval(
    call: Call, request: requests.Confirm, context: form.Context, params: CallToolRequestParams
) -> Result | InputRequiredResult:
    if request.plan_id is None:
        call.questions.add(
            Question("plan_id", "missing", say("Which plan? Take its plan_id from a preview."))
        )
    call.questions.ask()
    assert request.plan_id
    await form.take_answer(call, params, request.plan_id)
    result = await confirm(call, request.plan_id)
    if isinstance(result, Waiting) and form.is_offered(context):
        answered = await form.ask(call, context, result)
        if isinstance(answered, InputRequiredResult):
            return answered
        if answered:
            result = await confirm(call, request.plan_id)
    return _by_terminal(call, result) if isinstance(result, Waiting) else result


def _by_terminal(call: Call, waiting: Waiting) -> Result:
    command = approve_command(waiting.record.id, call.service.folder)
    message = say(
        "Nothing has changed yet. To approve, the user runs this in their own terminal: {command} "
        "Then call confirm again.",
        command=f"`{command}`",
    )
    data = outcome.waiting(waiting.record, waiting.plan, call.settings.zone)
    return Result("needs_approval", message, data | {"command": command})


def approve_command(plan_id: str, folder: Path) -> str:
    """Works as it stands: the user's terminal has neither this server's PATH nor its environment."""
    words = [str(Path(sysconfig.get_path("scripts")) / "calwarden"), "approve", plan_id]
    if folder != default_state_dir():
        words += ["--state-dir", str(folder)]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
