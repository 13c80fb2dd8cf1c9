"""The handlers of the two tools that only the card calls.

The HTML that the card draws, and the secret that it approves with, travel in `_meta`. No client shows that
to its model, not even one that lets the model call these tools.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

import anyio
from pydantic import BaseModel, Field, Json, ValidationError

from guards.model.i18n import say
from guards.model.results import Blocked
from server.flows import approve
from server.flows.call import Call
from server.flows.review import Action, ActionResult, PlanReview
from server.tools import drawings
from server.tools.card_plans import PlanCards
from server.tools.drawings import CardReply

_Arguments = TypeVar("_Arguments", bound=BaseModel)

_DECIDE_NOTHING = ("retry", "undo")  # every other action takes the secret
_DECIDING_SECONDS = 1.5  # for which a first click may have used up the secret, and not yet decided the plan


class _Showing(BaseModel, str_strip_whitespace=True):  # the card takes the id as the model passed it
    plan_id: str = Field("", max_length=100)
    phase: str = Field("", max_length=200)  # of what the card shows already
    # The call that the card came with. Some hosts give a card only the text of its result.
    result: Json[dict[str, Any]] | None = None
    arguments: Json[dict[str, Any]] | None = None


class _Click(BaseModel, str_strip_whitespace=True):
    plan_id: str = Field(max_length=100)
    action: Action | None = None
    secret: str = Field("", max_length=100)
    keep: list[int] | None = None  # the units that are ticked, if the sheet has ticks


async def show(call: Call, arguments: Mapping[str, Any]) -> CardReply:
    """Return the card of a plan, or of the tool call that the card came with."""
    asked = _parse(_Showing, arguments)
    result, given = asked.result or {}, asked.arguments or {}
    named, made = (str(each.get("plan_id") or "").strip() for each in (given, result))
    if result.get("status") == "changed" or not result:
        made = named  # its sheet has the differences, and leads to the fresh plan
    if asked.plan_id and made in ("", asked.plan_id):
        cards = PlanCards(call)
        # A slow call's card shows the plan that it names, which must not hide that its undo was refused.
        is_refused = not made and result.get("status") in ("blocked", "needs_clarification")
        if is_refused and (await cards.review.record(asked.plan_id)).may_have_written:
            return await drawings.draw(call, result, given, "")
        return await (cards.again(asked.plan_id, asked.phase) if asked.phase else cards.whole(asked.plan_id))
    if made:
        return await PlanCards(call).with_call(made, named, result)
    return await drawings.draw(call, result, given, asked.phase)


async def show_without_plans(call: Call, arguments: Mapping[str, Any]) -> CardReply:
    """Return the card of an agenda or of free slots, for a client that may not approve."""
    asked = _parse(_Showing, arguments)
    return await drawings.draw(call, asked.result or {}, asked.arguments or {}, asked.phase)


async def act(call: Call, arguments: Mapping[str, Any]) -> CardReply:
    """Carry out a click, and return the card to show next."""
    cards = PlanCards(call)
    acted = await _apply(cards.review, _parse(_Click, arguments))
    return await cards.whole(acted.plan_id, acted)


def _parse(shape: type[_Arguments], arguments: Mapping[str, Any]) -> _Arguments:
    try:
        return shape.model_validate(arguments)
    except ValidationError:
        raise Blocked("unsupported", say("Only the approval card can use this tool.")) from None


async def _apply(review: PlanReview, click: _Click) -> ActionResult:
    """Do what the button says. Every decision uses up a secret that was issued to a card."""
    record = await review.record(click.plan_id)
    if click.action is None:
        return ActionResult(record.id)
    if click.action not in _DECIDE_NOTHING and not await approve.take_card_secret(
        review.service.ledger, record, click.secret
    ):
        with anyio.move_on_after(_DECIDING_SECONDS):
            await approve.until(review.service.ledger, record, approve.is_decided)
            return ActionResult(record.id)  # a second click, or a late one
        raise Blocked("unsupported", say("Only the user can decide, on a card that shows the plan."))
    return await review.act(record, click.action, None if click.action in _DECIDE_NOTHING else click.keep)
