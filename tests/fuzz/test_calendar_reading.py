"""Damaged objects against the occurrences of the clean ones, and rules against dateutil's plain iteration."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from dateutil.rrule import rrulestr
from hypothesis import given, note, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from guards.ical import (
    CalendarObject,
    Edit,
    InvalidObject,
    cancel,
    change,
    describe_rule,
    differences,
    estimate_of,
    read,
)
from guards.ical.syntax.lines import parse
from guards.model.events import Span
from guards.model.results import ToolStop
from guards.query.agenda import UnreadableSource
from guards.query.availability import free_periods
from guards.render.edit_errors import explain_edit_errors
from tests.fuzz.calendar_damage import HARMFUL, HARMLESS, damaged, zone_of_its_own
from tests.fuzz.calendar_series import WEEKDAYS, Sample
from tests.guards.ical.samples import ME, MONDAY, SHANGHAI, at, single

RANDOM = st.randoms(use_true_random=True)
HALF = settings(max_examples=settings.default.max_examples // 2)
ITEM, GAP = TypeAdapter(CalendarObject), TypeAdapter(UnreadableSource)
CASES = [
    each.read_bytes() for each in sorted((Path(__file__).parents[1] / "guards/ical/cases").glob("*.ics"))
]
CASES += [single(MONDAY, "RRULE:RSCALE=CHINESE;FREQ=YEARLY;BYMONTH=2;SKIP=FORWARD;COUNT=3")]
SCRAPS = [
    *(b"", b"\r\n", b";", b":", b'"', b"-", b"9999", b"0001", b"00", b"\xff", b"Z", b"L", b"\r\nBEGIN:X\r\n"),
    *(b"\r\nDURATION:P99999W\r\n", b"\r\nRDATE:00010101T000000Z/P1D\r\n", b"\r\nDTEND:99991231T235959\r\n"),
    *(b";BYSETPOS=-1", b";INTERVAL=2000000000", b";BYWEEKNO=53", b"\r\nEXDATE;VALUE=DATE:99991231\r\n"),
    *(b";RSCALE=CHINESE", b";SKIP=BACKWARD", b";RANGE=THISANDFUTURE", b"\r\nRRULE:FREQ=MONTHLY\r\n", b"\r"),
    *(b"\r\nDURATION:-P99999W\r\n", b"\r\nDTEND:00010101T000000Z\r\n", b";TZID=X", b"\r\nEXDATE:?\r\n"),
]


def gap_of(problem):
    """As the mirror hands it back."""
    estimate = estimate_of(problem)
    return GAP.validate_json(
        GAP.dump_json(UnreadableSource("", problem.reason, "", estimate and estimate.bounds, estimate))
    )


@HALF
@given(RANDOM)
def test_an_object_whose_intent_is_evident_has_the_occurrences_of_the_clean_one(random):
    sample = Sample(random)
    data = damaged(sample.data, random, HARMLESS, most=5)
    note(data.decode(errors="replace"))
    assert sample.found(data) == sample.expected(sample.entries)
    assert bytes(parse(data)) == data


@given(RANDOM)
def test_a_broken_object_has_its_real_times_or_is_unreadable_with_an_outline_that_covers_them(random):
    sample = Sample(random)
    data = damaged(damaged(sample.data, random, [zone_of_its_own], 1), random, random.sample(HARMFUL, 2), 2)
    note(data.decode(errors="replace"))
    real = [when for when, *_ in sample.expected(sample.entries)]
    try:
        assert sorted((when for when, *_ in sample.found(data)), key=repr) == sorted(real, key=repr)
    except InvalidObject as problem:
        gap = gap_of(problem)
        for span in (when.span(sample.viewer) for when in random.sample(real, min(3, len(real)))):
            assert gap.may_touch(span) and gap.may_touch(span, sample.viewer)
            assert free_periods([span], gap.may_take(span, sample.viewer)) == []
            assert gap.span is None or gap.span.start <= span.start <= span.end <= gap.span.end


@HALF
@given(RANDOM)
def test_no_bytes_raise_anything_but_a_refusal_in_a_read_an_edit_or_a_comparison(random):
    data = clean = random.choice(CASES)
    for _ in range(random.randint(1, 4)):
        place = random.choice([i for i, byte in enumerate(data) if byte in b"\r:=;2"])
        data = data[:place] + random.choice(SCRAPS) + data[place + random.choice((0, 0, 1, 4)) :]
    note(data)
    windows = at("03-01 00:00", 60 * 1440).span(UTC), Span(datetime(9998, 12, 1, tzinfo=UTC), FAR)
    differences(clean, data, SHANGHAI, answers=True, strict=True)
    try:
        item = read(data)
        found = [each for window in windows for each in item.occurrences(window, SHANGHAI)] if item else []
    except InvalidObject as problem:
        assert all(span.overlaps(w) for w in windows for span in gap_of(problem).may_take(w, SHANGHAI))
        return
    assert bytes(parse(data)) == data
    assert item is None or ITEM.validate_json(ITEM.dump_json(item)) == item
    usual = [each for each in found if each.when.start.year < 9998]
    assert all(item.bounds.overlaps(each.when.span(SHANGHAI)) for each in usual)
    if usual:
        edit_somehow(data, random.choice(usual).key, random)


FAR = datetime.max.replace(tzinfo=UTC)
EDITS = [
    Edit(title="New", reminders=(5,)),
    Edit(at("03-20 15:00")),
    Edit(rule=""),
    Edit(rule="FREQ=DAILY;COUNT=40"),
]


def edit_somehow(data, key, random):
    scope, edit = random.choice(["this", "following", "all"]), random.choice([None, *EDITS])
    note((key, scope, edit))
    with suppress(ToolStop), explain_edit_errors(ME.zone):
        result = change(data, key, scope, edit, ME, "split") if edit else cancel(data, key, scope, ME)
        assert all(read(each) for each in (result.data, result.split) if each)
        if edit:
            now = read(result.split or result.data).occurrence(result.key, ME.zone)
            assert (edit.when or now.when, edit.title or now.details.title) == (now.when, now.details.title)


def some_rule(start, random):
    """One that gives `start`, since dateutil never returns from one that gives nothing."""

    def with_others(own, others):
        return ",".join(map(str, {own, *random.sample(others, random.randint(0, 2))}))

    frequency = random.choice(["HOURLY", "DAILY", "WEEKLY", "WEEKLY", "MONTHLY", "MONTHLY", "YEARLY"])
    weekday = WEEKDAYS[start.weekday()]
    days = [
        f"BYDAY={with_others(weekday, WEEKDAYS)}",
        *[f"BYMONTHDAY={with_others(start.day, [1, 15, 31, -1])}"] * (frequency != "WEEKLY"),
        *[f"BYDAY={(start.day + 6) // 7}{weekday},-1FR"] * (frequency == "MONTHLY"),
        *[f"BYYEARDAY={with_others(start.timetuple().tm_yday, [1, 366, -1])}"] * (frequency == "YEARLY"),
    ]
    parts = [
        random.choice(days),
        f"INTERVAL={random.choice([2, 3, 5])}",
        f"BYMONTH={with_others(start.month, range(1, 13))}",
        f"BYHOUR={with_others(start.hour, range(24))}",
        f"WKST={random.choice(WEEKDAYS)}",
    ]
    return ";".join([f"FREQ={frequency}", *random.sample(parts, random.randint(0, 3))])


@settings(max_examples=settings.default.max_examples // 4)
@given(RANDOM)
def test_any_stretch_of_a_rule_is_what_iterating_from_its_start_gives(random):
    start = datetime(2028, 1, 1, tzinfo=UTC) + timedelta(minutes=30 * random.randrange(48 * 800))
    rule = some_rule(start, random) + random.choice(["", f";COUNT={random.randint(1, 12)}"])
    note((start, rule))
    plain = [each for each in islice(rrulestr(rule, dtstart=start), 12) if each.year < 2100]
    low = random.randrange(len(plain))
    begin = plain[low] - (plain[low] - plain[max(low - 1, 0)]) * random.uniform(0, 0.99)
    end = plain[-1] + timedelta(days=400 if "COUNT" in rule and plain[-1].year < 2040 else 0, seconds=1)
    item = read(single(f"DTSTART:{start:%Y%m%dT%H%M%SZ} RRULE:{rule}"))
    assert [each.when.start for each in item.occurrences(Span(begin, end), SHANGHAI)] == plain[low:]
    assert "FREQ" not in describe_rule(rule, SHANGHAI)
