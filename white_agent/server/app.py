"""White's ASGI application."""

import contextlib
from collections.abc import AsyncIterator
from concurrent.futures import Future
from typing import Any

from pydantic_core import to_jsonable_python
from starlette.applications import Starlette
from starlette.types import ASGIApp

from agent_kit.a2a_server import MAX_REQUEST_BYTES, A2AServer
from agent_kit.access import Listing, guarded
from agent_kit.cards import load_card
from agent_kit.loop_settings import LoopSettings
from agent_kit.model_client import ModelInfo
from agent_kit.serving import health_route
from agent_kit.settings import Settings
from white_agent.agent import Agent
from white_agent.server.executor import QuestionExecutor


def create_app(
    settings: Settings, listing: Listing, agent: Future[Agent], routing: dict[str, list[ModelInfo]] | None = None
) -> ASGIApp:
    """Questions wait for `agent`, whose model may still be starting. `routing` is filled in by the time it is ready."""
    card = load_card("white", listing.url, needs_token=settings.white_agent_token is not None)
    server = A2AServer(card, QuestionExecutor(agent, settings.mcp_url), follow_host=listing.follow_host)

    def health() -> dict[str, Any]:
        model = agent.result().info.model_dump() if agent.done() else None
        loop, routes = LoopSettings.of(settings).model_dump(), to_jsonable_python(routing or {})
        return {"shared": listing.shared, "model": model, "loop": loop, "routes": routes}

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with contextlib.aclosing(server):
            yield
        if agent.done():
            await agent.result().aclose()

    routes = [health_route("white", health), *server.routes]
    app = Starlette(routes=routes, lifespan=lifespan, max_body_size=MAX_REQUEST_BYTES)
    return guarded(app, settings.white_agent_token)
