"""What MCP Apps adds to the catalogue: the card, and the two tools that only the card calls."""

from typing import Any

from mcp.server.apps import APP_MIME_TYPE, client_supports_apps
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types import (
    INVALID_PARAMS,
    ReadResourceResult,
    Resource,
    TextResourceContents,
    Tool,
    ToolAnnotations,
)

CARD = "ui://calwarden/approval.html"
SHOW, ACT = "card_show", "card_act"

_LOOK = {"ui": {"prefersBorder": True, "csp": {}}}  # no outside origin, for any purpose


def is_offered(context: ServerRequestContext[Any, Any]) -> bool:
    """Some frameworks hand app-only tools to the model, so only a client that draws cards learns of them."""
    return client_supports_apps(context)


def with_card(tools: list[Tool]) -> list[Tool]:
    if all(tool.name != "confirm" for tool in tools):
        return tools
    link = {"ui": {"resourceUri": CARD}, "ui/resourceUri": CARD}  # older hosts read only the second
    return [
        *(tool.model_copy(update={"meta": link}) if tool.name == "confirm" else tool for tool in tools),
        _for_card(SHOW, "Show a plan", ["plan_id"], ToolAnnotations(read_only_hint=True)),
        _for_card(
            ACT, "Decide a plan", ["plan_id", "action", "secret"], ToolAnnotations(read_only_hint=False)
        ),
    ]


def _for_card(name: str, title: str, arguments: list[str], hints: ToolAnnotations) -> Tool:
    return Tool(
        name=name,
        title=title,
        description="For the approval card alone. An assistant has no use for it.",
        input_schema={"type": "object", "properties": {each: {"type": "string"} for each in arguments}},
        annotations=hints,
        _meta={"ui": {"visibility": ["app"]}},
    )


def resource() -> Resource:
    return Resource(uri=CARD, name="approval", title="Approval card", mime_type=APP_MIME_TYPE, _meta=_LOOK)


def read(uri: str) -> ReadResourceResult:
    if uri != CARD:
        raise MCPError(code=INVALID_PARAMS, message="Unknown resource")
    from server.web.render import card_document

    contents = TextResourceContents(uri=CARD, mime_type=APP_MIME_TYPE, text=card_document(), _meta=_LOOK)
    return ReadResourceResult(contents=[contents])
