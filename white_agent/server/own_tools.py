"""The tools for a request that names none."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

import httpx2

from agent_kit.http import http_client
from agent_kit.user_context import UserContext
from white_agent.mcp_tools import ToolsUnreachableError, open_toolbox
from white_agent.toolbox import Toolbox

_SERVICE = "tieout-tools"
_PROBE_SECONDS = 10
_CONNECTING_AT_ONCE = 8
"""The others wait off the clock, so that a rush of chats is not taken for tools that are down."""


class OwnTools:
    def __init__(self, configured: str | None, nearby: str | None) -> None:
        """`configured` is MCP_URL, and `nearby` is where `tieout serve tools` would be listening."""
        self.configured, self.nearby = configured, nearby
        self._connecting = asyncio.Semaphore(_CONNECTING_AT_ONCE)

    @contextlib.asynccontextmanager
    async def open(self, user: UserContext) -> AsyncIterator[Toolbox]:
        """With none configured and none nearby, the toolbox is empty and says so."""
        async with contextlib.AsyncExitStack() as stack:
            async with self._connecting:
                toolbox = await self._connect(stack, user)
            yield toolbox

    async def _connect(self, stack: contextlib.AsyncExitStack, user: UserContext) -> Toolbox:
        if not (url := self.configured or await self._found_nearby()):
            return Toolbox(warning=self._absence())
        try:
            return await stack.enter_async_context(open_toolbox(url, user))
        except ToolsUnreachableError as error:
            raise ToolsUnreachableError(f"{error}. Start `tieout serve tools`, or check MCP_URL.") from None

    async def _found_nearby(self) -> str | None:
        """Whatever else has the port, such as green in an assessment, gets no question and no portfolio."""
        if self.nearby:
            with contextlib.suppress(httpx2.HTTPError, ValueError, AttributeError):
                async with http_client(self.nearby, timeout=_PROBE_SECONDS) as http:
                    if (await http.get(f"{self.nearby}/health")).json().get("service") == _SERVICE:
                        return f"{self.nearby}/mcp"
        return None

    def _absence(self) -> str:
        where = f" at {self.nearby}" if self.nearby else ""
        return (
            f"No tools are running{where}, so this answer comes from the model's memory and no figure in it was "
            "checked. Start `tieout serve tools`, or set MCP_URL."
        )
