"""Calwarden measured against other CalDAV MCP servers. Run `python -m benchmarks --help`."""
