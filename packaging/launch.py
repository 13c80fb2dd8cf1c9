"""What the desktop bundle runs."""

from server.bundle import restore_password
from server.cli.main import app

restore_password()
app(["serve"])
