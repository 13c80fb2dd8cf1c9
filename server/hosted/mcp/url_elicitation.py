"""Approval on the hosted page. A plan's URL is no secret: its page opens only for the plan's owner."""

from dataclasses import dataclass

from mcp_types import ElicitRequest, ElicitRequestURLParams, ElicitResult, InputRequiredResult

from adapters.ledger.store import Ledger
from adapters.tasks import task_group
from guards.model.i18n import say
from guards.plans.lifecycle import PlanRecord
from server.flows import approve
from server.flows.call import Call
from server.flows.confirm import Waiting
from server.hosted.core import paths
from server.hosted.mcp.stateless_sessions import ElicitationRelay
from server.tools.channels import Asked, NotReached, Outcome, wait_limit
from server.tools.client import URL, Client

_KEY = "page"


@dataclass(frozen=True)
class ApprovalUrl:
    """The fallback of a deployment: the model gives the user the URL of the plan's page."""

    origin: str

    def of(self, plan_id: str) -> str:
        return self.origin + paths.plan(plan_id)

    def describe(self, plan_id: str, outcome: Asked | NotReached) -> tuple[str, dict[str, str]]:
        url = self.of(plan_id)
        if isinstance(outcome, Asked):
            message = say(
                "Nothing has changed yet. {how} They can also approve at {address}",
                how=outcome.message,
                address=url,
            )
        else:
            message = say(
                "Nothing has changed yet. Give the user this link, where they sign in and decide: {address} "
                "Approving there applies the plan. Then call confirm again for the result.",
                address=url,
            )
        return message, {"approval_url": url}


@dataclass(frozen=True)
class UrlChannel:
    """Has the client offer the plan's page by URL elicitation, once, and waits for the decision there.

    Accepting means only that the link was opened, and the user may not have got past the sign-in. So the
    outcome is never `Asked`, and a result that still waits tells the model to give the link.
    """

    ledger: Ledger
    url: ApprovalUrl
    relay: ElicitationRelay

    async def ask(self, call: Call, client: Client, waiting: Waiting) -> Outcome:
        if URL not in client.capabilities:
            return NotReached()
        record = waiting.record
        link = ElicitRequestURLParams(
            message=say("Open Calwarden's page to see this change, and approve or reject it there."),
            url=self.url.of(record.id),
        )
        is_new = await approve.ask_once(self.ledger, record, f"(link) {client.id}")
        if client.is_modern:
            if is_new:
                return InputRequiredResult(input_requests={_KEY: ElicitRequest(params=link)})
            answer = client.input_responses.get(_KEY)
            if isinstance(answer, ElicitResult) and answer.action == "accept":
                with wait_limit(call):
                    await approve.until(self.ledger, record, approve.is_at_rest)
        elif is_new:
            with wait_limit(call):
                await self._offer(link, record)
        return NotReached()

    async def _offer(self, link: ElicitRequestURLParams, record: PlanRecord) -> None:
        """Send the link, and wait until it is declined or the plan is decided, whichever comes first."""

        async def until_declined() -> None:
            if (await self.relay.elicit_url(link)).action != "accept":
                race.cancel_scope.cancel()

        async with task_group() as race:
            race.start_soon(until_declined)
            await approve.until(self.ledger, record, approve.is_at_rest)
            race.cancel_scope.cancel()
