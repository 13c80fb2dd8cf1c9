"""Who may sign in, and what is asked of them then."""

import pytest

from server.config import settings
from server.hosted.core import allowlist
from tests.support.client import verdict
from tests.support.hosted import App, Window
from tests.support.stored import day, timed

pytestmark = pytest.mark.anyio


def configured(url, username="", **hosting):
    return settings.OperatorSettings(accounts=[{"url": url, "username": username}], hosting=hosting)


@pytest.mark.parametrize("url", ["caldav.icloud.com", "CalDAV.iCloud.com.cn.", "caldav.fastmail.com/dav/"])
def test_a_public_providers_customers_are_welcome_only_by_name_or_domain(url):
    names = ["me@example.org", "Ann@Example.org", "ann@notexample.org"]

    def welcome(*account, **hosting):
        return [name for name in names if allowlist.may_sign_in(configured(url, *account, **hosting), name)]

    assert welcome() == []
    assert welcome("me@example.org") == names[:1]
    assert welcome(users=["ann@example.org"]) == names[1:2]
    assert welcome(users=["@example.org"]) == names[:2]


@pytest.mark.parametrize("url", ["dav.example.org", "noticloud.com", "icloud.com.example.org"])
def test_everyone_on_ones_own_server_is_welcome(url):
    assert allowlist.may_sign_in(configured(url), "anyone")


async def test_the_page_says_why_nobody_is_welcome_and_passes_no_password_on(
    host, account, proxy, monkeypatch
):
    monkeypatch.setattr(allowlist, "PUBLIC_PROVIDERS", ["127.0.0.1"])
    host.through(proxy)
    async with host.serving() as replica:
        page = await replica.signed_in(account)
    assert (page.status, proxy.requests) == (403, []) and "hosting.users" in page.text


async def test_the_address_that_is_given_at_sign_in_makes_a_persons_meetings_their_own(replica, account):
    people = f"ORGANIZER:mailto:{account.email}", "ATTENDEE:mailto:guest@example.test"
    account.put("Work", timed("Mine", day(2, "10:00"), 30, *people))

    async def cancelling(**fields):
        token = (await App(replica).connect(account, **fields))["access_token"]
        async with replica.connect(token) as assistant:
            return verdict(await assistant.preview_cancel(match_text="Mine"))

    assert await cancelling() == ("blocked", "not_organizer")
    assert await cancelling(email=f" {account.email.upper().replace('@', '＠')}") == ("needs_approval", None)
    assert await cancelling(email="") == ("needs_approval", None)


async def test_a_mistyped_address_is_named_and_stays_in_its_field(replica, account):
    page = await (await Window(replica).open("/my/plans")).sign_in(account, email="ann at home")
    assert page.status == 400 and "give one mail address" in page.text
    assert 'name="email" value="ann at home"' in page.markup


async def test_a_zone_that_only_the_browser_knows_does_not_cost_the_language(host, account):
    del host.env["CALWARDEN_TIMEZONE"], host.env["CALWARDEN_LANGUAGE"]
    async with host.serving() as replica:
        page = await Window(replica, {"Accept-Language": "zh-CN"}).open("/my/settings")
        await page.sign_in(account, zone="Etc/Unknown")
    assert 'lang="zh-Hans"' in page.markup
