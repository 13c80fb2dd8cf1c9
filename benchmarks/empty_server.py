"""An MCP server with no tools, on the product's SDK: what a launch costs before any of our code runs."""

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp_types import ListToolsResult


async def _list_tools(*_: object) -> ListToolsResult:
    return ListToolsResult(tools=[])


async def _serve() -> None:
    server = Server("empty", on_list_tools=_list_tools)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(_serve)
