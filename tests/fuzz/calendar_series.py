"""A random series: its bytes, and a plain list of its occurrences that dateutil gave."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrulestr

from guards.model.events import When
from tests.guards.ical.samples import ALARM, GUESTS, calendar, event, occurrences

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
