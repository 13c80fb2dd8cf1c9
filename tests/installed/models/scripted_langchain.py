import asyncio

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from script import next_move
from with_langchain import chat


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        assert messages[0].type == "system" and "confirm" in messages[0].text
        move = next_move(*([m.text for m in messages if m.type == kind] for kind in ("human", "tool")))
        if not isinstance(move, str):
            move = AIMessage("", tool_calls=[{"name": move[0], "args": move[1], "id": str(len(messages))}])
        self.messages = iter([move])
        return super()._generate(messages, *arguments, **options)


asyncio.run(chat(Scripted(messages=iter([]))))
