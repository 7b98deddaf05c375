"""OpenAI's chat completions over HTTP, as both the router and the local server speak them."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

Json = dict[str, Any]
"""A request, reply or chunk. Its fields pass through, so it has no model of ours."""
Chunks = AsyncGenerator[Json, None]

MAX_BODY_BYTES = 8 * 2**20


class CompletionError(Exception):
    """Why there is no completion: an HTTP status, OpenAI's code for it, and one line."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def body(self) -> Json:
        kind = "invalid_request_error" if self.status < 500 else "server_error"
        return {"error": {"message": str(self), "type": kind, "code": self.code, "param": None}}


def json_response(body: Json, status: int = 200) -> Response:
    return Response(json.dumps(body), status, media_type="application/json")


def completions_route(answer: Callable[[Json], Awaitable[Response]]) -> Route:
    """`POST /v1/chat/completions`. `answer` is cancelled if the caller hangs up, which frees the model."""

    async def endpoint(request: Request) -> Response:
        try:
            work = asyncio.ensure_future(answer(await _read(request)))
            hang_up = asyncio.ensure_future(request.receive())
            try:
                await asyncio.wait([work, hang_up], return_when=asyncio.FIRST_COMPLETED)
                return work.result() if work.done() else Response(status_code=499)
            finally:
                work.cancel()
                hang_up.cancel()
        except CompletionError as error:
            return json_response(error.body(), error.status)
        except ClientDisconnect:
            return Response(status_code=499)

    return Route("/v1/chat/completions", endpoint, methods=["POST"])


async def event_stream(chunks: Chunks) -> Response:
    """Server-sent events. It waits for the first chunk, so that a failure to start keeps its HTTP status."""
    first = await anext(chunks, None)
    if first is None:
        raise CompletionError(502, "bad_reply", "The model's stream held no chunks.")

    async def events() -> AsyncIterator[str]:
        async with aclosing(chunks):
            yield f"data: {json.dumps(first)}\n\n"
            try:
                async for chunk in chunks:
                    yield f"data: {json.dumps(chunk)}\n\n"
                yield "data: [DONE]\n\n"
            except CompletionError as error:
                yield f"data: {json.dumps(error.body())}\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")


async def _read(request: Request) -> Json:
    if "origin" in request.headers:
        raise CompletionError(403, "forbidden", "Web pages may not call this server.")
    content = bytearray()
    async for part in request.stream():
        content += part
        if len(content) > MAX_BODY_BYTES:
            raise CompletionError(413, "request_too_large", f"The request is over {MAX_BODY_BYTES >> 20} MiB.")
    try:
        body = json.loads(content)
        json.dumps(body, allow_nan=False, ensure_ascii=False).encode()  # refuses NaN and half a surrogate pair
    except (ValueError, RecursionError):
        raise CompletionError(400, "invalid_request", "The request is not valid JSON.") from None
    messages = body.get("messages") if isinstance(body, dict) else None
    if not (isinstance(messages, list) and messages and all(isinstance(message, dict) for message in messages)):
        raise CompletionError(400, "invalid_request", "The request needs `messages`, a list of objects.")
    return {name: value for name, value in body.items() if value is not None}
