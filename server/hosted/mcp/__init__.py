"""The MCP endpoint over Streamable HTTP."""
