"""A calendar assistant on pydantic-ai: `python with_pydantic_ai.py PROVIDER:MODEL`.

Calwarden sends its approval form to `ask_the_person`. The model neither sees the form nor answers it.
"""

import asyncio
import os
import sys

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

# A client passes on only a few variables by itself. Calwarden finds its folders, the keyring, a
# `password_env`, the language and the time zone through others.
SETTINGS = dict(os.environ)


async def ask_the_person(preview, response_type, params, context):
    answer = await asyncio.to_thread(input, f"{preview}\nApprove? [y/N]: ")
    return {"approve": answer.strip().lower() in ("y", "yes")}


async def chat(model):
    calwarden = MCPToolset(
        StdioTransport("calwarden", ["serve"], env=SETTINGS, keep_alive=False),
        elicitation_handler=ask_the_person,
        include_instructions=True,
        tool_error_behavior="failed",  # a failure is for the user to hear, and no reason to call again
        init_timeout=30,
    )
    async with Agent(model, toolsets=[calwarden]) as agent:
        history = []
        # Calwarden's questions come back as the model's reply, and the next line answers them.
        while line := await asyncio.to_thread(input, "You: "):
            run = await agent.run(line, message_history=history)
            history = run.all_messages()
            print(run.output)


if __name__ == "__main__":
    asyncio.run(chat(sys.argv[1]))
