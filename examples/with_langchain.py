"""A calendar assistant on LangChain: `python with_langchain.py PROVIDER:MODEL`.

Calwarden sends its approval form to `ask_the_person`. The model neither sees the form nor answers it.
"""

import asyncio
import os
import sys

from langchain.agents import create_agent
from langchain_mcp_adapters.callbacks import Callbacks
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools
from mcp.types import ElicitResult

# A client passes on only a few variables by itself. Calwarden finds its folders, the keyring, a
# `password_env`, the language and the time zone through others.
SETTINGS = dict(os.environ)


async def ask_the_person(mcp_context, form, context):
    answer = await asyncio.to_thread(input, f"{form.message}\nApprove? [y/N]: ")
    return ElicitResult(action="accept", content={"approve": answer.strip().lower() in ("y", "yes")})


async def chat(model):
    command = {"transport": "stdio", "command": "calwarden", "args": ["serve"], "env": SETTINGS}
    client = MultiServerMCPClient({"calwarden": command}, callbacks=Callbacks(on_elicitation=ask_the_person))
    # One session for the whole chat: `client.get_tools()` would start a new server for every call.
    async with client.session("calwarden", auto_initialize=False) as session:
        instructions = (await session.initialize()).instructions
        agent = create_agent(model, await load_mcp_tools(session), system_prompt=instructions)
        history = []
        # Calwarden's questions come back as the model's reply, and the next line answers them.
        while line := await asyncio.to_thread(input, "You: "):
            run = await agent.ainvoke({"messages": [*history, {"role": "user", "content": line}]})
            history = run["messages"]
            print(history[-1].text)


if __name__ == "__main__":
    asyncio.run(chat(sys.argv[1]))
