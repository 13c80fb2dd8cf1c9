"""Draws a plan on the card: as a sheet that can decide it, or as a line where another card has the say."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from guards.model.i18n import say, sentences
from guards.model.results import Result
from guards.plans.aftermath import Aftermath
from guards.plans.lifecycle import PlanRecord
from guards.plans.subjects import share_a_subject
from guards.render import sequel
from server.flows import approve
from server.flows.call import Call
from server.flows.review import ActionResult, PlanReview
from server.runtime.context import now
from server.tools.catalogue import admit
from server.tools.channels import USER_REPLIES_AFTER
from server.tools.drawings import META, CardReply, unchanged
from server.web import plan_view
from server.web.plan_line import plan_line
from server.web.render import render

_LATEST = 8  # plans, among which a fresh preview of the same request is looked for
_LINE = "line "  # begins the phase of a card that shows a line
_OVERTAKEN = " overtaken"  # ends the phase of a plan whose request a later plan has taken up


class PlanCards:
    """Gives the replies that draw a plan. Each has a phase, by which the card asks whether it is outdated."""

    def __init__(self, call: Call) -> None:
        admit(call.settings, "confirm")
        self._service = call.service
        self.review = PlanReview(call.service, "card")

    async def with_call(self, plan_id: str, named: str, result: Mapping[str, Any]) -> CardReply:
        """Draw the plan of a tool's `result`. `named` is the `plan_id` among that call's arguments, if any.

        `confirm` draws only a line if an earlier card asks about the plan, or has decided it.
        """
        after = await self.review.recorded(plan_id)
        record, phase = after.record, await self._phase(after)
        if result.get("status") == "ready":
            return await self._line(after, phase, is_covered=True)
        if named and named not in record.undoes:
            is_asked = after.state == "needs_approval" and bool(record.progress.card_secrets)
            is_brief = is_asked or (after.state == "done" and record.authorized_by == "card")
        else:
            is_brief = _is_superseded(after, phase)
        return await (self._line(after, phase) if is_brief else self.whole(plan_id))

    async def again(self, plan_id: str, shown: str) -> CardReply:
        """Draw the plan only if it has left the phase that is `shown`, which the ledger alone tells."""
        after = await self.review.recorded(plan_id)
        phase = await self._phase(after)
        if shown.removeprefix(_LINE) == phase:
            return unchanged()
        if shown.startswith(_LINE) or _is_superseded(after, phase):
            return await self._line(after, phase)
        return await self.whole(plan_id)

    async def whole(self, plan_id: str, clicked: ActionResult | None = None) -> CardReply:
        """Draw the plan's sheet, with a secret if it can still be decided. An extended plan stays a line."""
        shown = await self.review.show(plan_id)
        after, notice = shown.after, clicked.notice if clicked else ""
        phase = await self._phase(after)
        if after.state == "superseded" and not notice:
            return await self._line(after, phase)
        html = await self._service.run_in_thread(
            lambda: render("sheet.html", sheet=plan_view.sheet(shown), notice=notice, address=None)
        )
        secret = await approve.issue_card_secret(self._service.ledger, after.record)
        return _reply(after, phase, html, secret, was_clicked=clicked is not None)

    async def _line(self, after: Aftermath, phase: str, *, is_covered: bool = False) -> CardReply:
        plan = after.record.plan and (await self.review.visibility()).redact(after.record.plan)
        line = await self._service.run_in_thread(
            lambda: plan_line(after, plan, is_covered=is_covered, is_overtaken=phase.endswith(_OVERTAKEN))
        )
        return _reply(after, _LINE + phase, render("card_line.html", line=line), None, was_clicked=False)

    async def _phase(self, after: Aftermath) -> str:
        record, phase = after.record, plan_view.phase(after)
        if after.state == "changed" and (fresh := after.successor):
            has_taken_over = fresh.state != "needs_approval" or bool(fresh.record.progress.card_secrets)
            return phase + _OVERTAKEN * has_taken_over
        if after.state != "needs_approval" or not (plan := record.plan):
            return phase
        ledger, users = self._service.ledger, [record.user]

        def corrects(later: PlanRecord | None) -> bool:
            if not (later and later.plan):
                return False
            # Before the user can have replied, the same title on another day is a second request.
            is_same_turn = later.created_at < record.created_at + USER_REPLIES_AFTER
            return share_a_subject(plan, later.plan, on_one_day=is_same_turn)

        for plan_id in await ledger.made_after(users, record.created_at, _LATEST):
            if await self._service.run_in_thread(partial(corrects, await ledger.plan(plan_id, users))):
                return phase + _OVERTAKEN
        return phase


def _is_superseded(after: Aftermath, phase: str) -> bool:
    return after.successor is not None or phase.endswith(_OVERTAKEN)


def _reply(after: Aftermath, phase: str, html: str, secret: str | None, *, was_clicked: bool) -> CardReply:
    plan_id, state = after.record.id, after.state
    card = {
        "plan_id": plan_id,
        "state": state,
        "phase": phase,
        "is_open": state in ("needs_approval", "approved", "unknown"),
        "html": html,
        "secret": secret,
        "seconds_left": (after.record.expires_at - now()).total_seconds(),
    }
    # The card passes this on as the user's words, so it must never hold text from a calendar.
    message = say("I used the approval card. Plan {plan_id} is now: {state}.", plan_id=plan_id, state=state)
    if not was_clicked:
        message = say("Plan {plan_id} is now: {state}.", plan_id=plan_id, state=state)
    data = {"plan_id": plan_id, "state": state} | sequel.links(after)
    left_out = sequel.left_out(after.record), sequel.left_out_ids(after.record)
    return Result("ok", sentences(message, *left_out, sequel.told(after)), data), {META: card}
