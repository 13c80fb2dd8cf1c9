import asyncio

from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from script import next_move
from with_openai_agents import chat


def respond(call):
    assert "confirm" in call.system_instructions
    said = [item["content"] for item in call.input if item.get("role") == "user"]
    texts = [item["output"][0]["text"] for item in call.input if item.get("type") == "function_call_output"]
    move = next_move(said, texts)
    number = str(len(call.input))
    return [
        assistant_message(move, item_id=number)
        if isinstance(move, str)
        else function_call(*move, call_id=number)
    ]


asyncio.run(chat(ScriptedModel([ModelStep.respond(respond)] * 6)))
