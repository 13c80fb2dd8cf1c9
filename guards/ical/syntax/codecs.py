"""Reads and writes a plain field's value, as the codec in its row says."""

import re
from collections.abc import Callable
from urllib.parse import quote

from guards.ical.syntax.lines import Component, escape, unescape
from guards.model.fields import Codec, Field


def _write_uri(uri: str) -> str:
    """A URI has no backslash escapes (RFC 5545, 3.3.13), so what would break its line is percent-encoded."""
    return re.sub(r"[\s\\]", lambda found: quote(found[0]), uri)


# Each codec's reader and writer. Some programs escape a URI as if it were text.
_CODECS: dict[Codec, tuple[Callable[[str], str], Callable[[str], str]]] = {
    "text": (unescape, escape),
    "uri": (lambda written: unescape(written).strip(), _write_uri),
}


def read_field(component: Component, field: Field) -> str:
    """Return the field's value in `component`; empty if it has none."""
    line = component.line(field.property)
    return _CODECS[field.codec][0](line.value) if line else ""


def encode(field: Field, value: str) -> str:
    """Return `value` as it stands in the field's content line."""
    return _CODECS[field.codec][1](value)
