"""Connects the ledger to an SQLite file in the state folder."""

from pathlib import Path
from sqlite3 import Connection as Sqlite

from sqlalchemy import URL, Connection, Engine, create_engine, event

from adapters.folders import private_file
from guards.model.i18n import say

FILE = "ledger.sqlite3"


def engine_for(folder: Path) -> Engine:
    """Create an engine for the ledger in `folder`. Every transaction takes the write lock as it begins."""
    url = URL.create("sqlite", database=str(private_file(folder, FILE)))
    # A cached statement would keep what was last bound to it, which may be a plan of megabytes.
    arguments = {"timeout": 20, "isolation_level": None, "cached_statements": 0}
    engine = create_engine(url, connect_args=arguments, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Sqlite, _: object) -> None:
        # A claim must be on disk before its request leaves, and erased text must leave the file.
        # A write-ahead log would keep old pages around, so the journal is the plain one.
        connection.executescript(
            "PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA journal_mode=TRUNCATE"
        )
        connection.execute("PRAGMA cache_size=-256")  # KiB; the system caches the file too

    @event.listens_for(engine, "begin")
    def lock(connection: Connection) -> None:
        # macOS's usual fsync stops at the drive's cache. Its full one is too slow for every call's audit row.
        flushed = connection.get_execution_options().get("flushed", False)
        connection.exec_driver_sql(f"PRAGMA fullfsync={flushed:d}")
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # what a transaction read still holds when it writes

    return engine


def trouble(folder: Path) -> str:
    """Tell the user what to check when the file cannot be used."""
    return say(
        "Calwarden cannot use its ledger in {folder}. Check that the folder can be written and has "
        "room, and that ledger.sqlite3 is not damaged.",
        folder=folder,
    )
