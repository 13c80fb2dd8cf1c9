"""A calendar assistant on the OpenAI Agents SDK: `python with_openai_agents.py MODEL`.

The SDK cannot show a server's form. So when `confirm` waits for a person, this program hands the terminal
to `calwarden approve`. The model has no tool that reaches it.
"""

import asyncio
import os
import sys

from agents import Agent, RunConfig, Runner
from agents.mcp import MCPServerStdio

# A client passes on only a few variables by itself. Calwarden finds its folders, the keyring, a
# `password_env`, the language and the time zone through others.
SETTINGS = dict(os.environ)


class Calwarden(MCPServerStdio):
    async def call_tool(self, tool_name, arguments, meta=None):
        reply = await super().call_tool(tool_name, arguments, meta)
        result = reply.structured_content
        if tool_name == "confirm" and result["status"] == "needs_approval":
            asking = await asyncio.create_subprocess_exec("calwarden", "approve", result["plan_id"])
            await asking.wait()
            return await super().call_tool(tool_name, arguments, meta)
        return reply


async def chat(model):
    command = {
        "command": "calwarden",
        "args": ["serve"],
        "env": SETTINGS | {"CALWARDEN_OPEN_BROWSER": "false"},
    }
    # The SDK's own 5 seconds are too few for the first read of a large calendar.
    async with Calwarden(command, client_session_timeout_seconds=90) as calwarden:
        instructions = calwarden.session.instructions
        agent = Agent(name="Calendar", model=model, instructions=instructions, mcp_servers=[calwarden])
        private = RunConfig(tracing_disabled=True)  # a trace would hold the calendar's text
        history = []
        # Calwarden's questions come back as the model's reply, and the next line answers them.
        while line := await asyncio.to_thread(input, "You: "):
            run = await Runner.run(agent, [*history, {"role": "user", "content": line}], run_config=private)
            history = run.to_input_list()
            print(run.final_output)


if __name__ == "__main__":
    asyncio.run(chat(sys.argv[1]))
