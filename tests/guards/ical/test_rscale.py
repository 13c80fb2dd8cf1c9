from datetime import UTC, datetime

import pytest

from guards.ical import InvalidObject, cancel, check_rule, describe_rule, differences, read
from guards.model.events import Span
from guards.model.i18n import language
from guards.model.results import Blocked, NeedsClarification
from guards.render.edit_errors import explain_edit_errors
from tests.guards.ical.samples import BERLIN, ME, at, changed, key, single, starts, whole_days

CHINESE = "RSCALE=CHINESE;FREQ="


def days(start, rule, count=4):
    window = Span(datetime(2020, 1, 1, tzinfo=UTC), datetime(2029, 1, 1, tzinfo=UTC))
    found = read(single(f"DTSTART;VALUE=DATE:{start} RRULE:{rule}")).occurrences(window, UTC)
    return " ".join(f"{each.when.start:%Y%m%d}" for each in found[:count])


@pytest.mark.parametrize(
    ("start", "rule", "expected"),
    [
        ("19900127", f"{CHINESE}YEARLY", "20200125 20210212 20220201 20230122"),  # New Year
        (
            "20230929",
            "FREQ=LUNAR_YEARLY;INTERVAL=1;BYMONTH=8;BYMONTHDAY=15",
            "20230929 20240917 20251006 20260925",
        ),
        ("20230929", f"{CHINESE}YEARLY;INTERVAL=2;COUNT=2", "20230929 20251006"),
        # The twelfth month has no 30th from 2025 to 2029.
        ("20230121", f"{CHINESE}YEARLY", "20230121 20240209"),
        ("20230121", f"{CHINESE}YEARLY;SKIP=BACKWARD", "20230121 20240209 20250128 20260216"),
        ("20230121", "FREQ=LUNAR_YEARLY", "20230121 20240209 20250128 20260216"),
        ("20230121", f"{CHINESE}YEARLY;SKIP=FORWARD", "20230121 20240209 20250129 20260217"),
        ("20230121", f"{CHINESE}YEARLY;BYMONTH=12;BYMONTHDAY=-1", "20230121 20240209 20250128 20260216"),
        # 2020 has a leap month after the fourth, and 2023 after the second.
        ("20200523", f"{CHINESE}YEARLY", "20200523"),
        ("20200523", f"{CHINESE}YEARLY;BYMONTH=4L;SKIP=BACKWARD", "20200523 20210512 20220501 20230519"),
        ("20200523", f"{CHINESE}YEARLY;SKIP=FORWARD", "20200523 20210610 20220530 20230618"),
        ("20230122", "FREQ=LUNAR_MONTHLY", "20230122 20230220 20230322 20230420"),
        ("20230122", f"{CHINESE}MONTHLY;INTERVAL=2", "20230122 20230322 20230519 20230718"),
        ("20200229", "RSCALE=GREGORIAN;FREQ=YEARLY;SKIP=FORWARD", "20200229 20210301 20220301 20230301"),
        ("20200131", "RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=BACKWARD", "20200131 20200229 20200331 20200430"),
    ],
)
def test_a_rule_of_another_scale_gives_that_calendars_days(start, rule, expected):
    assert days(start, rule) == expected


@pytest.mark.parametrize(
    ("start", "rule"),
    [
        ("20230929", "FREQ=LUNAR_YEARLY;BYMONTH=9;BYMONTHDAY=29"),
        ("20230929", f"{CHINESE}YEARLY;BYDAY=1MO"),
        ("20230929", "FREQ=YEARLY;BYMONTH=4L"),
        ("16040929", f"{CHINESE}YEARLY"),
    ],
)
def test_a_lunar_rule_that_is_not_evident_is_unreadable(start, rule):
    with pytest.raises(InvalidObject, match="bad_rule"):
        days(start, rule)


FEAST = single("DTSTART;TZID=Europe/Berlin:20230929T180000 RRULE:FREQ=LUNAR_YEARLY")


def test_a_lunar_series_keeps_its_days_through_edits():
    dates = [each[:5] for each in starts(FEAST)]
    later = changed(FEAST, dates[1], "following", when=at(f"{dates[1]} 19:00", 0))
    assert starts(later.data, later.split) == [f"{dates[0]} 18:00", *(f"{day} 19:00" for day in dates[1:])]
    assert starts(cancel(FEAST, key(FEAST, dates[0]), "this", ME).data) == starts(FEAST)[1:]
    with pytest.raises(NeedsClarification), explain_edit_errors(BERLIN):
        changed(FEAST, dates[1], "all", when=at("10-20 18:00"))
    assert differences(FEAST, FEAST.replace(b"LUNAR_", b""), BERLIN, answers=False)


def test_a_series_is_not_split_at_a_day_that_stands_in_for_another():
    data = single("DTSTART;VALUE=DATE:20310131 RRULE:RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=BACKWARD")
    with pytest.raises(Blocked), explain_edit_errors(BERLIN):
        changed(data, "02-28", "following", title="New")
    assert starts(changed(data, "03-31", "following", title="New").split)[:2] == ["03-31", "04-30"]


@pytest.mark.parametrize("rule", ["FREQ=LUNAR_YEARLY", f"{CHINESE}YEARLY"])
def test_no_lunar_rule_is_written_since_most_programs_would_misread_it(rule):
    with pytest.raises(NeedsClarification), explain_edit_errors(BERLIN):
        check_rule(rule, whole_days("03-03"), BERLIN)


def test_a_lunar_rule_is_put_in_words():
    rule = f"{CHINESE}YEARLY;BYMONTH=4L;BYMONTHDAY=8;SKIP=BACKWARD"
    assert describe_rule(rule, BERLIN) == (
        "every year by the Chinese lunar calendar, in leap month 4, on the 8th day of the month, "
        "earlier where there is no such day"
    )
    token = language.set("zh")
    try:
        assert describe_rule(rule, BERLIN) == "农历每年闰4月8日，没有这一天时提前"
    finally:
        language.reset(token)
