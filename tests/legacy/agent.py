"""Runs on the old SDKs: `agent.py PORT`. It answers every question with Apple's 2024 revenue, from green's tools."""

import json
import sys

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, Part, TextPart
from a2a.utils import new_task
from mcp import ClientSession
from mcp.client.streamable_http import streamablehttp_client


class Executor(AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task(context.message)
        await event_queue.enqueue_event(task)
        url = json.loads(context.get_user_input())["mcp_url"]
        async with streamablehttp_client(url) as (read, write, _), ClientSession(read, write) as session:
            await session.initialize()
            arguments = {"company": "Apple", "metric": "revenue", "fiscal_year": 2024}
            result = await session.call_tool("get_financial_metric", arguments)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.add_artifact([Part(root=TextPart(text=result.content[0].text))])
        await updater.complete()

    async def cancel(self, context, event_queue):
        pass


if __name__ == "__main__":
    port = int(sys.argv[1])
    card = AgentCard(
        name="old agent",
        description="On the 0.3 SDK.",
        url=f"http://0.0.0.0:{port}/",
        version="1",
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=["text"],
        default_output_modes=["text"],
        skills=[],
    )
    app = A2AStarletteApplication(card, DefaultRequestHandler(Executor(), InMemoryTaskStore())).build()
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")
