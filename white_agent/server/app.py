"""White's ASGI application."""

import contextlib
from collections.abc import AsyncIterator

from starlette.applications import Starlette

from agent_kit.a2a_server import MAX_REQUEST_BYTES, A2AServer, load_card
from agent_kit.model_client import ModelClient, ModelInfo
from agent_kit.serving import health_route
from white_agent.agent import Agent
from white_agent.server.executor import QuestionExecutor


def create_app(url: str, router_url: str, info: ModelInfo, *, shared: bool = True) -> Starlette:
    """White, reachable at `url`, on the model that the router describes as `info`."""
    model = ModelClient(router_url, "white")
    server = A2AServer(load_card("white", url), QuestionExecutor(Agent(model, info)))

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with contextlib.aclosing(model), contextlib.aclosing(server):
            yield

    routes = [health_route("white", shared=shared, model=info.model_dump()), *server.routes]
    return Starlette(routes=routes, lifespan=lifespan, max_body_size=MAX_REQUEST_BYTES)
