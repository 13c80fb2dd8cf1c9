"""The MCP server, and its life over standard input and output."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio
from mcp.server import Server
from mcp.server.apps import EXTENSION_ID
from mcp.server.stdio import stdio_server
from mcp_types import (
    CallToolRequestParams,
    CallToolResult,
    GetPromptRequestParams,
    GetPromptResult,
    InputRequiredResult,
    ListPromptsResult,
    ListResourcesResult,
    ListResourceTemplatesResult,
    ListToolsResult,
    ReadResourceRequestParams,
    ReadResourceResult,
)

from guards.model.i18n import language
from guards.model.results import Failed
from server.config.settings import Settings
from server.runtime.preload import preload
from server.tools import apps, prompts
from server.tools.capabilities import Context
from server.tools.catalogue import INSTRUCTIONS, allowed, described

if TYPE_CHECKING:
    from server.tools.channels import Approval


class McpServer:
    """With a configuration that could not be read, nothing runs, and every call says why."""

    def __init__(self, settings: Settings | Failed, folder: Path) -> None:
        self._mistake = settings if isinstance(settings, Failed) else None
        self._settings = Settings() if isinstance(settings, Failed) else settings
        self._folder = folder
        self._approval: Approval | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Server[Any]]:
        server: Server[Any] = Server(
            "calwarden",
            version=version("calwarden"),
            instructions=INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_resource_templates,
            on_read_resource=self._read_resource,
        )
        server.extensions[EXTENSION_ID] = {}
        try:
            async with anyio.create_task_group() as self._background:
                try:
                    yield server
                finally:
                    self._background.cancel_scope.cancel()
        finally:
            if self._approval:  # only now, since a click on the page may have been in mid-write
                with anyio.CancelScope(shield=True):
                    await self._approval.service.aclose()

    def settings_for(self, context: Context) -> Settings:
        return self._settings

    def approval_for(self, context: Context) -> "Approval":
        from server.runtime.context import Service
        from server.tools.channels import Approval

        self._approval = self._approval or Approval(Service(self._settings, self._folder, self._background))
        return self._approval

    def _begin(self, context: Context) -> Settings:
        """The caller's settings, in whose language the rest of the request is answered."""
        settings = self.settings_for(context)
        language.set(settings.language)
        return settings

    async def _list_tools(self, context: Context, _: object) -> ListToolsResult:
        self._background.start_soon(preload, 0.25)  # the delay lets this reply leave first
        settings = self._begin(context)
        tools = [described(name, entry) for name, entry in allowed(settings).items()]
        return ListToolsResult(tools=apps.with_card(tools) if apps.has_card(context, settings) else tools)

    async def _list_resources(self, context: Context, _: object) -> ListResourcesResult:
        has_card = apps.has_card(context, self._begin(context))
        return ListResourcesResult(resources=[apps.resource()] if has_card else [])

    async def _list_resource_templates(self, context: Context, _: object) -> ListResourceTemplatesResult:
        """There are none, but whoever declares resources is asked."""
        return ListResourceTemplatesResult(resource_templates=[])

    async def _read_resource(self, context: Context, params: ReadResourceRequestParams) -> ReadResourceResult:
        self._begin(context)
        return apps.read(context, params.uri)

    async def _list_prompts(self, context: Context, _: object) -> ListPromptsResult:
        return prompts.listed(self._begin(context))

    async def _get_prompt(self, context: Context, params: GetPromptRequestParams) -> GetPromptResult:
        return prompts.filled(self._begin(context), params)

    async def _call_tool(
        self, context: Context, params: CallToolRequestParams
    ) -> CallToolResult | InputRequiredResult:
        # Clients wait for start-up, so all that a call needs is loaded after it.
        await preload()
        from server.flows.call import Call
        from server.tools import calls

        self._begin(context)
        approval = self.approval_for(context)
        if self._mistake:
            return calls.reply(self._mistake.result, Call(approval.service))
        return await calls.call_tool(approval, context, params)


async def serve_stdio(settings: Settings | Failed, folder: Path) -> None:
    async with McpServer(settings, folder).running() as server, stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
