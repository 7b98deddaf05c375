"""The router: one OpenAI-compatible address for every role's model."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import get_args

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from agent_kit.model_client import Role, seat_name
from agent_kit.serving import health_route
from agent_kit.settings import Settings
from model_router.backends import Backend
from model_router.backends.connect import connect
from model_router.choice import seats
from model_router.wire import CompletionError, Json, completions_route, event_stream, json_response

AUTOMATIC = "MoM"


def create_app(settings: Settings) -> Starlette:
    router = _Router(settings)
    routes = [health_route("router"), Route("/v1/models", router.models), completions_route(router.answer)]
    return Starlette(routes=routes, lifespan=router.lifespan)


class _Router:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._backends: dict[str, Backend] = {
            seat_name(role, number): connect(seat.choice, role, seat.settings)
            for role in get_args(Role)
            if settings.router_role in (None, role)
            for number, seat in enumerate(seats(settings, role))
        }

    @contextlib.asynccontextmanager
    async def lifespan(self, _: Starlette) -> AsyncIterator[None]:
        yield
        for backend in self._backends.values():
            await backend.aclose()

    async def answer(self, body: Json) -> Response:
        backend = await self._route(str(body.get("model") or AUTOMATIC))
        body = self._sampling(body) | body
        if body.get("stream"):
            return await event_stream(backend.stream(body))
        return json_response(await backend.complete(body))

    async def models(self, _: Request) -> Response:
        entries = await asyncio.gather(*map(self._entry, self._backends))
        aliases = [entry | {"id": AUTOMATIC} for entry in entries if entry["id"] == "white"]
        return json_response({"object": "list", "data": [*entries, *aliases]})

    async def _route(self, model: str) -> Backend:
        if backend := self._backends.get("white" if model == AUTOMATIC else model):
            return backend
        if model == "judge":
            raise CompletionError(404, "model_not_found", "The judge is offline. Set JUDGE_MODEL to give it a model.")
        for backend in self._backends.values():
            if backend.name != model:
                with contextlib.suppress(CompletionError):
                    await backend.info()  # a llama.cpp server's name is known only once it has been asked
            if backend.name == model:
                return backend
        known = ", ".join(self._backends)
        raise CompletionError(404, "model_not_found", f"The router has no model {model[:100]!r}. It has: {known}.")

    def _sampling(self, body: Json) -> Json:
        settings = self._settings
        limit = {} if "max_completion_tokens" in body else {"max_tokens": settings.llm_max_tokens}
        return {"seed": settings.llm_seed, "temperature": settings.llm_temperature, **limit}

    async def _entry(self, role: str) -> Json:
        """A back end that is down has `error` in place of `tieout`, and does not hide the others."""
        entry: Json = {"id": role, "object": "model", "created": 0, "owned_by": "tieout"}
        try:
            info = await self._backends[role].info()
        except CompletionError as error:
            return entry | error.body()
        return entry | {"tieout": info.model_dump() | self._sampling({})}
