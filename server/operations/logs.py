"""The log of `serve --http`: one JSON object a line, on standard error."""

import json
import logging
from datetime import UTC, datetime


class _JsonLines(logging.Formatter):
    """An exception's own words may quote an event, so none is ever formatted."""

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"at": at, "level": record.levelname.lower(), "event": record.getMessage()}
        return json.dumps(line | getattr(record, "fields", {}), ensure_ascii=False)


def log_as_json() -> None:
    """Libraries log what they could not parse, which is people's text. Only our own records are shown."""
    logging.getLogger().addHandler(logging.NullHandler())
    logging.captureWarnings(True)
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.getLogger("server").addHandler(handler)
    logging.getLogger("server").setLevel(logging.INFO)


def fields(**values: object) -> dict[str, object]:
    """For a record's `extra`."""
    return {"fields": {name: value for name, value in values.items() if value is not None}}
