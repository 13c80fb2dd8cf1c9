"""The MCP server: its tools and prompts, and the channels on which `confirm` asks for approval."""
