"""llama-cpp-python behind the routes of upstream's llama-server that the router uses.

The package's own server has no health route and no JSON schemas in OpenAI's form, checks every token of the
vocabulary against a grammar at each step, and keeps writing after the caller has gone.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncGenerator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from agent_kit.errors import first_problem
from agent_kit.serving import health_route
from model_router.local.generation import VERSION, ChatRequest, Generator, Tally
from model_router.wire import Chunks, CompletionError, Json, completions_route, event_stream, json_response


def create_app(generator: Generator) -> Starlette:
    server = _Server(generator)
    routes = [Route("/props", server.properties), Route("/v1/models", server.models)]
    return Starlette(routes=[health_route("model"), completions_route(server.answer), *routes])


class _Server:
    def __init__(self, generator: Generator) -> None:
        self._generator = generator
        self._turn, self._thread = asyncio.Lock(), ThreadPoolExecutor(1)

    async def properties(self, _: Request) -> Response:
        return json_response(
            {
                "model_alias": self._generator.model.name,
                "model_path": str(self._generator.model.path),
                "build_info": VERSION,
                "total_slots": 1,
                "default_generation_settings": {"n_ctx": self._generator.context},
            }
        )

    async def models(self, _: Request) -> Response:
        return json_response({"object": "list", "data": [{"id": self._generator.model.name, "object": "model"}]})

    async def answer(self, body: Json) -> Response:
        request, tally = _parse(body), Tally()
        head = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "created": int(time.time()),
            "model": self._generator.model.name,
        }
        if request.stream:
            return await event_stream(self._chunks(request, tally, head | {"object": "chat.completion.chunk"}))
        message = {"role": "assistant", "content": "".join([text async for text in self._write(request, tally)])}
        choice = {"index": 0, "message": message, "finish_reason": tally.finish_reason}
        return json_response(head | {"object": "chat.completion", "choices": [choice], "usage": _usage(tally)})

    async def _chunks(self, request: ChatRequest, tally: Tally, head: Json) -> Chunks:
        role = {"role": "assistant"}
        async with aclosing(self._write(request, tally)) as texts:
            async for text in texts:
                yield head | {"choices": [{"index": 0, "delta": role | {"content": text}, "finish_reason": None}]}
                role = {}
        last = {"index": 0, "delta": role, "finish_reason": tally.finish_reason}
        yield head | {"choices": [last], "usage": _usage(tally)}

    async def _write(self, request: ChatRequest, tally: Tally) -> AsyncGenerator[str, None]:
        """Requests wait their turn. A cancelled one ends after its current step."""
        async with self._turn:
            steps = self._generator.write(request, tally)
            try:
                while (text := await asyncio.wrap_future(self._thread.submit(next, steps, None))) is not None:
                    if text:
                        yield text
            finally:
                self._thread.submit(steps.close)


def _parse(body: Json) -> ChatRequest:
    if body.get("tools"):
        raise CompletionError(
            400, "unsupported_parameter", "Native tool calls need llama-server on PATH. Use a JSON schema instead."
        )
    try:
        return ChatRequest.model_validate(body)
    except ValidationError as error:
        problem = first_problem(error)
        raise CompletionError(400, "invalid_request", f"`{problem.field}` is not valid: {problem.message}.") from None


def _usage(tally: Tally) -> Json:
    return {
        "prompt_tokens": tally.prompt_tokens,
        "completion_tokens": tally.completion_tokens,
        "total_tokens": tally.prompt_tokens + tally.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": tally.cached_tokens},
    }
