"""Runs on the old SDKs: `client.py a2a URL TEXT stream|block` or `client.py mcp URL`. Prints what it got as JSON."""

import asyncio
import json
import sys

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory, create_text_message_object
from a2a.utils import get_text_parts
from mcp import ClientSession
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamablehttp_client


async def a2a(url, text, mode):
    async with httpx.AsyncClient(timeout=60) as http:
        card = await A2ACardResolver(http, url).get_agent_card()
        client = ClientFactory(ClientConfig(httpx_client=http, streaming=mode == "stream")).create(card)
        states = []
        async for task, _ in client.send_message(create_text_message_object(content=text)):
            states.append(task.status.state.value)
        texts = [text for artifact in task.artifacts or [] for text in get_text_parts(artifact.parts)]
    return {"protocol": card.protocol_version, "states": states, "texts": texts}


async def mcp(url):
    connect = sse_client if url.endswith("/sse") else streamablehttp_client
    async with connect(url) as (read, write, *_), ClientSession(read, write) as session:
        await session.initialize()
        tools = [tool.name for tool in (await session.list_tools()).tools]
        result = await session.call_tool("calculate", {"expression": "6 * 7"})
    return {"tools": tools, "text": result.content[0].text}


if __name__ == "__main__":
    print(json.dumps(asyncio.run({"a2a": a2a, "mcp": mcp}[sys.argv[1]](*sys.argv[2:]))))
