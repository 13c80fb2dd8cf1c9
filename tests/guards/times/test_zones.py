from datetime import datetime, timedelta
from zoneinfo import available_timezones

import pytest

from guards.model.results import NeedsClarification
from guards.times import read_zone


@pytest.mark.parametrize(
    ("expected", "names"),
    {
        "Asia/Shanghai": " asia/SHANGHAI |Asia / Shanghai|北京时间|北京時間"
        "|Beijing|Asia/Beijing|China Standard Time",
        "America/New_York": "New York|america/new york|Eastern Time|Eastern Standard Time|EST|美东时间",
        "America/Los_Angeles": "Pacific Time|PT|Pacific Standard Time",
        "America/Sao_Paulo": "São Paulo|sao paulo time",
        "Europe/Berlin": "W. Europe Standard Time",
        "Europe/London": "GMT Standard Time|London",
        "UTC": "utc|GMT|Z|UTC+0",
    }.items(),
)
def test_a_zone_is_known_by_its_everyday_names(expected, names):
    assert {read_zone(name).key for name in names.split("|")} == {expected}


@pytest.mark.parametrize(
    ("name", "hours"),
    [("UTC+8", 8), ("GMT+08:00", 8), ("+0800", 8), ("ＵＴＣ－５", -5), ("UTC+5:30", 5.5), ("Etc/GMT+8", -8)],
)
def test_an_offset_holds_all_year(name, hours):
    offsets = {read_zone(name).utcoffset(datetime(2031, month, 1)) for month in (1, 7)}
    assert offsets == {timedelta(hours=hours)}


def test_every_iana_name_with_a_region_is_itself():
    names = [name for name in available_timezones() if "/" in name]
    assert [read_zone(name.upper()).key for name in names] == names


@pytest.mark.parametrize(
    ("name", "offered"),
    [
        ("CST", "America/Chicago"),
        ("ist", "Asia/Kolkata"),
        ("BST", "Asia/Dhaka"),
        ("Asia/Shangai", "Asia/Shanghai"),
    ],
)
def test_an_ambiguous_or_mistyped_name_offers_zones(name, offered):
    with pytest.raises(NeedsClarification) as raised:
        read_zone(name)
    (question,) = raised.value.questions
    values = [option.value for option in question.options]
    assert (question.field, offered in values) == ("timezone", True)
    assert [read_zone(value).key for value in values] == values


@pytest.mark.parametrize(
    "name", ["", "time", "Mars/Olympus", "../UTC", "localtime", "UTC+25", "UTC+1.0", "\x00", "x" * 9999]
)
def test_anything_else_is_a_question(name):
    with pytest.raises(NeedsClarification):
        read_zone(name)
