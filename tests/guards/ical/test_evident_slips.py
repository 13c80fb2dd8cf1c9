"""Rules, durations and zone names that are not by the book, or are dense, and still have one meaning."""

from datetime import datetime, timedelta
from itertools import islice
from random import Random
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from guards.ical import InvalidObject, read
from guards.ical.limits import Budget
from guards.ical.reading.recurrence import instances
from guards.ical.syntax.rules import read_rule
from guards.ical.syntax.values import Length, read_length
from tests.guards.ical.samples import BERLIN, MONDAY, at, occurrences, single, starts

OFFICE = "BYHOUR=9,10,11,12,13,14,15,16,17"
HOURS = f"BYHOUR={','.join(map(str, range(24)))}"


@pytest.mark.parametrize(
    ("rule", "count"),
    [
        (f"FREQ=MINUTELY;INTERVAL=30;{OFFICE};BYDAY=MO,TU,WE,TH,FR", 18),
        (f"FREQ=MINUTELY;BYMINUTE=0,30;{OFFICE}", 18),
        (f"FREQ=SECONDLY;INTERVAL=1800;{OFFICE}", 18),
        (f"FREQ=SECONDLY;BYSECOND=0;BYMINUTE=0,30;{OFFICE}", 18),
        (f"FREQ=HOURLY;BYMINUTE=0,30;{OFFICE}", 18),
        ("FREQ=MINUTELY;BYHOUR=10", 60),
        ("FREQ=MINUTELY;INTERVAL=15", 96),
        (f"FREQ=DAILY;{HOURS};BYMINUTE=0,15,30,45", 96),
        (f"FREQ=DAILY;{HOURS};BYMINUTE=0,10,20,30,40;BYSETPOS=1,-1", 2),
    ],
)
def test_a_rule_may_fire_96_times_a_day_whatever_its_frequency(rule, count):
    item = read(single("DTSTART;TZID=Europe/Berlin:20310303T100000", f"RRULE:{rule}"))
    assert len(item.occurrences(at("07-01 00:00", 1440).span(BERLIN), BERLIN)) == count


@pytest.mark.parametrize("rule", ["MINUTELY;INTERVAL=14", "MINUTELY;BYHOUR=9,10", f"SECONDLY;{HOURS}"])
def test_an_endless_rule_that_fires_more_often_is_refused(rule):
    with pytest.raises(InvalidObject, match="costly_rule"):
        read(single(MONDAY, f"RRULE:FREQ={rule}"))


def test_a_timetable_gives_what_dateutil_gives():
    dice, start = Random(1), datetime(2031, 3, 3, 9, 30, 15)
    for _ in range(60):
        frequency, interval = dice.choice([("HOURLY", 1), ("HOURLY", 5), ("MINUTELY", 7), ("SECONDLY", 1801)])
        parts = ["BYHOUR=9,13,23", "BYMINUTE=0,30,31", "BYSECOND=0,15,59", "BYDAY=MO,SA", "BYSETPOS=-1"]
        rule = ";".join([f"FREQ={frequency};INTERVAL={interval}", *dice.sample(parts, 2)])
        plain = list(islice(rrulestr(rule, dtstart=start), 12))
        low = plain[2] + timedelta(seconds=1)
        assert list(instances(read_rule(rule), start, low, plain[-1], Budget())) == plain[3:], rule


@pytest.mark.parametrize(
    "rule",
    [
        *(f"FREQ=WEEKLY;COUNT={count};UNTIL=20310311" for count in ("-1", "0", "")),
        "FREQ=WEEKLY;COUNT=2;BYDAY=MO,",
        "FREQ=WEEKLY;COUNT=2;BYDAY=Monday;WKST=SUN",
        "RRULE:FREQ=WEEKLY;COUNT=2",
    ],
)
def test_a_slip_in_a_rule_is_read_as_meant(rule):
    assert starts(single(MONDAY, f"RRULE:{rule}")) == ["03-03 10:00", "03-10 10:00"]


@pytest.mark.parametrize(
    ("spellings", "length"),
    [
        ("P1H30M P1HT30M PT1H30MT PT1.5H P0Y0M0DT1H30M0S P90M0S P0D90M", Length(exact=5400)),
        ("PT1D P1DT", Length(nominal=86400)),
        ("PT1DT2H PT1D2H P1D120M", Length(86400, 7200)),
        ("PT1W", Length(nominal=7 * 86400)),
        ("PT-15M -P0H15M", Length(exact=-900)),
    ],
)
def test_a_duration_is_read_wherever_its_t_stands(spellings, length):
    assert {read_length(each) for each in spellings.split()} == {length}


@pytest.mark.parametrize(
    "text", ["P30M", "-P15M", "P30MT", "P1MT1H", "P1M2D", "P1Y", "P", "PT", "PT30", "P1.5D"]
)
def test_a_duration_without_one_meaning_is_refused(text):
    with pytest.raises(InvalidObject):
        read_length(text)


def test_an_alarm_is_read_wherever_its_t_stands():
    alarms = (f"BEGIN:VALARM TRIGGER:{each} END:VALARM" for each in ("-PT1D", "-P1H30M", "-P15M"))
    assert read(single(MONDAY, *alarms)).versions[0].reminders == (90, 1440)


def in_zone(name):
    return single((f'DTSTART;TZID="{name}":20310115T120000', "RRULE:FREQ=MONTHLY;INTERVAL=3;COUNT=4"))


def noons(zone):
    return [datetime(2031, month, 15, 12, tzinfo=ZoneInfo(zone)) for month in (1, 4, 7, 10)]


@pytest.mark.parametrize(
    ("zone", "names"),
    [
        (
            "America/Los_Angeles",
            "(UTC-08:00) Pacific Time (US and Canada)|(GMT-08.00) Pacific Time (US & Canada); Tijuana"
            "|Pacific Time (US & Canada)|pacific_standard_time|PacificStandardTime|Pacific Daylight Time 1"
            "|GMT-0700 (Pacific Daylight Time)|(UTC−08:00) 太平洋时间(美国和加拿大)",
        ),
        (
            "Europe/Berlin",
            "(GMT+01.00) Amsterdam / Berlin / Bern|Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna"
            "|utc+1 amsterdam berlin|Berlin (GMT +02:00)|W Europe Standard Time|Central European Summer Time"
            "|(UTC+01:00) 阿姆斯特丹，柏林，伯尔尼|(UTC+01:00) W. Europe Standard Time",
        ),
        (
            "Asia/Shanghai",
            "北京，重庆，香港特别行政区，乌鲁木齐|（UTC+08:00）北京、重慶"
            "|Beijing, Chongqing, Hong Kong, Urumqi",
        ),
        ("Europe/London", "(GMT) Greenwich Mean Time : Dublin, Edinburgh, Lisbon, London|都柏林，爱丁堡"),
        ("Europe/Athens", "(UTC+02:00) Athens, Bucharest, Istanbul"),
        ("America/Phoenix", "(UTC-07:00) Arizona|(GMT-07:00) Mountain Time - Phoenix"),
        ("America/Guatemala", "(UTC-06:00) Central America"),
        ("America/Mazatlan", "(UTC-07:00) Chihuahua, La Paz, Mazatlan"),
        ("America/Sao_Paulo", "(UTC-03:00) Brasília"),
    ],
)
def test_a_respelt_zone_keeps_its_own_daylight_saving(zone, names):
    for name in names.split("|"):
        assert [each.when.start for each in occurrences(in_zone(name))] == noons(zone), name


def test_every_windows_name_is_read_in_any_case_and_spacing():
    for name, zone in WINDOWS_TO_OLSON.items():
        respelt = name.upper().replace(". ", " ").replace(" ", "_")
        assert [each.when.start for each in occurrences(in_zone(respelt))] == noons(zone), name


@pytest.mark.parametrize(
    "name",
    [
        *("(UTC+01:00) Berlin, Lagos", "London, New York", "(UTC+05:00) Berlin", "New Jersey", "Central"),
        *("(UTC-07:00) Mountain Time (Mexico)", "Western Europe Standard Time", "(UTC+01:00) Office"),
    ],
)
def test_a_zone_without_one_meaning_stays_unreadable(name):
    with pytest.raises(InvalidObject, match="unknown_zone"):
        read(in_zone(name))
