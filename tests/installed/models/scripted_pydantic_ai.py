import asyncio

from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from script import next_move
from with_pydantic_ai import chat


def respond(messages, info):
    assert "confirm" in info.instructions
    parts = [part for message in messages for part in message.parts]
    said = [part.content for part in parts if part.part_kind == "user-prompt"]
    move = next_move(said, [part.model_response_str() for part in parts if part.part_kind == "tool-return"])
    return ModelResponse([TextPart(move) if isinstance(move, str) else ToolCallPart(*move)])


asyncio.run(chat(FunctionModel(respond)))
