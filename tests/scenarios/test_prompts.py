"""The prompts for the common jobs."""

import re

import pytest
from mcp.shared.exceptions import MCPError

pytestmark = pytest.mark.anyio


async def text(assistant, name, **arguments):
    (message,) = (await assistant.client.get_prompt(name, arguments)).messages
    return message.content.text


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_every_prompt_works_without_arguments_and_names_only_what_the_tools_have(calwarden, language):
    calwarden.env["CALWARDEN_LANGUAGE"] = language
    async with calwarden.connect() as assistant:
        tools = (await assistant.client.list_tools()).tools
        known = {word for tool in tools for word in (tool.name, *tool.input_schema["properties"])}
        prompts = (await assistant.client.list_prompts()).prompts
        assert {prompt.name for prompt in prompts} == {"plan_my_day", "schedule_meeting", "clear_day"}
        for prompt in prompts:
            named = set(re.findall(r"[a-z]+(?:_[a-z]+)+", await text(assistant, prompt.name)))
            assert named and named <= known
            assert not any(argument.required for argument in prompt.arguments)


async def test_each_given_argument_gets_one_line_in_the_users_own_words(calwarden):
    async with calwarden.connect() as assistant:
        filled = await text(assistant, "schedule_meeting", people=" 小林\n{Alex}", when=" ", topic="")
    assert filled.splitlines()[1:] == ["With: 小林 {Alex}"]


@pytest.mark.parametrize(
    ("name", "arguments"), [("nap", {}), ("clear_day", {"days": "1"}), ("clear_day", {"day": "x" * 1001})]
)
async def test_an_unknown_prompt_and_an_unknown_or_overlong_argument_are_refused(calwarden, name, arguments):
    async with calwarden.connect() as assistant:
        with pytest.raises(MCPError, match="Unknown prompt"):
            await text(assistant, name, **arguments)


async def test_a_prompt_is_offered_only_with_the_tools_that_it_takes(calwarden):
    calwarden.configure(tools=["list_events", "find_free_slots", "preview_create"])
    async with calwarden.connect() as assistant:
        assert [prompt.name for prompt in (await assistant.client.list_prompts()).prompts] == ["plan_my_day"]
        with pytest.raises(MCPError, match="Unknown prompt"):
            await text(assistant, "clear_day")
