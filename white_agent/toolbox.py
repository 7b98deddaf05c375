"""The tools that an MCP server offers, and calling them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent, Tool
from pydantic import BaseModel, ValidationError

from agent_kit.errors import ServiceError, TieoutError, describe
from agent_kit.http import http_client

CONNECT_SECONDS = 15
CALL_SECONDS = 120
_MAX_PAGES = 50


class ToolsUnreachableError(ServiceError):
    """The MCP server cannot be reached."""


class Example(BaseModel):
    question: str
    arguments: dict[str, Any]


class Step(BaseModel):
    tool: str
    arguments: dict[str, Any]
    result: str
    failed: bool = False


class Walkthrough(BaseModel):
    """A question worked through to its answer."""

    question: str
    steps: list[Step]
    answer: str


class ToolHints(BaseModel):
    """What a tool may declare in its MCP `_meta`."""

    kind: str | None = None
    examples: list[Example] = []
    walkthroughs: list[Walkthrough] = []


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]
    hints: ToolHints


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]
    id: str = field(default="", compare=False)


@dataclass(frozen=True)
class Observation:
    call: Call
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Toolbox:
    tools: list[ToolSpec] = field(default_factory=list)
    instructions: str = ""
    client: Client | None = None

    def kind_of(self, name: str) -> str | None:
        return next((tool.hints.kind for tool in self.tools if tool.name == name), None)

    async def call(self, call: Call) -> Observation:
        """A failure is an observation too, so that the model can try something else."""
        if self.client is None or all(tool.name != call.tool for tool in self.tools):
            return Observation(call, f"There is no tool named {call.tool}.", failed=True)
        try:
            async with asyncio.timeout(CALL_SECONDS):
                result = await self.client.call_tool(call.tool, call.arguments)
        except Exception as error:
            return Observation(call, f"The call failed: {describe(error)}", failed=True)
        text = "\n".join(block.text for block in result.content if isinstance(block, TextContent))
        return Observation(call, text or str(result.structured_content or ""), failed=result.is_error)


@contextlib.asynccontextmanager
async def open_toolbox(url: str | None) -> AsyncIterator[Toolbox]:
    """The tools at `url`, over SSE if its path ends in `/sse`. With no URL there are none."""
    if url is None:
        yield Toolbox()
        return
    connected = False
    try:
        async with asyncio.timeout(CONNECT_SECONDS) as deadline, http_client(url, timeout=None) as http:
            over_sse = urlsplit(url).path.rstrip("/").endswith("/sse")
            async with Client(sse_client(url) if over_sse else streamable_http_client(url, http_client=http)) as client:
                toolbox = Toolbox(await _list_tools(client), client.instructions or "", client)
                deadline.reschedule(None)
                connected = True
                yield toolbox
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):  # the MCP client wraps whatever is raised inside it
            cause = cause.exceptions[0]
        if connected or isinstance(cause, TieoutError):
            raise cause from None
        raise ToolsUnreachableError(f"Cannot reach the tools at {urlsplit(url).hostname}: {describe(cause)}") from None


async def _list_tools(client: Client) -> list[ToolSpec]:
    tools: list[ToolSpec] = []
    cursor = None
    for _ in range(_MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += map(_spec, page.tools)
        if not (cursor := page.next_cursor):
            break
    return tools


def _spec(tool: Tool) -> ToolSpec:
    try:
        hints = ToolHints.model_validate(tool.meta or {})
    except ValidationError:
        hints = ToolHints()
    return ToolSpec(tool.name, " ".join((tool.description or "").split()), tool.input_schema, hints)
