"""Each flow fetches facts, asks a guard and acts. No MCP and no HTTP."""
