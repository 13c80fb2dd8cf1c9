"""Opens the ledger's database and brings it to the present format."""

from pathlib import Path
from sqlite3 import Connection as Sqlite

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, text
from sqlalchemy.exc import DBAPIError

from adapters.folders import private_file
from adapters.ledger.tables import HEAD
from guards.language import say
from guards.results import Failed

FILE = "ledger.sqlite3"


def open_database(folder: Path) -> Engine:
    try:
        return _open(folder)
    except (OSError, DBAPIError):
        message = say(
            "Calwarden cannot open its ledger in {folder}. Check that the folder can be written and has "
            "room, and that ledger.sqlite3 is not damaged.",
            folder=folder,
        )
        raise Failed("not_configured", message) from None


def _open(folder: Path) -> Engine:
    url = URL.create("sqlite", database=str(private_file(folder, FILE)))
    engine = create_engine(url, connect_args={"timeout": 20, "isolation_level": None}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Sqlite, _: object) -> None:
        # A claim must be on disk before its request leaves, and erased text must leave the file.
        # A write-ahead log would keep old pages around, so the journal is the plain one.
        connection.executescript(
            "PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA journal_mode=TRUNCATE"
        )

    @event.listens_for(engine, "begin")
    def lock(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # what a transaction read still holds when it writes

    with engine.begin() as connection:
        if _version(connection) != HEAD:
            _migrate(connection)
    return engine


def _version(connection: Connection) -> str | None:
    if inspect(connection).has_table("alembic_version"):
        version: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
        return version
    return None


def _migrate(connection: Connection) -> None:
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option(
        "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
    )
    try:
        command.upgrade(settings, HEAD)
    except util.CommandError:
        message = say("The state folder was written by a newer Calwarden. Upgrade this one to use it.")
        raise Failed("not_configured", message) from None
