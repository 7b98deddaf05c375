"""The tools for a request that names none."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

import httpx2

from agent_kit.http import http_client
from agent_kit.user_context import UserContext
from white_agent.mcp_tools import ToolsUnreachableError, open_toolbox
from white_agent.toolbox import Toolbox

_SERVICE = "tieout-tools"
_PROBE_SECONDS = 10


@dataclass(frozen=True)
class OwnTools:
    configured: str | None
    """MCP_URL."""
    nearby: str | None
    """Where `tieout serve tools` would be listening."""

    @contextlib.asynccontextmanager
    async def open(self, user: UserContext) -> AsyncIterator[Toolbox]:
        """With none configured and none nearby, the toolbox is empty and says so."""
        url = self.configured or await self._found_nearby()
        if url is None:
            yield Toolbox(warning=self._absence())
            return
        try:
            async with open_toolbox(url, user) as toolbox:
                yield toolbox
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
