"""The `confirm` tool: when a plan lacks only a person's approval, find one way to ask them.

The channels are tried in the order in which they stand here: card, form, page. Each gives None where it
cannot reach the person. The terminal needs no asking: its command is in every result that still waits.
"""

import shlex
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
from mcp_types import CallToolRequestParams, InputRequiredResult

from adapters import browser
from adapters.folders import default_state_dir
from guards.model.i18n import say
from guards.model.results import Question, Result
from guards.render import tool_results
from guards.request import arguments
from server.flows import approve
from server.flows.call import Call
from server.flows.confirm import Waiting, confirm, report_unknown_on_error
from server.flows.review import PlanReview
from server.runtime.context import Service, now
from server.tools import capabilities, elicitation
from server.tools.capabilities import Context

if TYPE_CHECKING:
    from server.web.loopback import Loopback

WAIT_SECONDS = 50.0  # clients give up on a call from 60 s
CARD_LOADS_WITHIN = timedelta(seconds=5)

_CARD = "(card)"  # among the clients that a plan's record has asked


@dataclass(frozen=True)
class Asked:
    """The question is with the person, and `message` tells the model where."""

    message: str


class Approval:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._last_form: elicitation.OpenForm | None = None

    async def confirm(
        self, call: Call, request: arguments.Confirm, context: Context, params: CallToolRequestParams
    ) -> Result | InputRequiredResult:
        if request.plan_id is None:
            call.questions.add(
                Question("plan_id", "missing", say("Which plan? Take its plan_id from a preview."))
            )
        call.questions.ask()
        assert request.plan_id
        plan_id = request.plan_id
        return await report_unknown_on_error(
            call, plan_id, lambda: self._confirm(call, plan_id, context, params)
        )

    async def _confirm(
        self, call: Call, plan_id: str, context: Context, params: CallToolRequestParams
    ) -> Result | InputRequiredResult:
        saw_form = await elicitation.take_answer(call, params, plan_id)
        result = await confirm(call, plan_id)
        if not isinstance(result, Waiting):
            return result
        asked = _dismissed() if saw_form else await self._ask(call, context, result)
        if isinstance(asked, InputRequiredResult):
            return asked
        if await self._is_decided(result):
            result = await confirm(call, plan_id)
        return self._still_waiting(call, result, asked) if isinstance(result, Waiting) else result

    async def _is_decided(self, waiting: Waiting) -> bool:
        latest = await self.service.ledger.plan(waiting.record.id, [waiting.record.user])
        return latest is not None and approve.is_decided(latest)

    async def _ask(
        self, call: Call, context: Context, waiting: Waiting
    ) -> Asked | InputRequiredResult | None:
        # A host draws the card for every confirm, so a form beside it would ask twice.
        channels = [self._by_card, self._by_form, self._by_page]
        if self._last_form and self._last_form.lost_to_page:
            channels = [self._by_card, self._by_page, self._by_form]
        for channel in channels:
            if asked := await channel(call, context, waiting):
                return asked
        return None

    async def _by_card(self, call: Call, context: Context, waiting: Waiting) -> Asked | None:
        """Does not wait for the click, since a host may draw the card only once the call has ended."""
        if not capabilities.draws_cards(context):
            return None
        ledger, record = self.service.ledger, waiting.record
        if offered := record.progress.asks.get(_CARD):
            # Some hosts declare cards and draw none. One that is drawn fetches a secret.
            with anyio.move_on_after((offered.at + CARD_LOADS_WITHIN - now()).total_seconds()):
                record = await approve.until(ledger, record, lambda latest: latest.progress.card_secrets)
            if not record.progress.card_secrets:
                return None
        else:
            await approve.ask_once(ledger, record, _CARD)
        return Asked(
            say(
                "The user is asked on the card in this chat, and approving there applies the plan. Ask them "
                "to decide there, and wait. If they say that they see no card, call confirm again."
            )
        )

    async def _by_form(
        self, call: Call, context: Context, waiting: Waiting
    ) -> Asked | InputRequiredResult | None:
        if not capabilities.shows_forms(context):
            return None
        opened = await elicitation.ask(call, context, waiting)
        if not isinstance(opened, elicitation.OpenForm):
            return opened
        self._last_form = opened
        with sync_timeout(call) as wait:
            await opened.ended()
        if not wait.cancelled_caught:
            return _dismissed() if opened.was_read or await self._is_decided(waiting) else None
        return Asked(
            say(
                "The user has not answered the approval form yet, and still can. Call confirm again once "
                "they have, or if they say that they see no form."
            )
        )

    async def _by_page(
        self, call: Call, context: Context, waiting: Waiting
    ) -> Asked | InputRequiredResult | None:
        if not (call.settings.open_browser and browser.may_exist()):
            return None
        record, page = waiting.record, self._page
        with anyio.CancelScope(shield=True):  # a plan that is marked as having a tab has to get one
            if page.tabs.claim(record) and not await page.open(record.id):
                page.tabs.release(record.id)
                return None
        with sync_timeout(call):
            await approve.until(self.service.ledger, record, approve.is_at_rest)
            await page.answered(record.id)
        return Asked(
            say(
                "The plan is open in the user's browser, and approving there applies it. Ask them to decide "
                "there, and then call confirm again for the result."
            )
        )

    def _still_waiting(self, call: Call, waiting: Waiting, asked: Asked | None) -> Result:
        command = approve_command(waiting.record.id, call.service.folder)
        if asked:
            message = say(
                "Nothing has changed yet. {how} They can also approve in their own terminal: {command}",
                how=asked.message,
                command=f"`{command}`",
            )
        else:
            message = say(
                "Nothing has changed yet. To approve, the user runs this in their own terminal: {command} "
                "Then call confirm again.",
                command=f"`{command}`",
            )
        data = tool_results.waiting(waiting.record, waiting.plan, call.settings.zone)
        return Result("needs_approval", message, data | {"command": command})

    @cached_property
    def _page(self) -> "Loopback":
        from server.web.loopback import Loopback

        return Loopback(PlanReview(self.service, "page"))


def sync_timeout(call: Call) -> anyio.CancelScope:
    """For all of a call's waiting together."""
    return anyio.move_on_after(WAIT_SECONDS - (now() - call.now).total_seconds())


def _dismissed() -> Asked:
    return Asked(say("The user closed the form without deciding. Call confirm again only if they ask."))


def approve_command(plan_id: str, folder: Path) -> str:
    """Works as it stands: the user's terminal has neither this server's PATH nor its environment."""
    words = [str(Path(sysconfig.get_path("scripts")) / "calwarden"), "approve", plan_id]
    if folder != default_state_dir():
        words += ["--state-dir", str(folder)]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
