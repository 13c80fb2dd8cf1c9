from server.cli.main import app

app(prog_name="calwarden")
