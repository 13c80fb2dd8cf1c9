"""A seeded calendar like a working person's, over 2029 to 2033.

One object in twenty recurs, with skipped and moved occurrences. Some are all-day; the others are in
three zones. They have guests, alarms and descriptions, and 15% have Chinese titles.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

_STAMP = "%Y%m%dT%H%M%S"
_OBSERVANCES = {
    "Europe/Berlin": [
        ("DAYLIGHT", "19700329T020000", "+0100", "+0200", "CEST", "BYMONTH=3;BYDAY=-1SU"),
        ("STANDARD", "19701025T030000", "+0200", "+0100", "CET", "BYMONTH=10;BYDAY=-1SU"),
    ],
    "America/New_York": [
        ("DAYLIGHT", "20070311T020000", "-0500", "-0400", "EDT", "BYMONTH=3;BYDAY=2SU"),
        ("STANDARD", "20071104T020000", "-0400", "-0500", "EST", "BYMONTH=11;BYDAY=1SU"),
    ],
    "Asia/Shanghai": [("STANDARD", "19700101T000000", "+0800", "+0800", "CST", "")],
}
_ENGLISH = (
    "Standup|Design review|Budget planning|Lunch|Interview|Customer call|Retrospective|Gym|School pickup|"
    "Roadmap sync|Dentist|Flight|Board meeting|Workshop|Code review|Sales demo|Yoga|Dinner|Onboarding|"
    "Release planning"
)
_CHINESE = "项目周会 产品评审 看牙医 客户拜访 季度预算会议 家庭聚餐 技术分享 面试候选人"
_NAMES = "Alice Bob Carol Dave Erin Frank Grace Heidi Ivan Judy Wei Fang"
_WORDS = (
    "agenda notes follow up action items review quarterly numbers prepare slides discuss timeline risks "
    "owner decision draft proposal feedback launch migration contract hiring metrics update blockers "
    "next steps"
)
_ROOMS = ["Room 4.12", "Main office", "Cafe Central", "https://meet.example.invalid/abc-defg", "三楼会议室"]
_DAYS_APART = {"DAILY": 1, "WEEKLY": 7, "BIWEEKLY": 14}


@dataclass(frozen=True)
class _Event:
    uid: str
    zone: str
    start: datetime
    length: timedelta
    title: str
    details: list[str]

    def lines(self, *when: str, suffix: str = "") -> list[str]:
        head = [f"UID:{self.uid}", "DTSTAMP:20281201T000000Z", "SEQUENCE:0", f"SUMMARY:{self.title}{suffix}"]
        return ["BEGIN:VEVENT", *head, *when, *self.details, "END:VEVENT"]

    def at(self, name: str, moment: datetime) -> str:
        return f"{name};TZID={self.zone}:{moment:{_STAMP}}"

    def span(self, start: datetime) -> list[str]:
        return [self.at("DTSTART", start), self.at("DTEND", start + self.length)]


def objects(count: int, seed: int = 1) -> Iterator[tuple[str, bytes]]:
    """Each object's file name and contents."""
    random = Random(seed)
    for number in range(count):
        event = _event(random, f"ev-{seed}-{number:06d}")
        if number % 20 == 0:
            body = vtimezone(event.zone) + _series(random, event)
        elif random.random() < 0.08:
            end = event.start + timedelta(days=random.choice([1, 1, 1, 3]))
            body = event.lines(f"DTSTART;VALUE=DATE:{event.start:%Y%m%d}", f"DTEND;VALUE=DATE:{end:%Y%m%d}")
        else:
            body = vtimezone(event.zone) + event.lines(*event.span(event.start))
        lines = [
            "BEGIN:VCALENDAR",
            "VERSION:2.0",
            "PRODID:-//example.org//sample//EN",
            *body,
            "END:VCALENDAR",
        ]
        yield f"{event.uid}.ics", "".join(map(_folded, lines)).encode()


def _event(random: Random, uid: str) -> _Event:
    (zone,) = random.choices(list(_OBSERVANCES), [6, 2, 2])
    start = datetime(2029, 1, 1) + timedelta(
        days=random.randrange(1826), hours=random.randrange(8, 19), minutes=random.choice([0, 0, 15, 30])
    )
    length = timedelta(minutes=random.choice([15, 30, 30, 60, 60, 90, 120]))
    if random.random() < 0.15:
        title = random.choice(_CHINESE.split())
    else:
        title = f"{random.choice(_ENGLISH.split('|'))} with {random.choice(_NAMES.split())}"
    return _Event(uid, zone, start, length, title, list(_details(random)))


def _details(random: Random) -> Iterator[str]:
    if random.random() < 0.6:
        yield "DESCRIPTION:" + " ".join(random.choices(_WORDS.split(), k=random.randrange(8, 90)))
    if random.random() < 0.5:
        yield "LOCATION:" + random.choice(_ROOMS)
    if random.random() < 0.4:
        yield "ORGANIZER;CN=Me:mailto:me@example.invalid"
        for name in random.sample(_NAMES.split(), random.randrange(1, 8)):
            answer = random.choice(["ACCEPTED", "NEEDS-ACTION", "TENTATIVE"])
            address = f"mailto:{name.lower()}@example.invalid"
            yield f"ATTENDEE;CN={name};PARTSTAT={answer};ROLE=REQ-PARTICIPANT:{address}"
    if random.random() < 0.3:
        yield from ("BEGIN:VALARM", "ACTION:DISPLAY", "DESCRIPTION:Reminder", "TRIGGER:-PT10M", "END:VALARM")


def _series(random: Random, event: _Event) -> list[str]:
    (kind,) = random.choices(["WEEKLY", "BIWEEKLY", "DAILY", "MONTHLY", "YEARLY"], [45, 15, 10, 15, 15])
    start = event.start if kind in _DAYS_APART else event.start.replace(day=min(event.start.day, 28))
    slots = [_slot(start, kind, number) for number in range(random.randrange(8, 53))]
    rule = "FREQ=WEEKLY;INTERVAL=2" if kind == "BIWEEKLY" else f"FREQ={kind}"
    ending = random.random()
    if ending < 0.35:
        rule += f";COUNT={len(slots)}"
    elif ending < 0.7:
        rule += f";UNTIL={slots[-1].replace(tzinfo=ZoneInfo(event.zone)).astimezone(UTC):{_STAMP}}Z"
    odd = random.sample(slots[1:], 5)
    skipped = [event.at("EXDATE", slot) for slot in odd[: random.randrange(4)]]
    lines = event.lines(*event.span(start), f"RRULE:{rule}", *skipped)
    for slot in odd[3 : 3 + random.randrange(3)]:
        moved = event.span(slot + timedelta(hours=2))
        lines += event.lines(event.at("RECURRENCE-ID", slot), *moved, suffix=" (moved)")
    return lines


def _slot(start: datetime, kind: str, number: int) -> datetime:
    if kind in _DAYS_APART:
        return start + timedelta(days=number * _DAYS_APART[kind])
    years, month = divmod(start.month - 1 + number * (12 if kind == "YEARLY" else 1), 12)
    return start.replace(year=start.year + years, month=month + 1)


def vtimezone(name: str) -> list[str]:
    lines = ["BEGIN:VTIMEZONE", f"TZID:{name}"]
    for kind, start, before, after, label, rule in _OBSERVANCES[name]:
        lines += [f"BEGIN:{kind}", f"DTSTART:{start}", f"TZOFFSETFROM:{before}", f"TZOFFSETTO:{after}"]
        lines += [f"TZNAME:{label}", *([f"RRULE:FREQ=YEARLY;{rule}"] if rule else []), f"END:{kind}"]
    return [*lines, "END:VTIMEZONE"]


def _folded(line: str) -> str:
    """RFC 5545, 3.1. Only ASCII lines here are long enough to fold."""
    pieces = [line[:75], *(line[start : start + 74] for start in range(75, len(line), 74))]
    return "\r\n ".join(pieces) + "\r\n"
