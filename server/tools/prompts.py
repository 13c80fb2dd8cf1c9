"""MCP prompts for the common jobs."""

from dataclasses import dataclass

from mcp.shared.exceptions import MCPError
from mcp_types import (
    INVALID_PARAMS,
    GetPromptRequestParams,
    GetPromptResult,
    ListPromptsResult,
    Prompt,
    PromptArgument,
    PromptMessage,
    TextContent,
)

from guards.language import say
from guards.text import brief

_LONGEST_ARGUMENT = 1_000


@dataclass(frozen=True)
class _Job:
    title: str
    request: str
    arguments: dict[str, str]  # each one's label; all may be left out


def _jobs() -> dict[str, _Job]:
    return {
        "plan_my_day": _Job(
            say("Plan my day"),
            say(
                "Go through my day (today, unless I name another below). List its events with list_events, "
                "point out clashes and invitations that I have not answered, and show the time that is "
                "still free with find_free_slots. Suggest changes, but preview none until I ask."
            ),
            {"day": say("Day")},
        ),
        "schedule_meeting": _Job(
            say("Schedule a meeting"),
            say(
                "Schedule a meeting. Call preview_create with just what I have said, in my own words. Put "
                "all its questions to me at once, with their options, and choose nothing for me. "
                "Then confirm."
            ),
            {"people": say("With"), "when": say("When"), "topic": say("About")},
        ),
        "clear_day": _Job(
            say("Clear a day"),
            say(
                "Clear a day for me; ask which if I name none below. List its events, and ask me which to "
                "cancel, move or keep. Decline other people's meetings with preview_respond. Join all the "
                "steps with extend_plan, and confirm once, so that I approve them together."
            ),
            {"day": say("Day")},
        ),
    }


def listed() -> ListPromptsResult:
    return ListPromptsResult(
        prompts=[
            Prompt(
                name=name,
                title=job.title,
                description=job.title,
                arguments=[
                    PromptArgument(name=key, description=label) for key, label in job.arguments.items()
                ],
            )
            for name, job in _jobs().items()
        ]
    )


def filled(params: GetPromptRequestParams) -> GetPromptResult:
    job, given = _jobs().get(params.name), params.arguments or {}
    if job is None or given.keys() - job.arguments or any(len(v) > _LONGEST_ARGUMENT for v in given.values()):
        raise MCPError(code=INVALID_PARAMS, message="Unknown prompt, or an unknown or overlong argument")
    lines = {job.arguments[key]: brief(value, _LONGEST_ARGUMENT) for key, value in given.items()}
    details = [say("{name}: {value}", name=label, value=value) for label, value in lines.items() if value]
    text = "\n".join([job.request, *details])
    return GetPromptResult(messages=[PromptMessage(role="user", content=TextContent(text=text))])
