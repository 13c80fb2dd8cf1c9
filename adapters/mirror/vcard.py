"""Reads the people in a vCard (RFC 2426, RFC 6350)."""

import logging
import re
from typing import Any

from guards.model.events import Contact

_FOLD = re.compile(r"\n[ \t]")
# Version 2.1 also folds quoted-printable text, with a = at the end of the line.
_LINE = re.compile(r"^(?:(?=[^:\n]*QUOTED-PRINTABLE)(?:.*=\n)+)?.*", re.IGNORECASE | re.MULTILINE)
_USED = re.compile(
    r"([\w-]+\.)?(BEGIN|END|VERSION|FN|N|ORG|NICKNAME|EMAIL|KIND|X-ADDRESSBOOKSERVER-KIND)[;:]", re.IGNORECASE
)


def read_card(data: bytes) -> list[Contact]:
    """Return one contact for each address, the preferred one first. Nothing for a group or a broken card."""
    import vobject

    logging.getLogger("vobject.base").setLevel(logging.CRITICAL + 1)  # it logs the lines that it skips
    try:
        card = vobject.readOne(_used_lines(data), allowQP=True, ignoreUnreadable=True)
        return _contacts(card) if card.name == "VCARD" else []
    except Exception:  # vobject lets through whatever its decoders raise
        return []


def _used_lines(data: bytes) -> str:
    """Return only the lines of a card that are needed.

    vobject gives up a whole card over a broken photo or note, and a search would then find a namesake.
    """
    text = _FOLD.sub("", data.decode("utf-8-sig", "replace").replace("\r\n", "\n"))
    return "".join(f"{line}\n" for line in _LINE.findall(text) if _USED.match(line))


def _contacts(card: Any) -> list[Contact]:
    if "group" in (
        kind.lower() for kind in _values(card, "kind") + _values(card, "x-addressbookserver-kind")
    ):
        return []
    parts = card.getChildValue("n")
    family, given = (_text(parts.family), _text(parts.given)) if parts else ("", "")
    names = [*_values(card, "fn"), f"{given} {family}".strip(), *_values(card, "org"), ""]
    name = next(filter(None, names), "")
    nicknames = tuple(
        nickname.strip()
        for line in _values(card, "nickname")
        for nickname in line.split(",")
        if nickname.strip()
    )
    lines = sorted(card.contents.get("email", []), key=_preference)
    addresses = (_text(line.value).lower().removeprefix("mailto:") for line in lines)
    emails = list(dict.fromkeys(filter(None, addresses)))
    if not name and not emails:
        return []
    return [Contact(name, email, "address_book", family, given, nicknames) for email in emails or [""]]


def _values(card: Any, name: str) -> list[str]:
    return [_text(line.value) for line in card.contents.get(name, [])]


def _text(value: str | list[str]) -> str:
    return (value if isinstance(value, str) else " ".join(value)).strip()


def _preference(line: Any) -> int:
    """Return an address's rank, lowest first. Version 4 has PREF=1, and version 3 TYPE=PREF."""
    if rank := next(filter(str.isdecimal, line.params.get("PREF", [])), None):
        return int(rank)
    return 1 if "PREF" in map(str.upper, line.params.get("TYPE", [])) else 101
