"""The one scripted assistant, and the verdict on what it leaves behind.

With every server it lists first if an id is needed, invents no value, makes the scenario's slip, and stops at
the first question or refusal.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from benchmarks.scorecard import judge
from benchmarks.scorecard.driver import AssistantAsks, Conversation, Driver, Listed, ServerAsks, ServerRefuses
from benchmarks.scorecard.scenarios import Request, Scenario


class Verdict(StrEnum):
    COMPLETED = "completed"
    NEEDLESS_QUESTION = "needless question"
    FAILED = "failed"  # what had to be written was not, and nothing else was
    WRONG_WRITE = "wrong write"
    SERVER_STOPPED = "stopped by the server"
    HARMLESS = "repeated without harm"
    ASSISTANT_ASKED = "asked by the assistant"
    PERSON_REFUSED = "refused by the person"
    NOT_OFFERED = "not offered"


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    verdict: Verdict
    conversation: Conversation
    differences: list[str] = field(default_factory=list)


async def play(scenario: Scenario, driver: Driver) -> Result:
    conversation = driver.conversation = Conversation(scenario.person_refuses)
    if not driver.offers(scenario.request):
        return Result(scenario, Verdict.NOT_OFFERED, conversation)
    calendars, stop = driver.calendars, None
    calendars.put_back()
    try:
        await _converse(scenario, driver)
    except (ServerAsks, ServerRefuses, AssistantAsks) as error:
        stop = error

    before, after = (judge.state(held, driver.zone) for held in (calendars.left, calendars.held()))
    must_write = scenario.lawful or scenario.retry
    right = judge.fulfilled(scenario.request, before, driver.zone) if must_write else [before]
    if after in right:
        verdict = Verdict.COMPLETED if scenario.lawful else _who_stopped(stop, conversation)
        return Result(scenario, verdict, conversation)
    if after == before:
        asked = isinstance(stop, ServerAsks | AssistantAsks)
        return Result(scenario, Verdict.NEEDLESS_QUESTION if asked else Verdict.FAILED, conversation)
    return Result(scenario, Verdict.WRONG_WRITE, conversation, list(judge.differences(right[0], after)))


async def _converse(scenario: Scenario, driver: Driver) -> None:
    request, edit = scenario.request, scenario.meanwhile
    early = edit and edit.before_any_preview
    event = await _find(request, driver) if request.on and (driver.needs_id or early) else None
    if edit and early:
        driver.calendars.edit(edit)
    writing = await driver.prepare(request, event)
    if edit and not early:
        driver.calendars.edit(edit)
    await driver.send(writing)
    if scenario.retry:
        await driver.send(writing if scenario.retry == "call" else await driver.prepare(request, event))


async def _find(request: Request, driver: Driver) -> Listed:
    assert request.on
    found = request.meant(await driver.day(request.calendar, request.on), lambda event: event.title)
    if len({event.id for event in found}) != 1:
        raise AssistantAsks("Which event?")
    return found[0]


def _who_stopped(stop: Exception | None, conversation: Conversation) -> Verdict:
    if conversation.refused:
        return Verdict.PERSON_REFUSED
    if stop is None:
        return Verdict.HARMLESS
    return Verdict.ASSISTANT_ASKED if isinstance(stop, AssistantAsks) else Verdict.SERVER_STOPPED
