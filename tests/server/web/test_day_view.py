"""The geometry of the day's picture."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from guards import ical
from guards.model.calendars import Calendar, Identity, Rights
from guards.model.events import When
from guards.plans.plan import ObjectChange, Plan, Step
from guards.query.agenda import AgendaEntry, expand
from server.web.day_view import picture

BERLIN = ZoneInfo("Europe/Berlin")
ME = Identity("default", "me", "Me", ("me@example.org",), schedules=False)
WORK = Calendar("http://localhost/work/", "Work", "Work", ME, "write", Rights(*[True] * 4), True, "")


def event(title, start, minutes=None):
    if minutes is None:
        when = When(date.fromisoformat(start), date.fromisoformat(start) + timedelta(days=1))
    else:
        moment = datetime.fromisoformat(start).replace(tzinfo=BERLIN).astimezone(UTC)
        when = When(moment, moment + timedelta(minutes=minutes))
    author = ical.Author(ME.addresses, "Me", BERLIN, datetime(2031, 1, 1, tzinfo=UTC))
    return ical.create(ical.Edit(title=title, when=when), title, author)


def drawn(created, *around):
    steps = [
        Step(
            method="create",
            calendar=WORK.place,
            url=f"{WORK.url}{number}",
            etag=None,
            before=None,
            after=data,
            revisions=(ObjectChange(actions={"create"}, before=None, after=data),),
        )
        for number, data in enumerate(created)
    ]
    plan = Plan(zone=BERLIN.key, intents=(), steps=steps, cautions=(), confidence=None, follows_change=False)
    entries = [
        AgendaEntry(WORK, f"{WORK.url}{n}", ical.read(data)) for n, data in enumerate([*created, *around])
    ]
    return picture(plan, lambda window: expand(entries, [], window, BERLIN))


def test_overlapping_events_share_the_width_and_a_neighbour_is_no_clash():
    (day,) = drawn(
        [event("New", "2031-03-04T10:00", 60)],
        event("Over", "2031-03-04T09:30", 60),
        event("Next", "2031-03-04T11:00", 60),
        event("Far", "2031-03-04T20:00", 60),
    ).days
    assert [(block.title, block.kind, block.lane, block.lanes) for block in day.blocks] == [
        ("Over", "clash", 0, 2),
        ("New", "after", 1, 2),
        ("Next", "other", 0, 1),
    ]


def test_an_event_sits_at_its_hour_on_the_day_that_the_clocks_change():
    (day,) = drawn([event("Early", "2031-03-30T01:00", 120)]).days
    (block,), tops = day.blocks, dict(day.hours)
    assert (block.top, block.top + block.height) == (tops["01:00"], tops["04:00"])


def test_events_across_midnight_and_instants_stay_inside_the_picture():
    first, second = drawn(
        [event("Flight", "2031-03-04T23:55", 180), event("Ping", "2031-03-05T00:00", 0)]
    ).days
    assert {block.title for block in second.blocks} == {"Flight", "Ping"}
    for day in (first, second):
        assert day.blocks
        assert all(0 <= block.top < block.top + block.height <= day.hours[-1][1] for block in day.blocks)


def test_an_all_day_event_needs_no_hours_and_further_days_are_counted():
    result = drawn([event(f"Day {number}", f"2031-03-0{number}") for number in range(1, 6)])
    assert (len(result.days), result.more_days) == (3, 2)
    assert [(day.hours, [block.title for block in day.all_day]) for day in result.days[:1]] == [
        ([], ["Day 1"])
    ]
