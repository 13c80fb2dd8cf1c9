"""The MCP side: the catalogue of tools, their calls and the approval form."""
