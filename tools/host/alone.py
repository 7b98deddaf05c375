"""The tools as a service of their own, with no runs and no attempts."""

import contextlib
from collections.abc import AsyncIterator

from mcp.server.stdio import stdio_server
from starlette.applications import Starlette

from agent_kit.serving import health_route
from tools.host.addresses import Visitor
from tools.host.http import ToolHost
from tools.host.server import create_mcp_server
from tools.tool import Context


def create_app(context: Context, allowed_hosts: list[str]) -> Starlette:
    host = ToolHost(context.sources, allowed_hosts, context.as_of, context.profile)

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with contextlib.aclosing(context.sources), host.lifespan():
            yield

    return Starlette(routes=[health_route("tools"), *host.routes], lifespan=lifespan)


async def serve_stdio(context: Context) -> None:
    """Serve one client on standard input and output, until it closes the input."""
    server = create_mcp_server(lambda _: Visitor(context))
    async with contextlib.aclosing(context.sources), stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
