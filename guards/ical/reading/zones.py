"""What a TZID means in one object.

A zone is passed around as a string that holds all its meaning, so that it can be stored and no object
changes how another is read: an IANA name, an offset, a definition, or "" for the viewer's own.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from guards.ical.limits import MAX_ZONES, Unreadable
from guards.ical.reading.defined_zone import DefinedZone, definition
from guards.ical.syntax.lines import Component, unescape
from guards.ical.syntax.values import read_offset, write_offset

FLOATING = ""
_OFFSET = re.compile(r"\(?(?:GMT|UTC)? ?([+-][0-9:.]+)\)?")
_LABEL = re.compile(r"\((?:GMT|UTC) ?([+-][0-9:.]+)?\) ?(.+)")  # (UTC+01:00) Amsterdam, Berlin
_ALIASES = {
    "z": "UTC",
    "coordinated universal time": "UTC",
    "tzone://microsoft/utc": "UTC",
    "asia/beijing": "Asia/Shanghai",
    "中国标准时间": "Asia/Shanghai",
    "北京时间": "Asia/Shanghai",
}
_MAX_NAME = 200


@lru_cache(maxsize=128)
def clock(zone: str) -> tzinfo:
    """Floating times and dates are reckoned as if in UTC until there is a viewer."""
    if zone in (FLOATING, "UTC"):
        return UTC
    if "|" in zone:
        return DefinedZone(zone)
    return timezone(read_offset(zone)) if zone[0] in "+-" else ZoneInfo(zone)


class Zones:
    def __init__(self, calendars: list[Component]) -> None:
        listed = (each for calendar in calendars for each in calendar.components("VTIMEZONE"))
        self._definitions = {each.text("TZID").strip().lower(): each for each in listed}
        self._known: dict[str, str] = {}
        self._own = 0

    def definition_of(self, tzid: str) -> Component | None:
        return self._definitions.get(unescape(tzid).strip().lower())

    def meaning(self, tzid: str) -> str:
        if tzid not in self._known:
            self._known[tzid] = self._decide(unescape(tzid).strip(), self.definition_of(tzid))
        return self._known[tzid]

    def _decide(self, name: str, vtimezone: Component | None) -> str:
        """A place's IANA name beats the definition beside it, which is often cut short or out of date.

        Any other name, even EST or GMT, means what the object says it means.
        """
        if len(name) > _MAX_NAME:
            raise Unreadable("unknown_zone")
        if place := _place(name):
            return place
        if vtimezone:
            self._own += 1
            if self._own > MAX_ZONES:
                raise Unreadable("too_large")
            if text := definition(vtimezone):
                with suppress(Unreadable):
                    clock(text)
                    return text
            if place := _place(vtimezone.text("X-LIC-LOCATION")[:_MAX_NAME]):
                return place
        return _undefined(name)


@cache
def _database() -> dict[str, str]:
    from importlib.resources import files

    return {name.lower(): name for name in files("tzdata").joinpath("zones").read_text().split()}


def _place(name: str) -> str | None:
    """Also behind a prefix, as in /mozilla.org/20050126_1/Europe/Berlin."""
    parts = name.strip().lower().replace(" ", "_").split("/")
    tails = ("/".join(parts[-length:]) for length in (3, 2) if len(parts) >= length)
    return next((_database()[tail] for tail in tails if tail in _database()), None)


@lru_cache(maxsize=128)
def _undefined(name: str) -> str:
    if known := _ALIASES.get(name.lower()) or _database().get(name.lower().lstrip("/")):
        return known
    if offset := _OFFSET.fullmatch(name.upper()):
        return write_offset(read_offset(offset[1]))
    if label := _LABEL.fullmatch(name):
        return _labelled(label[1] or "+0", label[2])
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    plain = name.lower().replace("daylight", "standard").rstrip(" 0123456789")
    for windows, iana in WINDOWS_TO_OLSON.items():
        if windows.lower() == plain:
            return iana
    raise Unreadable("unknown_zone")


def _labelled(offset: str, places: str) -> str:
    """The label's offset is that of winter, so only a place can tell whether the clocks change."""
    for place in re.split("[,，/]", places.lower().replace(" time (us & canada)", "")):
        for name in _by_place().get(place.strip().replace(" ", "_"), ()):
            seasons = [datetime(2025, month, 1, tzinfo=ZoneInfo(name)).utcoffset() for month in (1, 7)]
            if read_offset(offset) == min(each for each in seasons if each is not None):
                return name
    raise Unreadable("unknown_zone")


@cache
def _by_place() -> dict[str, list[str]]:
    places = {"北京": ["Asia/Shanghai"], "beijing": ["Asia/Shanghai"]}
    for lowered, name in sorted(_database().items(), reverse=True):  # US/Eastern before Canada/Eastern
        places.setdefault(lowered.rpartition("/")[2], []).append(name)
    return places
