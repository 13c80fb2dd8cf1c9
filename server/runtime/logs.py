"""The log, on standard error: text over stdio, and one JSON object a line for `serve --http`."""

import json
import logging
from datetime import UTC, datetime


class _JsonLines(logging.Formatter):
    """Formats a record as JSON. Exceptions are left out, since their messages may quote an event."""

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"at": at, "level": record.levelname.lower(), "event": record.getMessage()}
        return json.dumps(line | getattr(record, "fields", {}), ensure_ascii=False)


def log_as_text() -> None:
    _log_only_our_own(logging.Formatter("%(asctime)s %(levelname)s %(message)s"), logging.WARNING)


def log_as_json() -> None:
    _log_only_our_own(_JsonLines(), logging.INFO)


def _log_only_our_own(formatter: logging.Formatter, level: int) -> None:
    """Log the server's records and drop the libraries', which quote the text that they could not parse."""
    logging.getLogger().addHandler(logging.NullHandler())
    logging.captureWarnings(True)
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.getLogger("server").addHandler(handler)
    logging.getLogger("server").setLevel(level)


def fields(**values: object) -> dict[str, object]:
    """Return a log record's `extra` that adds `values` to its JSON line."""
    return {"fields": {name: value for name, value in values.items() if value is not None}}
