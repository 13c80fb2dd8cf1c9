"""Names as people type them, wherever a tool takes one."""

import pytest

from tests.support.client import questions, values
from tests.support.stored import answers, monday, only, timed

pytestmark = pytest.mark.anyio

NEW = {"title": "Talk", "start": f"{monday(1)}T10:00", "duration_minutes": 30}
LIN, JOSE = "lin@example.org", "jose@example.org"


def add_people(account):
    account.add_calendar("Work")
    account.add_contact("林晓明", LIN, family="林", given="晓明")
    account.add_contact("José García", JOSE, family="García", given="José")
    account.add_contact("王芳", "fang@example.org", family="王", given="芳")
    account.add_contact("王强", "qiang@example.org", family="王", given="强")


async def test_every_form_of_a_name_finds_the_same_person_in_every_tool(any_account, calwarden):
    add_people(any_account)
    for hour, guest in (("09:00", LIN), ("11:00", JOSE)):
        lines = f"ORGANIZER:mailto:{any_account.email}", f"ATTENDEE:mailto:{guest}"
        any_account.put("Work", timed("Sync", monday(0, hour), 30, *lines))
    forms = {"小林": LIN, "林总": LIN, "Xiaoming Lin": LIN, "JOSE": JOSE, "garcia jose": JOSE}
    async with calwarden.connect() as assistant:
        for name, address in forms.items():
            found = await assistant.find_contacts(query=name)
            listed = await assistant.list_events(person=name)
            created = await assistant.plan("preview_create", **NEW, attendees=[name])
            cancelled = await assistant.plan("preview_cancel", match_person=name)

            assert {contact["email"] for contact in found["contacts"]} == {address}
            assert [each["people"] for each in listed["events"]] == [[address]]
            assert created["changes"][0]["after"]["attendees"][0]["email"] == address
            assert cancelled["changes"][0]["before"]["id"] == listed["events"][0]["id"]


async def test_several_matches_a_loose_one_or_none_is_a_question(account, calwarden):
    add_people(account)
    async with calwarden.connect() as assistant:
        asked = {
            name: questions(await assistant.preview_create(**NEW, attendees=[name]))["attendees"]
            for name in ("老王", "Garsia", "Nobody")
        }

    assert set(values(asked["老王"])) == {"fang@example.org", "qiang@example.org"}
    assert values(asked["Garsia"]) == [JOSE]
    assert (asked["Nobody"]["reason"], asked["Nobody"]["options"]) == ("not_found", [])


async def test_someone_known_only_from_an_unanswered_invitation_is_offered_and_warned_of(account, calwarden):
    account.add_calendar("Work")
    lines = "ORGANIZER;CN=Dana Holt:mailto:dana@spam.example", f"ATTENDEE:mailto:{account.email}"
    account.put("Work", timed("Offer", monday(0, "09:00"), 30, *lines))
    async with calwarden.connect() as assistant:
        offered = values(questions(await assistant.preview_create(**NEW, attendees=["Dana"]))["attendees"])
        plan = await assistant.plan("preview_create", **NEW, attendees=offered)

    assert offered == ["dana@spam.example"]
    assert [warning["code"] for warning in plan["warnings"]] == ["unknown_address"]


async def test_a_guest_is_removed_by_name_and_the_others_stay(account, calwarden):
    add_people(account)
    async with calwarden.connect() as assistant:
        await assistant.apply("preview_create", **NEW, attendees=["小林", "王芳"])
        await assistant.apply("preview_update", match_text="Talk", remove_attendees=["老王"])

    assert answers(only(account, "Work")).keys() - {account.email} == {LIN}
