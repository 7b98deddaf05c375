"""Green's ASGI application."""

import contextlib
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.types import ASGIApp, Receive, Scope, Send

from agent_kit.a2a_server import MAX_REQUEST_BYTES, A2AServer, load_card
from agent_kit.serving import health_route
from agent_kit.settings import Settings
from green_agent.assessment.assess import Assessor
from green_agent.server.executor import AssessmentExecutor
from tools.host import ToolHost
from tools.sources import open_sources


def create_app(
    settings: Settings, url: str, router_url: str | None = None, tools_port: int | None = None, *, shared: bool = True
) -> ASGIApp:
    """Green, reachable at `url`. Requests that arrive on `tools_port` see the tools alone.

    With a router, that router's judge model grades answers given in words.
    """
    sources = open_sources(settings, None, False)
    host = urlsplit(url).netloc
    tools = ToolHost(sources, [host, f"{host.rsplit(':', 1)[0]}:{tools_port}"])
    executor = AssessmentExecutor(Assessor(settings, tools, url.rstrip("/")), router_url)
    agent = A2AServer(load_card("green", url), executor)

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with contextlib.aclosing(sources), tools.lifespan(), contextlib.aclosing(agent):
            yield

    routes = [health_route("green", shared=shared), *agent.routes, *tools.routes]
    whole = Starlette(routes=routes, lifespan=lifespan, max_body_size=MAX_REQUEST_BYTES)
    tools_alone = Starlette(routes=[health_route("tools"), *tools.routes], max_body_size=MAX_REQUEST_BYTES)

    async def by_port(scope: Scope, receive: Receive, send: Send) -> None:
        on_tools_port = scope["type"] == "http" and scope["server"][1] == tools_port
        await (tools_alone if on_tools_port else whole)(scope, receive, send)

    return by_port
