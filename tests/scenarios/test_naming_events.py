"""Events as people speak of them, which is seldom by their exact title."""

import pytest

from tests.support.client import questions, values, verdict
from tests.support.stored import monday, series, timed

pytestmark = pytest.mark.anyio

LIN = "lin@example.org"


@pytest.fixture(autouse=True)
def work(account):
    account.add_calendar("Work")
    account.add_contact("林晓明", LIN)


def add_meeting(account, title, start, guest):
    account.put(
        "Work", timed(title, start, 30, f"ORGANIZER:mailto:{account.email}", f"ATTENDEE:mailto:{guest}")
    )


async def test_the_words_around_a_title_and_its_hyphens_do_not_hide_it(account, calwarden):
    spoken = {
        "my dentist appointment": "Dentist",
        "standup": "Team stand-up",
        "check-in": "Checkin",
        "项目的评审会议": "项目评审",
    }
    for days, title in enumerate(spoken.values()):
        account.put("Work", timed(title, monday(days, "10:00"), 30))
    async with calwarden.connect() as assistant:
        for words, title in spoken.items():
            plan = await assistant.plan("preview_cancel", match_text=words)
            listed = await assistant.list_events(query=words)
            assert (
                [plan["changes"][0]["before"]["title"]] == [e["title"] for e in listed["events"]] == [title]
            )


async def test_letters_inside_another_word_are_only_offered(account, calwarden):
    account.put("Work", timed("Party", monday(0, "19:00"), 60))
    async with calwarden.connect() as assistant:
        asked = questions(await assistant.preview_cancel(match_text="art"))
    assert len(values(asked["event_id"])) == 1


async def test_the_word_meeting_does_not_choose_among_the_meetings_with_someone(account, calwarden):
    add_meeting(account, "周会", monday(0, "09:00"), LIN)
    add_meeting(account, "项目评审", monday(0, "11:00"), LIN)
    async with calwarden.connect() as assistant:
        asked = questions(await assistant.preview_cancel(match_person="小林", match_text="会"))
    assert len(values(asked["event_id"])) == 2


async def test_a_name_in_a_title_settles_it_only_where_nobody_else_is_invited(account, calwarden):
    account.put("Work", timed("和小林吃饭", monday(0, "12:00"), 60))
    add_meeting(account, "讨论小林的晋升", monday(1, "12:00"), "wang@example.org")
    async with calwarden.connect() as assistant:
        await assistant.plan("preview_cancel", match_person="小林", match_date=str(monday(0)))
        asked = questions(await assistant.preview_cancel(match_person="小林", match_date=str(monday(1))))
    assert len(values(asked["event_id"])) == 1


async def test_a_series_without_a_date_is_asked_for_its_occurrence_and_scope_together(account, calwarden):
    account.put("Work", series("Yoga", monday(0, "07:00"), "FREQ=WEEKLY;COUNT=3"))
    async with calwarden.connect() as assistant:
        asked = questions(await assistant.preview_cancel(match_text="yoga"))
    assert (len(values(asked["event_id"])), values(asked["scope"])) == (3, ["this", "following", "all"])


async def test_a_search_for_a_misspelt_name_asks_rather_than_finds_nothing(account, calwarden):
    add_meeting(account, "Sync", monday(0, "09:00"), LIN)
    async with calwarden.connect() as assistant:
        (address,) = values(questions(await assistant.list_events(person="林小明"))["person"])
        assert len((await assistant.list_events(person=address))["events"]) == 1


async def test_without_the_users_address_a_refusal_says_that_this_is_the_cause(account, calwarden):
    add_meeting(account, "Sync", monday(0, "09:00"), LIN)
    del calwarden.env["CALWARDEN_EMAIL"]
    async with calwarden.connect() as assistant:
        refusal = await assistant.preview_cancel(match_text="Sync")
    assert verdict(refusal) == ("blocked", "not_organizer")
    assert "if that is you, give it in Calwarden's settings (CALWARDEN_EMAIL)" in refusal["message"]
