"""Light and dark, a phone, Chinese, and a plan of fifty steps."""

from datetime import timedelta

import pytest
from playwright.async_api import expect

from tests.support.stored import day, timed

pytestmark = pytest.mark.anyio

PHONE = {"width": 360, "height": 740}


@pytest.fixture
def busy_day(account, calwarden):
    guests = (
        f"ORGANIZER:mailto:{account.email}",
        "ATTENDEE;CN=林晚舟:mailto:wanzhou@example.org",
        "ATTENDEE;CN=Alex Chen:mailto:alex.chen@example.org",
    )
    account.put("Work", timed("Product review", day(1, "11:00"), 60, *guests))
    account.put("Work", timed("招聘同步", day(1, "10:00"), 30))
    account.put("Work", timed("Lunch", day(1, "12:30"), 60))
    account.put("Work", timed("Roadmap planning", day(1, "14:30"), 60))


@pytest.mark.parametrize("theme", ["light", "dark"])
async def test_a_move_shows_the_event_before_and_after_and_the_clash(busy_day, surface, theme):
    async with surface.connect() as assistant:
        plan = await assistant.plan("preview_reschedule", match_text="Product review", start="14:00")
        await surface.show(plan["plan_id"], theme)
        await surface.photograph(theme)
        before, after, clash = [
            await surface.view.locator(f"figure .{kind}").bounding_box()
            for kind in ("before", "after", "clash")
        ]
        assert before["y"] < after["y"] < clash["y"] < after["y"] + after["height"]
        assert after["x"] + after["width"] <= clash["x"]
        paper = {"light": "rgb(255, 255, 255)", "dark": "rgb(28, 30, 34)"}[theme]
        await expect(surface.view.locator(".sheet")).to_have_css("background-color", paper)


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_it_fits_a_phone(busy_day, calwarden, surface, language):
    calwarden.env["CALWARDEN_LANGUAGE"] = language
    async with surface.connect() as assistant:
        await surface.tab.set_viewport_size(PHONE)
        plan = await assistant.plan("preview_reschedule", match_text="招聘同步", start="后天下午3点")
        plan = await assistant.plan(
            "preview_update", match_text="招聘同步", location="三楼会议室", extend_plan=plan["plan_id"]
        )
        await surface.show(plan["plan_id"])
        await surface.photograph(f"phone-{language}")
        assert await surface.fits()
        approve = await surface.view.locator("[value=approve]").bounding_box()
        reject = await surface.view.locator("[value=reject]").bounding_box()
        assert approve["height"] >= 44 and approve["y"] == reject["y"]


async def test_fifty_steps_are_all_shown_and_approved_with_one_click(account, surface):
    async with surface.connect() as assistant:
        plan = {"plan_id": None}
        for number in range(50):
            start = day(1 + number // 8, "09:00") + timedelta(hours=number % 8)
            request = {"title": f"Interview {number + 1}", "start": start.isoformat(), "duration_minutes": 45}
            plan = await assistant.plan("preview_create", **request, extend_plan=plan["plan_id"])
        await surface.show(plan["plan_id"])
        await expect(surface.view.locator(".changes > li")).to_have_count(50)
        await expect(surface.view.locator(".overview")).to_have_text("To create50")
        await surface.tab.set_viewport_size({"width": 760, "height": 800})
        await expect(surface.button("Approve all 50")).to_be_in_viewport()
        await surface.photograph("fifty")
        await surface.button("Approve all 50").click()
        await surface.says("Done")
    assert len(account.objects("Work")) == 50
