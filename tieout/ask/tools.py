"""Tieout's tools, served on loopback from this process."""

import contextlib
import socket
from collections.abc import AsyncIterator

from agent_kit.serving import listen, serving
from agent_kit.settings import DEFAULT_PORTS, Settings
from green_agent.participants.spec import ParticipantSpec
from tieout.services import LOOPBACK
from tools.host import ToolHost
from tools.sources import Sources


def tools_listener(agent: ParticipantSpec, settings: Settings) -> socket.socket:
    """On any free port, unless the agent expects the tools at their own."""
    return listen(LOOPBACK, (settings.mcp_port or DEFAULT_PORTS["tools"]) if agent.tool_mode == "fixed" else 0)


@contextlib.asynccontextmanager
async def serving_tools(sources: Sources, listener: socket.socket) -> AsyncIterator[ToolHost]:
    tools = ToolHost(sources, [])
    async with serving(tools.app(), listener):
        with tools.run_in_progress():
            yield tools
