"""Approval over HTTP. The page's address is no secret: the page opens only for the plan's owner."""

from mcp_types import ElicitRequest, ElicitRequestURLParams, InputRequiredResult
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from adapters.tasks import task_group
from guards.model.i18n import say
from guards.model.results import Result
from guards.render import tool_results
from server.flows import approve
from server.flows.call import Call
from server.flows.confirm import Waiting
from server.hosted.core import paths
from server.hosted.mcp.caller import Caller, Context
from server.tools.channels import Approval, Asked, sync_timeout

_KEY = "page"


class HostedApproval(Approval):
    def __init__(self, caller: Caller) -> None:
        super().__init__(caller.visitor.service)
        self._caller = caller

    async def _by_page(
        self, call: Call, context: Context, waiting: Waiting
    ) -> Asked | InputRequiredResult | None:
        """By URL elicitation, where accepting means only that the link was opened."""
        modes = self._caller.client_capabilities.elicitation
        if modes is None or modes.url is None:
            return None
        ledger, record = self.service.ledger, waiting.record
        link = ElicitRequestURLParams(
            message=say("Open Calwarden's page to see this change, and approve or reject it there."),
            url=self._address(waiting),
        )
        is_new = await approve.ask_once(ledger, record, f"(link) {self._caller.visitor.sign_in.id}")
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            if is_new:
                return InputRequiredResult(input_requests={_KEY: ElicitRequest(params=link)})
            answers = (context.params or {}).get("inputResponses") or {}
            if answers.get(_KEY, {}).get("action") == "accept":
                with sync_timeout(call):
                    await approve.until(ledger, record, approve.is_at_rest)
        elif is_new:
            with sync_timeout(call):
                await self._offer(link, waiting)
        return None

    async def _offer(self, link: ElicitRequestURLParams, waiting: Waiting) -> None:
        """Until the link is turned down or the plan is decided, which need not wait for the answer."""

        async def until_turned_down() -> None:
            if (await self._caller.elicit_url(link)).action != "accept":
                race.cancel_scope.cancel()

        async with task_group() as race:
            race.start_soon(until_turned_down)
            await approve.until(self.service.ledger, waiting.record, approve.is_at_rest)
            race.cancel_scope.cancel()

    def _still_waiting(self, call: Call, waiting: Waiting, asked: Asked | None) -> Result:
        address = self._address(waiting)
        if asked:
            message = say(
                "Nothing has changed yet. {how} They can also approve at {address}",
                how=asked.message,
                address=address,
            )
        else:
            message = say(
                "Nothing has changed yet. Give the user this link, where they sign in and decide: {address} "
                "Approving there applies the plan. Then call confirm again for the result.",
                address=address,
            )
        data = tool_results.waiting(waiting.record, waiting.plan, call.settings.zone)
        return Result("needs_approval", message, data | {"approval_url": address})

    def _address(self, waiting: Waiting) -> str:
        return self._caller.origin + paths.plan(waiting.record.id)
