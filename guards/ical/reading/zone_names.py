"""Finds the zone that a TZID's name means: an IANA name, an offset, a Windows name or a list of cities."""

import re
from datetime import datetime, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from guards.ical.limits import InvalidObject
from guards.ical.syntax.values import read_offset, write_offset
from guards.model.text import fold

_OFFSET = re.compile(r"\(?(?:gmt|utc)? ?([+-]) ?([0-9:.]+)\)?")
_LABEL = re.compile(r"(?:gmt|utc) ?([+-]) ?([0-9][0-9:.]*)|\((?:gmt|utc)\)")  # (UTC+01:00) Amsterdam, Berlin
_FILLERS = re.compile(r"\b(?:and|zone|(?:us|u s|usa) (?:and )?canada)\b|美[国國][和与與及]加拿大")
# Display names of zones, in addition to those of Windows. They match only as the whole name.
_TITLES = {
    "UTC": "z, coordinated universal time, universal time, greenwich mean time, tzone microsoft utc",
    "America/Los_Angeles": "pacific time, us pacific time, us pacific standard time,"
    " 太平洋时间, 太平洋标准时间",
    "America/Denver": "mountain time, us mountain time, 山地时间, 山地标准时间",
    "America/Chicago": "central time, us central time, us central standard time, 中部时间, 中部标准时间",
    "America/New_York": "eastern time, us eastern time, 东部时间, 东部标准时间",
    "America/Halifax": "atlantic time, atlantic time canada",
    "America/Anchorage": "alaska time, alaska standard time",
    "America/Guatemala": "central america",
    "America/Indiana/Indianapolis": "indiana east",
    "Europe/London": "british summer time",
    "Europe/Berlin": "central european time, west europe standard time, mitteleuropäische zeit, 西欧标准时间",
    "Africa/Lagos": "west central africa",
    "Asia/Kolkata": "indian standard time",
    "Asia/Shanghai": "asia beijing, china time, 北京时间, 中国标准时间, 中國標準時間",
    "Asia/Tokyo": "japan standard time",
}
# Places in Windows' lists that the database lacks, or has under another name or in another zone.
_PLACES = {
    "Asia/Shanghai": "beijing, peking, urumqi, 北京, 上海, 重庆, 重慶, 乌鲁木齐, 烏魯木齊",
    "Asia/Hong_Kong": "香港",
    "Asia/Taipei": "台北",
    "Asia/Singapore": "新加坡, 吉隆坡",
    "Asia/Tokyo": "osaka, sapporo, 东京, 東京, 大阪, 札幌",
    "Asia/Seoul": "首尔, 首爾",
    "Asia/Bangkok": "hanoi, 曼谷, 河内, 雅加达",
    "Asia/Kolkata": "chennai, mumbai, new delhi, 孟买, 新德里",
    "Asia/Colombo": "sri jayawardenepura",
    "Asia/Karachi": "islamabad",
    "Asia/Dubai": "abu dhabi, 阿布扎比",
    "Asia/Yekaterinburg": "ekaterinburg",
    "Europe/Moscow": "st petersburg, 莫斯科, 圣彼得堡",
    "Europe/Athens": "雅典, 布加勒斯特, 赫尔辛基",
    "Europe/Berlin": "bern, 阿姆斯特丹, 柏林, 伯尔尼, 罗马, 斯德哥尔摩, 维也纳",
    "Europe/Paris": "布鲁塞尔, 哥本哈根, 马德里, 巴黎",
    "Europe/London": "edinburgh, 都柏林, 爱丁堡, 里斯本, 伦敦, 倫敦",
    "Africa/Johannesburg": "pretoria",
    "Atlantic/Cape_Verde": "cabo verde",
    "America/Sao_Paulo": "brasilia",
    "America/Nuuk": "greenland",
    "America/Mexico_City": "guadalajara",
    "America/Tijuana": "baja california",
    "America/Mazatlan": "la paz",
    "Australia/Sydney": "堪培拉, 墨尔本, 悉尼",
    "Pacific/Auckland": "wellington, 奥克兰, 惠灵顿",
}
# IANA names may end in these words, as US/Central does, but they are not places.
_REGIONS = re.compile(r"north|south|east|west|cent(?:er|ral)|eastern|mountain|pacific|atlantic|general")

Seasons = tuple[timedelta, ...]


def iana_place(name: str) -> str | None:
    """Return the IANA Area/Location that ends `name`, as in /mozilla.org/20050126_1/Europe/Berlin."""
    parts = name.strip().lower().replace(" ", "_").split("/")
    tails = ("/".join(parts[-length:]) for length in (3, 2) if len(parts) >= length)
    return next((_database()[tail] for tail in tails if tail in _database()), None)


@lru_cache(maxsize=128)
def zone_named(name: str) -> str:
    """Return the zone for a TZID that its object does not define. Raises InvalidObject if it is unclear.

    An offset beside other words holds for one season only, so it never decides alone.
    """
    text = fold(name).replace("−", "-")
    if offset := _OFFSET.fullmatch(text):
        return write_offset(read_offset(offset[1] + offset[2]))
    if known := _database().get(text.strip("/()")) or _titled(text):
        return known
    if label := _LABEL.search(text):
        return _at_offset(_LABEL.sub(" ", text), read_offset(label[1] + label[2] if label[1] else "+0"))
    words = _words(text)
    places = _places_in(words)
    # One place among other words may be anything: New Jersey is not on Jersey.
    return _agreed(places if len(places) > 1 else [_places().get(words.removesuffix(" time"), [])])


def _at_offset(text: str, offset: timedelta) -> str:
    """Return the zone for a label such as "(UTC+01:00) Amsterdam, Berlin", given its words and offset.

    Windows writes the winter offset, and other programs the present one. Cities that no longer have the
    offset are ignored.
    """
    words = _words(text)
    whole = _titled(words) or _titled(f"{words} time") or _database().get(words)
    places = [[whole]] if whole else _places_in(words)
    for season in (min, max):
        fitting = [[zone for zone in zones if season(_seasons(zone)) == offset] for zones in places]
        if any(fitting):
            return _agreed(list(filter(None, fitting)))
    raise InvalidObject("unknown_zone")


def _agreed(places: list[list[str]]) -> str:
    """Return the first place's zone. Raises InvalidObject unless all places share their offsets all year."""
    shared = set.intersection(*(set(map(_seasons, zones)) for zones in places))
    if len(shared) != 1:
        raise InvalidObject("unknown_zone")
    return next(zone for zone in places[0] if _seasons(zone) in shared)


def _seasons(zone: str) -> Seasons:
    """Return the zone's offsets in January, April, July and October."""
    days = (datetime(2025, month, 15, tzinfo=ZoneInfo(zone)) for month in (1, 4, 7, 10))
    return tuple(day.utcoffset() or timedelta() for day in days)


def _words(text: str) -> str:
    """Return `text` without case, accents, punctuation and filler words."""
    spaced = " ".join(re.findall(r"[^\W_]+", fold(text)))
    return " ".join(_FILLERS.sub(" ", spaced).split())


def _key(title: str) -> str:
    return re.sub("daylight(?:savings?)?|summer", "standard", _words(title).replace(" ", ""))


def _titled(text: str) -> str | None:
    """Return the zone with that display name. Outlook may append a number: Pacific Standard Time 1."""
    key = _key(text)
    return _titles().get(key) or _titles().get(key.rstrip("0123456789"))


def _places_in(words: str) -> list[list[str]]:
    """Return, for each place named in `words`, the zones that it may be in."""
    return [_places()[place] for place in _any_place().findall(words)]


@cache
def _database() -> dict[str, str]:
    from importlib.resources import files

    return {name.lower(): name for name in files("tzdata").joinpath("zones").read_text().split()}


@cache
def _titles() -> dict[str, str]:
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    windows = {_key(title): zone for title, zone in WINDOWS_TO_OLSON.items() if "Time" in title}
    others = {_key(title): zone for zone, titles in _TITLES.items() for title in titles.split(",")}
    return windows | others


@cache
def _places() -> dict[str, list[str]]:
    places: dict[str, list[str]] = {}
    for zone in sorted(_database().values()):
        region, _, place = zone.rpartition("/")
        if region not in ("", "Etc") and not _REGIONS.fullmatch(place.lower()):
            places.setdefault(_words(place), []).append(zone)
    for zone, names in _PLACES.items():
        for place in names.split(","):
            places.setdefault(_words(place), []).append(zone)
    return places


@cache
def _any_place() -> re.Pattern[str]:
    """Return a pattern for any known place. Only Latin letters need a boundary, as Chinese has no spaces."""
    return re.compile(rf"(?<![a-z])(?:{'|'.join(sorted(_places(), key=len, reverse=True))})(?![a-z])")
