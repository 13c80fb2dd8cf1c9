"""What MCP Apps adds to the catalogue: the card, and the two tools that only the card calls."""

from mcp.server.apps import APP_MIME_TYPE
from mcp.shared.exceptions import MCPError
from mcp_types import (
    INVALID_PARAMS,
    ReadResourceResult,
    Resource,
    TextResourceContents,
    Tool,
    ToolAnnotations,
)

from guards.model.policy import Policy
from server.tools import capabilities
from server.tools.catalogue import allowed

CARD = "ui://calwarden/approval.html"
SHOW, ACT = "card_show", "card_act"

_LOOK = {"ui": {"prefersBorder": True, "csp": {}}}  # no outside origin, for any purpose
_RESOURCE_NOT_FOUND = -32002  # up to revision 2025-11-25


def has_card(context: capabilities.Context, policy: Policy) -> bool:
    """Some frameworks hand app-only tools to the model, so only a client that draws cards learns of them."""
    return capabilities.draws_cards(context) and "confirm" in allowed(policy)


def with_card(tools: list[Tool]) -> list[Tool]:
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


def read(context: capabilities.Context, uri: str) -> ReadResourceResult:
    if uri != CARD:
        code = INVALID_PARAMS if capabilities.is_modern(context) else _RESOURCE_NOT_FOUND
        raise MCPError(code=code, message="Unknown resource", data={"uri": uri})
    from server.web.render import card_document

    contents = TextResourceContents(uri=CARD, mime_type=APP_MIME_TYPE, text=card_document(), _meta=_LOOK)
    return ReadResourceResult(contents=[contents])
