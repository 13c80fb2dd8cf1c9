"""A limit stays on its calendar, and one account's outage does not stop another."""

import pytest

from adapters.ledger.database import Unavailable
from adapters.ledger.known_calendars import KnownCalendars
from tests.support.approving import Browser, reviewing
from tests.support.client import CALWARDEN, verdict
from tests.support.stored import day, timed, titles

pytestmark = pytest.mark.anyio

NEW = {"title": "Focus", "start": f"{day(2)}T15:00", "duration_minutes": 30, "calendar": "Work"}
HIDDEN = {"hidden": ["Personal"]}


@pytest.fixture(autouse=True)
def calendars(account):
    account.add_calendar("Work")
    account.add_calendar("Personal")
    account.put("Personal", timed("Biopsy", day(2, "10:00"), 60))


async def names(assistant):
    return [each["name"] for each in (await assistant.list_calendars())["calendars"]]


async def test_a_limit_outlasts_a_new_name_a_restart_and_a_wider_process_until_it_is_removed(
    account, calwarden
):
    calwarden.configure(access=HIDDEN)
    async with calwarden.connect() as assistant:
        assert await names(assistant) == ["Work"]
        account.rename("Personal", "Old")
        assert await names(assistant) == ["Work"]
    account.add_calendar("Personal")
    calwarden.configure()
    async with calwarden.connect() as wide:
        assert await names(wide) == ["Old", "Personal", "Work"]
        secret = await wide.plan("preview_cancel", match_text="Biopsy")
        warned = await wide.plan("preview_create", **NEW | {"start": f"{day(2)}T10:00"})
    calwarden.configure(access=HIDDEN)
    async with calwarden.connect(None) as assistant:
        assert (await names(assistant), (await assistant.list_events())["events"]) == (["Work"], [])
        assert [plan["plan_id"] for plan in (await assistant.list_changes())["plans"]] == [warned["plan_id"]]
        assert verdict(await assistant.confirm(plan_id=secret["plan_id"])) == ("blocked", "unknown_plan")
        assert (await assistant.confirm(plan_id=warned["plan_id"]))["warnings"] == []
    assert "Biopsy" not in " ".join(assistant.transcript)
    shown = (await calwarden.command("doctor")).stdout.decode()
    (line,) = [line for line in shown.splitlines() if "Old:" in line]
    assert "hidden from" in line and "“Personal” in access.hidden" in line and "FAULT" not in shown


async def test_the_page_and_the_terminal_list_no_plan_of_a_renamed_hidden_calendar(account, calwarden):
    calwarden.configure(access=HIDDEN)
    async with calwarden.connect() as assistant:
        await assistant.list_calendars()
    account.rename("Personal", "Old")
    calwarden.configure()
    async with calwarden.connect() as wide:
        await wide.plan("preview_cancel", match_text="Biopsy")
        await wide.plan("preview_create", **NEW | {"start": f"{day(2)}T10:00"})
    browser = Browser(calwarden, access=HIDDEN)
    async with reviewing(calwarden.env):
        page = (await browser.tab()).text
    _, shown = await calwarden.at_terminal(CALWARDEN, "approve", typed="n\nn\n")
    assert all("Focus" in text and "Biopsy" not in text for text in (page, shown))


async def test_a_process_learns_of_a_name_that_only_another_has_seen(account, calwarden):
    calwarden.configure(access=HIDDEN)
    async with calwarden.connect() as first, calwarden.connect() as second:
        await first.list_calendars()
        passing = account.add_calendar("Personal")
        await second.list_calendars()
        account.rename(passing, "Other")
        assert await names(first) == ["Work"]


async def test_only_a_change_is_written_and_without_the_ledger_nothing_is_shown(calwarden, monkeypatch):
    async def away(*_):
        raise Unavailable("unreachable", "The ledger is away.")

    calwarden.configure(access=HIDDEN)
    async with calwarden.connect() as assistant:
        await assistant.list_calendars()
        monkeypatch.setattr("adapters.ledger.known_calendars.amend", lambda *_: pytest.fail("written again"))
        assert await names(assistant) == ["Work"]
        monkeypatch.setattr(KnownCalendars, "recall", away)
        assert verdict(await assistant.list_events()) == ("failed", "unreachable")


@pytest.fixture
def with_office(account, radicale, calwarden, proxy):
    """Configures the account, and beside it one with the calendar Team that is reached through the proxy."""
    office = radicale.new_account()
    office.add_calendar("Team")
    for name in ("CALDAV_URL", "CALDAV_USERNAME", "CALDAV_PASSWORD", "CALWARDEN_EMAIL"):
        del calwarden.env[name]
    accounts = [
        {"name": name, "url": url, "username": each.username, "password_command": ["echo", each.password]}
        for name, url, each in (("home", account.url, account), ("office", proxy.url, office))
    ]
    return lambda **access: calwarden.configure(accounts=accounts, access=access)


async def test_an_entry_for_an_account_that_was_seen_before_stops_nothing(
    account, calwarden, proxy, with_office
):
    with_office()
    async with calwarden.connect() as assistant:
        assert await names(assistant) == ["Personal", "Team", "Work"]
    proxy.down()
    with_office(hidden=["Team"])
    async with calwarden.connect() as assistant:
        await assistant.apply("preview_create", **NEW)
    assert titles(account, "Work") == ["Focus"]


async def test_until_an_account_is_first_seen_only_an_entry_that_conceals_stops_the_others(
    calwarden, proxy, with_office
):
    proxy.down()
    with_office(hidden=["Team"])
    async with calwarden.connect() as assistant:
        assert verdict(await assistant.list_events()) == ("failed", "unreachable")
    with_office(read_only=["Team"])
    async with calwarden.connect() as assistant:
        assert [event["title"] for event in (await assistant.list_events())["events"]] == ["Biopsy"]
        await assistant.apply("preview_create", **NEW)
