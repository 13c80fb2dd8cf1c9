"""docs/tools.md says what the code does."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from docs.tool_reference import PAGE, renewed
from guards import times
from guards.model import events
from guards.model.events import When
from guards.model.policy import Policy
from guards.planner import builder
from guards.render import as_json, tool_results
from guards.request import validation
from guards.resolve import people
from guards.times import ranges
from guards.times.phrase import YEARS
from server.flows import free_time, read

TEXT = PAGE.read_text("utf-8")
ZONE = ZoneInfo("Asia/Shanghai")
NOW = datetime(2031, 3, 3, 10, tzinfo=ZONE)
MOVED = When(NOW + timedelta(days=2), NOW + timedelta(days=2, minutes=45))


def section(heading):
    return TEXT.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def time_examples():
    rows = [line.split("|")[1:4] for line in section("Times").splitlines() if line.startswith("|")][2:]
    assert rows
    return [
        (phrase, use.strip(), gives.strip())
        for phrases, use, gives in rows
        for phrase in re.findall("`(.+?)`", phrases)
    ]


def test_the_generated_parts_are_up_to_date():
    is_current = renewed(TEXT) == TEXT
    assert is_current, "docs/tools.md is out of date. Renew it with: python docs/tool_reference.py"


@pytest.mark.parametrize(("phrase", "use", "gives"), time_examples())
def test_a_time_phrase_gives_what_the_page_says(phrase, use, gives):
    if use == "A read":
        span = times.read_range(phrase, None, zone=ZONE, now=NOW)
        assert times.describe(When(span.start, span.end), ZONE) == gives
        return
    event = {"A new event": {"default_minutes": 60}, "A move": {"current": MOVED, "moving": True}}[use]
    timing = times.read_timing(
        start=phrase, end=None, duration_minutes=None, all_day=None, zone=ZONE, now=NOW, **event
    )
    assert ("A question" if timing.questions else times.describe(timing.when, ZONE)) == gives


def test_the_limits_are_those_of_the_code():
    stated = [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", section("Limits"))]
    assert stated == [
        *(validation.MAX_ARGUMENTS, builder.MAX_STEPS, ranges._LONGEST.days, free_time._MAX_RANGE.days),
        *(YEARS[0], YEARS[-1]),
        *(events.SHOWN_DESCRIPTION, as_json._SHOWN_PEOPLE, as_json.MAX_PEOPLE, read._MAX_CONTACTS),
        *(people.MAX_OPTIONS, tool_results._SHOWN_DIFFERENCES, as_json._SHOWN_GAPS),
        Policy().plan_minutes,
    ]
