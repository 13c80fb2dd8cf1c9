"""Draws a tool's result that has no plan: its questions, its free slots, an agenda, or why it ended.

The card sends the result back, so no process has to remember it. It is input like any other.
"""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from pydantic import AwareDatetime, BaseModel, ValidationError

from guards.model.i18n import say
from guards.model.results import Blocked, Result
from server.flows.call import Call
from server.tools.catalogue import admit
from server.web import agenda_view, choices
from server.web.plan_line import ending_line
from server.web.render import render
from server.web.slot_view import slot_picture

META = "calwarden/card"

CardReply = tuple[Result, dict[str, Any]]  # the result, and its `_meta`

_SAME_TURN = timedelta(seconds=5)  # a plan that follows a question sooner is for another request


class _Outline(BaseModel):
    status: str
    message: str
    now: AwareDatetime


async def draw(call: Call, result: Mapping[str, Any], arguments: Mapping[str, Any], shown: str) -> CardReply:
    """Return the card for `result`, unless the card has it already in the phase that is `shown`."""
    try:
        outline = _Outline.model_validate(result)
        if outline.status == "ok" and "range" in result:
            admit(call.settings, "show_agenda")
            return _drawn(await agenda_view.draw(call, result, arguments))
        offered = choices.offered_by(result)
    except (ValidationError, OverflowError):
        raise Blocked("unsupported", say("Only the approval card can use this tool.")) from None
    if not offered:
        line = ending_line(outline.status, outline.message, is_search="slots" in result)
        return _drawn(render("card_line.html", line=line))
    phase = "past" if await _has_moved_on(call, outline) else "open"
    if phase == shown:
        return unchanged()
    # The picture names events, and leaves no room for the options of other questions.
    may_draw = phase == "open" and len(offered) == 1 and "list_events" in call.settings.tools
    picture = await slot_picture(call, offered[0].slots) if may_draw and offered[0].slots else ""
    html = render("card_choices.html", choices=offered, picture=picture, is_past=phase == "past")
    return _drawn(html, phase=phase, is_open=True) if phase == "open" else _drawn(html)


def unchanged() -> CardReply:
    """Return the reply that leaves the card as it is, with its ticks and its secret."""
    return Result("ok", ""), {META: {}}


def _drawn(html: str, **more: object) -> CardReply:
    return Result("ok", ""), {META: {"html": html, **more}}


async def _has_moved_on(call: Call, asked: _Outline) -> bool:
    """Whether a plan has been made since the question, which an answer in the chat leads to."""
    return bool(await call.service.ledger.made_after(await call.service.users(), asked.now + _SAME_TURN, 1))
