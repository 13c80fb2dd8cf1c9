"""Random series under random edits, against a plain list of what should happen."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from functools import partial
from random import Random
from zoneinfo import ZoneInfo

import pytest
import recurring_ical_events
from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrulestr
from icalendar import Calendar

from guards.events import When, instant
from guards.ical import Edit, cancel, change, differences, reach, read, restore
from guards.results import Unclear
from tests.guards.ical.samples import ALARM, GUESTS, ME, YEARS, calendar, event, lines_of, occurrences

ZONES = ["Europe/Berlin", "America/New_York", "Asia/Shanghai", "Australia/Lord_Howe", "America/Santiago"]
WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
KEPT = (*GUESTS[:2], 'X-ODD;X-A="b:c":d\\,e', "RESOURCES:Easel,Kiln", "CLASS:CONFIDENTIAL", *ALARM.split())
DAY = timedelta(days=1)


@dataclass(frozen=True)
class Entry:
    slot: datetime  # on the wall clock, like `start`
    start: datetime
    length: timedelta
    title: str = "Usual"
    guest: bool = True


class Sample:
    def __init__(self, random):
        self.random = random
        self.kind = random.choice(["zoned", "zoned", "zoned", "utc", "floating", "days"])
        self.viewer = ZoneInfo(random.choice(ZONES))
        self.zone = {"zoned": ZoneInfo(random.choice(ZONES)), "utc": UTC}.get(self.kind, self.viewer)
        self.by_duration = random.random() < 0.3 or self.kind == "floating"
        # The clocks of these zones change within weeks of these months.
        first = datetime(2031, random.choice([2, 3, 8, 9, 10]), random.randint(1, 28)) + self.time_of_day()
        self.rule, self.length = self.pattern(first), self.some_length()
        slots = list(rrulestr(self.rule, dtstart=first)[: random.randint(2, 12)])
        ending = random.choice([f"COUNT={len(slots)}", f"UNTIL={self.until(slots[-1])}"])
        dates = [slots[-1] + 40 * DAY] if random.random() < 0.2 else []
        skipped = random.sample(slots, random.randint(0, min(3, len(slots) - 1)))
        usual = [Entry(slot, slot, self.length) for slot in slots + dates if slot not in skipped]
        self.entries = [self.overridden(each) if random.random() < 0.3 else each for each in usual]
        recurrence = [f"RRULE:{self.rule};{ending}", *(self.named("EXDATE", slot) for slot in skipped)]
        self.data = calendar(
            self.event(
                Entry(first, first, self.length), *recurrence, *(self.line("RDATE", d) for d in dates)
            ),
            *(self.event(e, self.named("RECURRENCE-ID", e.slot)) for e in self.entries if e not in usual),
        )

    def time_of_day(self):
        hours = self.random.choice([0, 1.5, 2.25, 2.5, 9, 14.75, 23.5])
        return timedelta(hours=0 if self.kind == "days" else hours)

    def some_length(self):
        if self.kind == "days":
            return self.random.randint(1, 3) * DAY
        return timedelta(minutes=self.random.choice([15, 60, 200, 1440]))

    def pattern(self, first):
        day, other = WEEKDAYS[first.weekday()], WEEKDAYS[(first.weekday() + self.random.randint(1, 6)) % 7]
        parts = self.random.choice(
            [
                *("DAILY", "WEEKLY", f"WEEKLY;BYDAY={day}", f"WEEKLY;BYDAY={day},{other}"),
                *("MONTHLY", f"MONTHLY;BYMONTHDAY={first.day}", f"MONTHLY;BYDAY={(first.day + 6) // 7}{day}"),
            ]
        )
        return f"FREQ={parts};INTERVAL={self.random.choice([1, 1, 2])}"

    def overridden(self, entry):
        moved = replace(entry, start=self.near(entry.start, [-3, 1, 2]), length=self.some_length())
        return self.random.choice([moved, replace(entry, title="Own")])

    def near(self, wall, days):
        return datetime.combine(wall, time()) + self.random.choice(days) * DAY + self.time_of_day()

    def when(self, start, length):
        if self.kind == "days":
            return When(start.date(), (start + length).date())
        first = start.replace(tzinfo=self.zone).astimezone(UTC)
        return When(first, first + length)

    def in_utc(self, wall):
        return f"{wall.replace(tzinfo=self.zone).astimezone(UTC):%Y%m%dT%H%M%SZ}"

    def until(self, wall):
        written = {"days": f"{wall:%Y%m%d}", "floating": f"{wall:%Y%m%dT%H%M%S}"}
        return written.get(self.kind, self.in_utc(wall))

    def line(self, name, wall):
        if self.kind == "zoned":
            return f"{name};TZID={self.zone}:{wall:%Y%m%dT%H%M%S}"
        return f"{name}{';VALUE=DATE' * (self.kind == 'days')}:{self.until(wall)}"

    def named(self, name, wall):
        in_utc = self.kind == "zoned" and self.random.random() < 0.5
        return f"{name}:{self.in_utc(wall)}" if in_utc else self.line(name, wall)

    def event(self, entry, *lines):
        if self.kind == "days":
            end = (
                f"DURATION:P{entry.length.days}D"
                if self.by_duration
                else self.line("DTEND", entry.start + entry.length)
            )
        elif self.by_duration:
            end = f"DURATION:PT{entry.length // timedelta(minutes=1)}M"
        else:
            end = f"DTEND:{self.when(entry.start, entry.length).end:%Y%m%dT%H%M%SZ}"
        return event(
            self.line("DTSTART", entry.start), end, f"SUMMARY:{entry.title}", lines, GUESTS[2:], KEPT
        )

    def expected(self, entries):
        return sorted(((self.when(e.start, e.length), e.title, e.guest) for e in entries), key=repr)

    def found(self, *objects):
        found = occurrences(*objects, zone=self.viewer)
        return sorted(((o.when, o.details.title, len(o.details.attendees) == 2) for o in found), key=repr)

    def key(self, entry):
        index = self.entries.index(entry)
        return sorted(each.key for each in occurrences(self.data, zone=self.viewer))[index]

    def touched(self, chosen, scope):
        tests = {"this": chosen.slot.__eq__, "following": chosen.slot.__le__, "all": lambda slot: True}
        return [each for each in self.entries if tests[scope](each.slot)]

    def shifted(self, entry, chosen, target):
        """A monthly series keeps to a day of the month, and any other to a number of days."""
        slot = entry.slot + (target.start - chosen.slot)
        if "MONTHLY" in self.rule and "BYDAY" not in self.rule and entry.slot.day == chosen.slot.day:
            months = (entry.slot.year - chosen.slot.year) * 12 + entry.slot.month - chosen.slot.month
            slot = target.start + relativedelta(months=months)
        if entry is chosen:
            return target
        if entry.start != entry.slot:
            return entry
        follows = entry.length == self.length and target.length != chosen.length
        return replace(entry, start=slot, length=target.length if follows else entry.length)


def check(sample, chosen, scope, result, after):
    """`after` maps each touched entry to what it becomes, or to None."""
    touched = sample.touched(chosen, scope)
    entries = [after(each) if each in touched else each for each in sample.entries]
    written = [data for data in (result.data, result.split) if data]
    assert sample.found(sample.data) == sample.expected(sample.entries)
    assert sample.found(*written) == sample.expected(filter(None, entries))
    assert reach(read(sample.data), sample.key(chosen), scope, sample.viewer).count == len(touched)
    for data in written:
        assert {lines_of(data).count(line) for line in KEPT} == {data.count(b"BEGIN:VEVENT")}
        assert all(
            read(data).bounds.overlaps(o.when.span(sample.viewer))
            for o in occurrences(data, zone=sample.viewer)
        )
        assert starts_to_another_reader(data, sample) == sorted(
            instant(each.when.start, sample.viewer) for each in occurrences(data, zone=sample.viewer)
        )
    undone = restore(sample.data, result.data, replace(ME, zone=sample.viewer))
    assert sample.found(undone) == sample.expected(sample.entries)
    assert differences(sample.data, undone, sample.viewer, answers=False, strict=True) == []
    if sample.found(result.data) != sample.found(sample.data) and result.data:
        assert differences(sample.data, result.data, sample.viewer, answers=False)


def starts_to_another_reader(data, sample):
    events = recurring_ical_events.of(Calendar.from_ical(data)).between(YEARS.start, YEARS.end)
    starts = (each["DTSTART"].dt for each in events)
    floating = sample.kind == "floating"
    return sorted(
        instant(s.replace(tzinfo=s.tzinfo or sample.viewer) if floating else s, sample.viewer) for s in starts
    )


def draw(seed):
    random = Random(seed)
    sample = Sample(random)
    return sample, random.choice(sample.entries), replace(ME, zone=sample.viewer)


SEEDS = range(25)
SCOPES = pytest.mark.parametrize("scope", ["this", "following", "all"])


@SCOPES
def test_cancelling_removes_just_the_occurrences_in_scope(scope):
    for seed in SEEDS:
        sample, chosen, author = draw(f"cancel {scope} {seed}")
        check(
            sample, chosen, scope, cancel(sample.data, sample.key(chosen), scope, author), lambda entry: None
        )


@SCOPES
def test_text_and_guests_change_just_in_scope(scope):
    for seed in SEEDS:
        sample, chosen, author = draw(f"update {scope} {seed}")
        edit = Edit(title="New", remove=("lin@example.org",))
        result = change(sample.data, sample.key(chosen), scope, edit, author, "split")

        def after(entry, chosen=chosen):
            return replace(
                entry, guest=False, title="New" if entry is chosen or entry.title == "Usual" else "Own"
            )

        check(sample, chosen, scope, result, after)


@SCOPES
def test_rescheduling_moves_just_the_occurrences_in_scope(scope):
    asked = 0
    for seed in range(3 * len(SEEDS)):
        sample, chosen, author = draw(f"move {scope} {seed}")
        if scope != "this" and (chosen.start != chosen.slot or chosen is sample.entries[-1]):
            continue  # an occurrence that was moved or added is no measure of the series
        start = sample.near(chosen.start, [0, 0, 0, -1, 1, 3, 7, -14])
        target = replace(chosen, start=start, length=sample.some_length())
        when = sample.when(target.start, target.length)
        if sample.kind != "days" and when.start.astimezone(sample.zone).replace(tzinfo=None) != start:
            continue  # a skipped clock time cannot be asked for
        try:
            result = change(sample.data, sample.key(chosen), scope, Edit(when=when), author, "split")
        except Unclear:
            assert scope != "this" and start.date() != chosen.start.date()
            assert "," in sample.rule or "MONTHLY" in sample.rule
            asked += 1
            continue
        assert read(result.split or result.data).occurrence(result.key, sample.viewer).when == when
        check(sample, chosen, scope, result, partial(sample.shifted, chosen=chosen, target=target))
    assert asked < len(SEEDS) / 2
