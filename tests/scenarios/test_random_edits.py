"""Seeded random edits of random series, through the tools, judged by another library's expansion."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.stored import day, local, occurrences, series

pytestmark = pytest.mark.anyio

ZONES = ["Europe/Berlin", "America/New_York", "Australia/Sydney", "Asia/Kathmandu", "America/Santiago"]
RULES = ["FREQ=DAILY;INTERVAL=9", "FREQ=WEEKLY", "FREQ=WEEKLY;INTERVAL=3", "FREQ=MONTHLY"]
KEPT = "X-KEPT:yes", "LOCATION:Roof", "BEGIN:VALARM", "ACTION:AUDIO", "TRIGGER:-PT7M", "END:VALARM"


def random_series(chance, zone):
    """Gives the object and the start of its one moved occurrence, the first."""
    start = day(chance.randrange(40, 130), f"{chance.randrange(8, 18):02}:30", zone.key)
    start = start.replace(day=chance.randrange(5, 22))
    until = (start + timedelta(days=chance.randrange(130, 200))).astimezone(UTC)
    end = chance.choice([f"COUNT={chance.randrange(5, 8)}", f"UNTIL={until:%Y%m%dT%H%M%SZ}"])
    rule, moved = chance.choice(RULES), start - timedelta(hours=2)
    cancelled = [] if "MONTHLY" in rule else [local("EXDATE", start + timedelta(days=63))]
    return series("Old", start, f"{rule};{end}", *cancelled, *KEPT, overrides=[(start, moved, *KEPT)]), moved


def state(account, calendar):
    found = occurrences(account, calendar)
    assert all((e["X-KEPT"], e["LOCATION"], len(e.walk("VALARM"))) == ("yes", "Roof", 1) for e in found)
    return [(e.start.astimezone(UTC), e.end - e.start, str(e["SUMMARY"])) for e in found]


@pytest.mark.parametrize("tool", ["reschedule", "update", "cancel"])
async def test_the_occurrences_are_those_promised_and_undo_restores_them(any_account, calwarden, tool):
    async with calwarden.connect() as assistant:
        for scope in ("this", "following", "all"):
            chance = random.Random(f"{any_account.server} {tool} {scope}")
            zone, calendar = ZoneInfo(chance.choice(ZONES)), any_account.add_calendar(scope)
            data, moved = random_series(chance, zone)
            any_account.put(calendar, data)
            before = state(any_account, calendar)
            listed = await assistant.list_events(calendar=scope, start=str(day(0)), end=str(day(399)))
            index = chance.randrange(1, len(before))
            touched = {"this": before[index : index + 1], "following": before[index:], "all": before}[scope]

            shift = timedelta(days=chance.randrange(-1, 3), minutes=chance.choice([-45, 30, 120]))
            new_start = f"{before[index][0].astimezone(zone) + shift:%Y-%m-%dT%H:%M}"
            change, edited = {
                "reschedule": (
                    {"start": new_start, "timezone": zone.key},
                    [
                        (start if start == moved else (start.astimezone(zone) + shift).astimezone(UTC), *rest)
                        for start, *rest in touched
                    ],
                ),
                "update": ({"title": "New"}, [(start, length, "New") for start, length, _ in touched]),
                "cancel": ({}, []),
            }[tool]
            event_id = listed["events"][index]["id"]
            done = await assistant.apply(f"preview_{tool}", event_id=event_id, scope=scope, **change)

            promised = done["changes"][0]["series"]
            assert promised["occurrences"] == len(touched)
            first = [start for start, *_ in sorted(edited or touched)[:3]]
            assert [datetime.fromisoformat(each).astimezone(UTC) for each in promised["first"]] == first
            assert state(any_account, calendar) == sorted({*before} - {*touched} | {*edited}), data
            await assistant.apply("preview_undo", plan_id=done["plan_id"])
            assert state(any_account, calendar) == before, data
