"""MCP prompts for common jobs. Each is offered only if the allowlist has the tools that it needs."""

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

from guards.model.i18n import say
from guards.model.policy import Policy, ToolName
from guards.model.text import brief
from server.tools.catalogue import allowed

_LONGEST_ARGUMENT = 1_000


@dataclass(frozen=True)
class _PromptSpec:
    title: str
    request: str
    arguments: dict[str, str]  # each one's label; all may be left out
    needs: set[ToolName]


def _prompts() -> dict[str, _PromptSpec]:
    return {
        "plan_my_day": _PromptSpec(
            say("Plan my day"),
            say(
                "Go through my day (today, unless I name another below). List its events with list_events, "
                "point out clashes and invitations that I have not answered, and show the time that is "
                "still free with find_free_slots. Suggest changes, but preview none until I ask."
            ),
            {"day": say("Day")},
            {"list_events", "find_free_slots"},
        ),
        "schedule_meeting": _PromptSpec(
            say("Schedule a meeting"),
            say(
                "Schedule a meeting. Call preview_create with just what I have said, in my own words. Put "
                "all its questions to me at once, with their options, and choose nothing for me. "
                "Then confirm."
            ),
            {"people": say("With"), "when": say("When"), "topic": say("About")},
            {"preview_create", "confirm"},
        ),
        "clear_day": _PromptSpec(
            say("Clear a day"),
            say(
                "Clear a day for me; ask which if I name none below. List its events, and ask me which to "
                "cancel, move or keep. Decline other people's meetings with preview_respond. Join all the "
                "steps with extend_plan, and confirm once, so that I approve them together."
            ),
            {"day": say("Day")},
            {"list_events", "preview_cancel", "preview_reschedule", "preview_respond", "confirm"},
        ),
    }


def _offered(policy: Policy) -> dict[str, _PromptSpec]:
    return {name: job for name, job in _prompts().items() if job.needs <= allowed(policy).keys()}


def listed(policy: Policy) -> ListPromptsResult:
    """Answer `prompts/list`."""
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
            for name, job in _offered(policy).items()
        ]
    )


def filled(policy: Policy, params: GetPromptRequestParams) -> GetPromptResult:
    """Answer `prompts/get`: the prompt's text, with a line for each argument that was given."""
    job, given = _offered(policy).get(params.name), params.arguments or {}
    if job is None or given.keys() - job.arguments or any(len(v) > _LONGEST_ARGUMENT for v in given.values()):
        raise MCPError(code=INVALID_PARAMS, message="Unknown prompt, or an unknown or overlong argument")
    lines = {job.arguments[key]: brief(value, _LONGEST_ARGUMENT) for key, value in given.items()}
    details = [say("{name}: {value}", name=label, value=value) for label, value in lines.items() if value]
    text = "\n".join([job.request, *details])
    return GetPromptResult(messages=[PromptMessage(role="user", content=TextContent(text=text))])
