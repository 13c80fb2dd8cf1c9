"""Calendars and stored objects, as a server describes them."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rights:
    """The server's word on what this account may do in one calendar."""

    read: bool
    create: bool
    edit: bool
    delete: bool


@dataclass(frozen=True, slots=True)
class Collection:
    """A calendar or an address book. `url` is canonical and ends in a slash."""

    url: str
    name: str
    rights: Rights
    owned: bool  # the account's own, not shared with it by someone else
    version: str  # equal only while the contents are; empty where the listing cannot vouch for that


@dataclass(frozen=True, slots=True)
class Stored:
    """One object. `etag` is fit for If-Match, or empty where the server gives none that is."""

    url: str
    etag: str
    data: bytes
