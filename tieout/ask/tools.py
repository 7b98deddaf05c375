"""Tieout's tools, served on loopback from this process."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Iterator

import uvicorn
from starlette.applications import Starlette

from agent_kit.serving import create_server, listen
from agent_kit.settings import DEFAULT_PORTS, Settings
from green_agent.participants.spec import ParticipantSpec
from tieout.services import LOOPBACK
from tools.host import ToolHost
from tools.sources import Sources


class _GuestServer(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves them to the command."""
        yield


def tools_listener(agent: ParticipantSpec, settings: Settings) -> socket.socket:
    """On any free port, unless the agent expects the tools at their own."""
    return listen(LOOPBACK, (settings.mcp_port or DEFAULT_PORTS["tools"]) if agent.tool_mode == "fixed" else 0)


@contextlib.asynccontextmanager
async def serving_tools(sources: Sources, listener: socket.socket) -> AsyncIterator[ToolHost]:
    tools = ToolHost(sources, [])
    server = _GuestServer(create_server(Starlette(routes=tools.routes, lifespan=lambda _: tools.lifespan())).config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        while not (server.started or serving.done()):
            await asyncio.sleep(0.01)
        with tools.run_in_progress():
            yield tools
    finally:
        server.should_exit = True
        await serving
