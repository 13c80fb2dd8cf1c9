"""The MCP server's request handlers, and serving them over standard input and output."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import anyio
from anyio.abc import TaskGroup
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
from server.runtime.preload import EVERYTHING, preload
from server.tools import apps, prompts
from server.tools.catalogue import CATALOGUE, INSTRUCTIONS
from server.tools.client import Client, Context
from server.tools.local import LocalHost

if TYPE_CHECKING:
    from server.runtime.context import Service
    from server.tools.channels import Approval


class Host(Protocol):
    """Supplies what depends on who is asking: one local user, or each of a deployment's users.

    `service` and `approval` are used only by a tool call, so they may import what is slow to load.
    """

    def settings(self, context: Context) -> Settings: ...

    def client(self, context: Context) -> Client: ...

    def service(self, context: Context) -> "Service": ...

    def approval(self, context: Context) -> "Approval": ...


class McpServer:
    """Answers MCP requests with what `host` supplies.

    With a `config_error`, the tools are listed but none runs: every call returns that error.
    """

    def __init__(self, host: Host, background: TaskGroup, config_error: Failed | None = None) -> None:
        self._host, self._background, self._config_error = host, background, config_error
        self._has_begun = False  # a call has come, or the mirror is catching up for the first

    def build(self) -> Server[Any]:
        """Return the SDK's server, ready for a transport."""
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
        return server

    def _begin(self, context: Context) -> Settings:
        """Return the user's settings, and answer the rest of the request in their language."""
        settings = self._host.settings(context)
        language.set(settings.language)
        return settings

    async def _list_tools(self, context: Context, _: object) -> ListToolsResult:
        self._background.start_soon(self._get_ready, context)
        settings = self._begin(context)
        return ListToolsResult(tools=apps.listing(self._host.client(context), settings))

    async def _get_ready(self, context: Context) -> None:
        """Use the time before the first call: load what it needs and, for a local user, sync."""
        await anyio.sleep(0.25)  # lets the tool list leave first
        if not self._has_begun:  # a call that has come by now loads just what it needs
            await preload()
        if isinstance(self._host, LocalHost) and not self._has_begun:
            from server.runtime import catch_up

            self._has_begun = True
            await catch_up.at_start(self._host.service(context))

    async def _list_resources(self, context: Context, _: object) -> ListResourcesResult:
        has_card = bool(apps.card_tools(self._host.client(context), self._begin(context)))
        return ListResourcesResult(resources=[apps.resource()] if has_card else [])

    async def _list_resource_templates(self, context: Context, _: object) -> ListResourceTemplatesResult:
        """Return an empty list. Clients ask every server that declares resources."""
        return ListResourceTemplatesResult(resource_templates=[])

    async def _read_resource(self, context: Context, params: ReadResourceRequestParams) -> ReadResourceResult:
        self._begin(context)
        return apps.read(self._host.client(context), params.uri)

    async def _list_prompts(self, context: Context, _: object) -> ListPromptsResult:
        return prompts.listed(self._begin(context))

    async def _get_prompt(self, context: Context, params: GetPromptRequestParams) -> GetPromptResult:
        return prompts.filled(self._begin(context), params)

    async def _call_tool(
        self, context: Context, params: CallToolRequestParams
    ) -> CallToolResult | InputRequiredResult:
        # Clients wait for start-up, so all that a call needs is loaded after it.
        self._has_begun = True
        tool = CATALOGUE.get(params.name)
        await preload([tool.module] if tool else EVERYTHING)
        from server.flows.call import Call
        from server.tools import calls

        self._begin(context)
        service = self._host.service(context)
        if self._config_error:
            return calls.reply(self._config_error.result, Call(service))
        client = replace(
            self._host.client(context),
            input_responses=params.input_responses or {},
            request_state=params.request_state,
        )
        return await calls.call_tool(service, client, partial(self._host.approval, context), params)


@asynccontextmanager
async def local_server(settings: Settings | Failed, folder: Path) -> AsyncIterator[Server[Any]]:
    """Run the server for one user. `settings` is the error if the configuration could not be read."""
    config_error = settings if isinstance(settings, Failed) else None
    background = anyio.create_task_group()
    host = LocalHost(Settings() if isinstance(settings, Failed) else settings, folder, background)
    try:
        async with background:
            try:
                yield McpServer(host, background, config_error).build()
            finally:
                background.cancel_scope.cancel()
    finally:
        with anyio.CancelScope(shield=True):
            await host.aclose()  # only now, since a click on the page may have been in mid-write


async def serve_stdio(settings: Settings | Failed, folder: Path) -> None:
    async with local_server(settings, folder) as server, stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
