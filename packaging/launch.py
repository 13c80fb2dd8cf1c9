"""What the desktop bundle runs."""

from server.cli.main import app

app(["serve"])
