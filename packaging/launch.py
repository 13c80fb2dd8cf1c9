"""What the desktop bundle runs."""

from server.cli.main import app
from server.config.mcpb import restore_password

restore_password()
app(["serve"])
