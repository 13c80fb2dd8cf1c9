"""A host's ledger holds other people's plans, and its terminal is kept to its own."""

import pytest

from server.runtime.context import now
from tests.support.approving import Browser, lunch, reviewing
from tests.support.client import CALWARDEN

pytestmark = pytest.mark.anyio


@pytest.fixture
async def plans(host, replica, account, neighbour):
    """One that waits for `account`, and one for a neighbour who has since been signed out."""
    made = []
    for person, title in ((account, "Mine"), (neighbour, "Biopsy")):
        async with replica.connect(await host.token(person)) as assistant:
            made.append(await lunch(assistant, title))
    _, theirs = await replica.deployment.sign_ins.of(None, now())
    await replica.deployment.sign_ins.end(theirs.id, None)
    return made


async def states(host, plans):
    return [(await host.ledger.plan(plan_id, None)).state for plan_id in plans]


async def test_with_an_account_the_terminal_reaches_only_that_accounts_plans(host, account, plans):
    host.env["CALDAV_USERNAME"] = account.username
    _, shown = await host.at_terminal(CALWARDEN, "approve", typed="y\ny\n")
    refused = await host.command("reject", plans[1])
    assert "Mine" in shown and "Biopsy" not in shown and b"no such plan" in refused.stderr
    assert await states(host, plans) == ["approved", "needs_approval"]


async def test_an_operator_with_no_account_is_offered_nobodys_plan(host, plans):
    _, shown = await host.at_terminal(CALWARDEN, "approve", typed="\n\n")
    assert "No plan is waiting" in shown
    assert await states(host, plans) == ["needs_approval"] * 2


async def test_review_lists_only_the_accounts_own_plans(host, account, plans):
    host.env |= {"CALDAV_USERNAME": account.username, "CALDAV_PASSWORD": account.password}
    browser = Browser(host)
    async with reviewing(host.env):
        listed = (await browser.tab()).text
    assert "Mine" in listed and "Biopsy" not in listed
