"""Lists, single events, several accounts, and servers that cannot be read."""

import pytest

from tests.support.client import questions, values, verdict
from tests.support.objects import event
from tests.support.stored import day, timed

pytestmark = pytest.mark.anyio

NEW = {"title": "Sync", "start": f"{day(2)}T15:00", "duration_minutes": 30}
CALLS = {
    "list_calendars": {},
    "list_events": {},
    "get_event": {"event_id": "e1"},
    "find_contacts": {"query": "Kim"},
    "find_free_slots": {"duration_minutes": 30},
    "list_changes": {},
    "preview_create": NEW,
    "preview_cancel": {"match_text": "Sync"},
    "confirm": {"plan_id": "p1"},
}


@pytest.fixture(autouse=True)
def work(account):
    account.add_calendar("Work")


def titles(result):
    return [found["title"] for found in result["events"]]


async def test_calendars_are_listed_with_their_access_and_what_they_hold(account, calwarden):
    account.add_calendar("Chores", components=["VTODO"])
    account.add_calendar("Health")
    account.add_shared_calendar("Team")
    calwarden.configure(access={"busy_only": ["Health"]}, preferences={"calendar": "work"})
    async with calwarden.connect() as assistant:
        result = await assistant.list_calendars()
        tasks = questions(await assistant.list_events(calendar="Chores"))
    access = {calendar["name"]: calendar["access"] for calendar in result["calendars"]}
    assert access == {"Work": "write", "Team": "read", "Health": "busy", "Chores": "write"}
    assert [c["name"] for c in result["calendars"] if "events" not in c["holds"]] == ["Chores"]
    assert (
        values(tasks["calendar"]) == ["Health", "Team", "Work"]
        and "only tasks" in tasks["calendar"]["question"]
    )
    assert result["preferences"]["calendar"] == "work"


async def test_a_list_is_in_order_in_the_users_zone_and_an_end_date_includes_its_day(account, calwarden):
    account.put("Work", timed("Late", day(3, "23:00"), 30))
    account.put("Work", timed("Too late", day(4, "00:00"), 30))
    account.put("Work", timed("", day(2, "09:00"), 30))
    holiday = event("Holiday", start=f"{day(3):%Y%m%d}", end=f"{day(4):%Y%m%d}")
    account.put(
        "Work", holiday.replace(b"START:", b"START;VALUE=DATE:").replace(b"DTEND:", b"DTEND;VALUE=DATE:")
    )
    async with calwarden.connect() as assistant:
        result = await assistant.list_events(start=str(day(2)), end=str(day(3)))
    assert titles(result) == ["", "Holiday", "Late"]
    untitled, all_day, _ = result["events"]
    assert (untitled["start"], untitled["day"]) == (day(2, "09:00").isoformat(), f"{day(2):%a}")
    assert (all_day["start"], all_day["end"], all_day["all_day"]) == (str(day(3)), str(day(3)), True)


async def test_without_a_range_a_list_covers_a_week_and_a_search_a_year_either_way(account, calwarden):
    for days in (-400, -300, 3, 9, 300):
        account.put("Work", timed(f"Visit {days}", day(days, "10:00"), 30))
    async with calwarden.connect() as assistant:
        assert titles(await assistant.list_events()) == ["Visit 3"]
        found = titles(await assistant.list_events(query="visit"))
    assert found == ["Visit -300", "Visit 3", "Visit 9", "Visit 300"]


async def test_cursors_give_each_occurrence_once_and_work_in_another_process(account, calwarden):
    for title in "ABC":
        account.put("Work", timed(title, day(1, "10:00"), 30, "RRULE:FREQ=DAILY;COUNT=3"))
    async with calwarden.connect() as assistant:
        whole = (await assistant.list_events(start="tomorrow", end=str(day(5))))["events"]
        page = await assistant.list_events(start="tomorrow", end=str(day(5)), limit=2)
        for wrong in ({"cursor": "nonsense"}, {"cursor": page["next_cursor"], "query": "A"}):
            assert questions(await assistant.list_events(**wrong))["cursor"]["reason"] == "invalid"
    paged = page["events"]
    async with calwarden.connect() as assistant:
        while "next_cursor" in page:
            page = await assistant.list_events(cursor=page["next_cursor"], limit=2)
            paged += page["events"]
    assert paged == whole and len({found["id"] for found in whole}) == 9


async def test_an_event_is_shown_whole_by_an_id_from_another_process(account, calwarden):
    lines = (
        f"ORGANIZER:mailto:{account.email}",
        "ATTENDEE;CN=Kim;PARTSTAT=DECLINED:mailto:kim@example.org",
        "DESCRIPTION:Agenda",
        "RRULE:FREQ=DAILY;COUNT=2",
        *("BEGIN:VALARM", "ACTION:DISPLAY", "DESCRIPTION:Soon", "TRIGGER:-PT10M", "END:VALARM"),
    )
    account.put("Work", timed("Review", day(1, "10:00"), 30, *lines))
    async with calwarden.connect() as assistant:
        _, second = (await assistant.list_events(person="Kim"))["events"]
    async with calwarden.connect() as assistant:
        shown = (await assistant.get_event(event_id=second["id"], timezone="UTC"))["event"]
    assert shown["start"] == f"{day(2)}T02:00:00+00:00"
    assert shown["attendees"] == [{"name": "Kim", "email": "kim@example.org", "response": "declined"}]
    assert (shown["description"], shown["reminders"]) == ("Agenda", [10])
    assert shown["recurrence"]["rule"] == "FREQ=DAILY;COUNT=2"


async def test_an_object_that_cannot_be_read_is_named_beside_the_others(account, calwarden):
    account.put("Work", timed("Review", day(2, "10:00"), 30))
    account.plant("Work", event("Broken", start="soon"))
    async with calwarden.connect() as assistant:
        result = await assistant.list_events()
        plan = await assistant.plan("preview_create", **NEW)
    assert titles(result) == ["Review"] and result["unreadable"][0]["calendar"] == "Work"
    assert [warning["code"] for warning in plan["warnings"]] == ["unreadable_events"]


@pytest.mark.parametrize(
    ("fault", "reason", "cause"),
    [
        (lambda env, proxy: env.update(CALDAV_PASSWORD="wrong"), "auth_failed", "password"),
        (lambda env, proxy: proxy.down(), "unreachable", "could not be reached"),
        (lambda env, proxy: proxy.html(times=None), "unreachable", "HTML page"),
        (
            lambda env, proxy: [env.pop(name) for name in list(env) if "CALDAV" in name or "EMAIL" in name],
            "not_configured",
            "CALDAV_URL",
        ),
    ],
    ids=["wrong password", "server down", "HTML page", "no account"],
)
async def test_an_account_that_cannot_be_used_fails_with_the_cause(calwarden, proxy, fault, reason, cause):
    fault(calwarden.env, proxy)
    async with calwarden.connect() as assistant:
        for tool, arguments in CALLS.items():
            result = await assistant.call(tool, arguments)
            assert verdict(result) == ("failed", reason) and cause in result["message"], tool


async def test_a_server_that_goes_down_is_not_answered_for_from_memory(account, calwarden, proxy):
    account.put("Work", timed("Review", day(2, "10:00"), 30))
    async with calwarden.connect() as assistant:
        assert titles(await assistant.list_events()) == ["Review"]
        proxy.down()
        assert verdict(await assistant.list_events()) == ("failed", "unreachable")
        proxy.up()
        assert titles(await assistant.list_events()) == ["Review"]


@pytest.fixture
def home(account, radicale, calwarden, proxy):
    """A second account, which alone is behind the proxy. Its `entry` goes in the configuration."""
    home = radicale.new_account()
    for owner, title in ((account, "Review"), (home, "Dinner")):
        owner.put(owner.add_calendar("Plans"), timed(title, day(2, "10:00"), 30))
    calwarden.env |= {"CALDAV_URL": account.url, "HOME_PASSWORD": home.password}
    home.entry = {
        "name": "home",
        "url": proxy.url,
        "username": home.username,
        "password_env": "HOME_PASSWORD",
    }
    calwarden.configure(accounts=[home.entry])
    return home


async def test_two_accounts_are_read_together_and_their_namesakes_are_told_apart(account, home, calwarden):
    async with calwarden.connect() as assistant:
        assert sorted(titles(await assistant.list_events())) == ["Dinner", "Review"]
        asked = questions(await assistant.preview_create(**NEW, calendar="Plans"))["calendar"]
        assert set(values(asked)) == {"default/Plans", "home/Plans"}
        await assistant.apply("preview_create", **NEW, calendar="home/Plans")
    assert (len(account.objects("Plans")), len(home.objects("Plans"))) == (1, 2)


@pytest.mark.parametrize("access", [{}, {"busy_only": ["home/Plans"]}])
async def test_with_one_account_down_the_other_works_and_the_gap_is_said(home, calwarden, proxy, access):
    calwarden.configure(accounts=[home.entry], access=access)
    proxy.down()
    async with calwarden.connect() as assistant:
        result = await assistant.list_events()
        assert titles(result) == ["Review"]
        assert result["unreadable"] == [{"calendar": "home", "reason": "unreachable"}]
        await assistant.apply("preview_create", **NEW, calendar="Work")
    assert "may not be free" in assistant.person.shown[0]
