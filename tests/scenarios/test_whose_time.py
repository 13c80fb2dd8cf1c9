"""Which calendars make the user busy, and what an answer about free time says of it."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.client import questions, values, verdict
from tests.support.objects import event
from tests.support.stored import monday, timed

pytestmark = pytest.mark.anyio

MORNINGS = {"working_hours": "Mon-Fri 09:00-12:00"}
AN_HOUR = {"start": str(monday(0)), "duration_minutes": 60}
AT_TEN = {"start": f"{monday(0)}T10:00", "duration_minutes": 60}
KIM = "ORGANIZER:mailto:kim@example.org"


def clocks(result, key="start"):
    return [slot[key][11:16] for slot in result["slots"]]


def whole_day(title, *lines):
    data = event(title, *lines, start=f"{monday(0):%Y%m%d}", end=f"{monday(1):%Y%m%d}")
    return data.replace(b"DTSTART:", b"DTSTART;VALUE=DATE:").replace(b"DTEND:", b"DTEND;VALUE=DATE:")


def invited(account, answer="ACCEPTED"):
    return KIM, f"ATTENDEE;PARTSTAT={answer}:mailto:{account.email}"


async def test_a_colleagues_event_leaves_the_time_free_and_is_noted(sharing_account, calwarden):
    sharing_account.add_calendar("Work")
    chief = sharing_account.add_shared_calendar("Chief", writable=True)
    sharing_account.put("Chief", timed("Offsite", monday(0, "08:00"), 720))
    calwarden.configure(preferences=MORNINGS)
    async with calwarden.connect() as assistant:
        listed = {each["name"]: each for each in (await assistant.list_calendars())["calendars"]}
        (offsite,) = (await assistant.list_events(start=str(monday(0))))["events"]
        free = await assistant.find_free_slots(**AN_HOUR)
        mine = await assistant.plan("preview_create", title="New", calendar="Work", **AT_TEN)
        theirs = await assistant.plan("preview_create", title="New", calendar="Chief", **AT_TEN)
        asked = questions(await assistant.preview_create(title="New", calendar="Chief", **AN_HOUR))
        assert (await assistant.confirm(plan_id=mine["plan_id"]))["status"] == "done"

    owner = "someone else" if sharing_account.server == "radicale" else chief.owner.username
    assert [(each["counts_as_busy"], each.get("owner")) for each in listed.values()] == [
        (False, owner),
        (True, None),
    ]
    assert offsite["owner"] == owner
    assert (clocks(free), free["not_counted"]) == (["09:00", "10:00", "11:00"], ["Chief"])
    assert mine["warnings"] == [] and "“Offsite”" in mine["changes"][0]["notes"][0]
    assert "“Offsite”" in assistant.person.shown[0]
    # What goes into their calendar would double-book them.
    assert [warning["code"] for warning in theirs["warnings"]] == ["conflict"]
    assert values(asked["start"]) == [] and "“Offsite”" in asked["start"]["question"]


async def test_in_someone_elses_calendar_only_the_users_meetings_count(account, calwarden):
    account.add_calendar("Work")
    account.add_shared_calendar("Team")
    mine, guest = f"ORGANIZER:mailto:{account.email}", "ATTENDEE:mailto:lee@example.org"
    for hour, lines in {
        9: (mine, guest),
        10: invited(account, "NEEDS-ACTION"),
        11: (*invited(account), "CLASS:PRIVATE"),
        12: invited(account, "DECLINED"),
        13: (mine,),  # entered for them by the user
        14: (KIM, guest),
        15: (KIM, guest, "CLASS:PRIVATE"),
    }.items():
        account.put("Team", timed("Meeting", monday(0, f"{hour:02}:00"), 60, *lines))
    calwarden.configure(preferences={"working_hours": "09:00-16:00"})
    async with calwarden.connect() as assistant:
        assert clocks(await assistant.find_free_slots(**AN_HOUR)) == ["12:00", "13:00", "14:00", "15:00"]


@pytest.mark.parametrize(
    ("settings", "free"),
    [
        ({}, ["10:00", "11:00"]),
        ({"preferences": {"counts_as_busy": ["team", "Holidays"], "never_busy": ["Work"]}}, ["09:00"]),
        ({"preferences": {"calendar": "Team"}}, ["11:00"]),
        ({"access": {"busy_only": ["Team", "Holidays"]}}, []),
        ({"access": {"busy_only": ["Team"]}, "preferences": {"never_busy": ["Team"]}}, ["10:00", "11:00"]),
    ],
)
async def test_the_first_rule_that_fits_a_calendar_decides(account, proxy, calwarden, settings, free):
    account.add_calendar("Work")
    account.add_shared_calendar("Team", writable=True)
    account.add_calendar("Holidays")
    for hour, name in enumerate(("Work", "Team", "Holidays"), 9):
        account.put(name, timed("Something", monday(0, f"{hour:02}:00"), 60))
    name = b"<displayname>Holidays</displayname>"  # Radicale does not have the property
    mark = b"<C:schedule-calendar-transp><C:transparent/></C:schedule-calendar-transp>"
    proxy.rewrite(name, name + mark, containing=b"schedule-calendar-transp", times=None)
    calwarden.configure(**settings | {"preferences": MORNINGS | settings.get("preferences", {})})
    async with calwarden.connect() as assistant:
        assert clocks(await assistant.find_free_slots(**AN_HOUR)) == free


async def test_a_calendar_cannot_both_count_and_not_and_a_hidden_one_is_not_named(account, calwarden):
    account.add_calendar("Work")
    account.add_calendar("Diary")
    calwarden.configure(preferences={"never_busy": ["Diary"]}, access={"hidden": ["Diary"]})
    async with calwarden.connect() as assistant:
        await assistant.list_calendars()
        await assistant.find_free_slots(**AN_HOUR)
    assert "Diary" not in "".join(assistant.transcript)

    calwarden.configure(preferences={"never_busy": ["Diary"], "counts_as_busy": ["diary"]})
    assert b"both counts_as_busy and never_busy" in (await calwarden.command("doctor")).stderr


async def test_a_note_does_not_quote_a_calendar_that_has_been_hidden_since(account, calwarden):
    account.add_calendar("Work")
    account.add_shared_calendar("Chief")
    account.put("Chief", timed("Offsite", monday(0, "08:00"), 720))
    async with calwarden.connect() as assistant:
        plan_id = (await assistant.plan("preview_create", title="New", **AT_TEN))["plan_id"]
    calwarden.configure(access={"hidden": ["Chief"]})
    async with calwarden.connect() as assistant:
        await assistant.list_changes(plan_id=plan_id)
        assert (await assistant.confirm(plan_id=plan_id))["status"] == "done"
    seen = "".join([*assistant.transcript, *assistant.person.shown])
    assert "Offsite" not in seen and "Chief" not in seen


async def test_what_cannot_be_read_in_a_colleagues_calendar_takes_only_their_time(account, calwarden):
    account.add_calendar("Work")
    account.add_shared_calendar("Team")
    account.plant("Team", event("Broken", start="soon"))
    account.plant("Team", timed("Mine", monday(0, "09:00"), 60, *invited(account), "RRULE:FREQ=SOMETIMES"))
    calwarden.configure(preferences=MORNINGS)
    async with calwarden.connect() as assistant:
        free = await assistant.find_free_slots(**AN_HOUR)
        plan = await assistant.plan("preview_create", title="New", **AT_TEN)
    assert (clocks(free), len(free["unreadable"]), plan["warnings"]) == (["10:00", "11:00"], 2, [])


async def test_a_guest_is_busy_by_the_calendar_that_they_share(account, proxy, calwarden):
    account.add_calendar("Work")
    account.add_shared_calendar("Chief")
    account.put("Chief", timed("Board", monday(0, "09:00"), 120))
    proxy.rewrite(b"<owner />", b"<owner><href>/chief/</href></owner>", times=None)
    calwarden.configure(preferences=MORNINGS)
    async with calwarden.connect() as assistant:
        free = await assistant.find_free_slots(**AN_HOUR, attendees=["chief@example.org"])
        none = await assistant.find_free_slots(
            start=str(monday(0)), duration_minutes=90, attendees=["chief@example.org"]
        )
    assert (clocks(free), free["unchecked"]) == (["11:00"], ["chief@example.org"])
    assert none["slots"] == [] and "Busy then: “chief@example.org”." in none["message"]


async def test_an_empty_answer_says_what_took_the_time(account, calwarden):
    account.add_calendar("Work")
    account.put("Work", whole_day("Mum's birthday"))
    account.put("Work", whole_day("Bin day", "TRANSP:TRANSPARENT"))
    calwarden.configure(preferences=MORNINGS)
    async with calwarden.connect() as assistant:
        taken = await assistant.find_free_slots(**AN_HOUR)
        asked = questions(await assistant.preview_create(title="New", **AN_HOUR))
        sunday = await assistant.find_free_slots(start=str(monday(6)), duration_minutes=60)
        long = await assistant.find_free_slots(start=str(monday(1)), duration_minutes=240)

    assert taken["slots"] == sunday["slots"] == long["slots"] == []
    assert "taken by “Mum's birthday”" in taken["message"] and "Bin day" not in taken["message"]
    assert {e["title"]: e["show_as"] for e in taken["all_day"]} == {
        "Mum's birthday": "busy",
        "Bin day": "free",
    }
    assert "taken by “Mum's birthday”" in asked["start"]["question"]
    assert "outside your hours" in sunday["message"] and "no stretch of that length" in long["message"]
    assert "all_day" not in long and "not_counted" not in long


async def test_without_a_mail_address_declined_meetings_are_said_to_be_unknown(account, calwarden):
    account.add_calendar("Work")
    account.put("Work", timed("Declined", monday(0, "08:00"), 720, *invited(account, "DECLINED")))
    del calwarden.env["CALWARDEN_EMAIL"]
    async with calwarden.connect() as assistant:
        blind = await assistant.find_free_slots(**AN_HOUR)
        other_day = await assistant.find_free_slots(start=str(monday(1)), duration_minutes=60)
    assert blind["slots"] == [] and "declined could not be told apart" in blind["message"]
    assert "mail address" not in other_day["message"]


async def test_slots_in_another_zone_keep_to_the_users_hours_and_to_the_day_there(account, calwarden):
    account.add_calendar("Work")
    holiday = whole_day("Off").replace(f"{monday(0):%Y%m%d}".encode(), b"20310108")
    account.put("Work", holiday.replace(f"{monday(1):%Y%m%d}".encode(), b"20310109"))
    calwarden.env["CALWARDEN_TIMEZONE"] = "America/New_York"
    calwarden.configure(preferences={"working_hours": "Mon-Fri 09:00-18:00"})
    tuesday = {"start": "2031-01-07", "duration_minutes": 60, "limit": 20}
    async with calwarden.connect() as assistant:
        london = await assistant.find_free_slots(**tuesday, timezone="London")
        shanghai = await assistant.find_free_slots(**tuesday, timezone="Asia/Shanghai")
        # Their Thursday morning is the user's Wednesday afternoon, which is a day off.
        auckland = await assistant.find_free_slots(
            **tuesday | {"start": "2031-01-09"}, timezone="Pacific/Auckland"
        )
        asked = await assistant.preview_create(
            title="Call", start="2031-01-07", duration_minutes=60, timezone="London"
        )

    assert clocks(london) == [f"{hour}:00" for hour in range(14, 20)]
    assert clocks(london, "local_start") == [f"{hour:02}:00" for hour in range(9, 15)]
    assert values(questions(asked)["start"]) == [slot["start"] for slot in london["slots"]]
    hours = {
        datetime.fromisoformat(s["start"]).astimezone(ZoneInfo("America/New_York")).hour
        for s in shanghai["slots"]
    }
    assert hours == set(range(9, 18)) and "do not meet" in shanghai["message"]
    assert verdict(auckland) == ("ok", None) and auckland["slots"] == [] and "“Off”" in auckland["message"]


async def test_a_meeting_counts_under_the_address_of_another_account(account, calwarden):
    account.add_calendar("Work")
    home = account.host.new_account()
    home.add_shared_calendar("Club")
    home.put("Club", timed("Board", monday(0, "09:00"), 60, *invited(account)))
    home.put("Club", timed("Drinks", monday(0, "10:00"), 60, *invited(account, "DECLINED")))
    login = {"url": calwarden.env.pop("CALDAV_URL"), "password_env": "BOTH"}
    del calwarden.env["CALDAV_USERNAME"], calwarden.env["CALWARDEN_EMAIL"]
    calwarden.env["BOTH"] = calwarden.env.pop("CALDAV_PASSWORD")
    accounts = [
        login | {"name": a.username, "username": a.username, "email": a.email} for a in (account, home)
    ]
    calwarden.configure(accounts=accounts, preferences=MORNINGS)
    async with calwarden.connect() as assistant:
        assert clocks(await assistant.find_free_slots(**AN_HOUR)) == ["10:00", "11:00"]
