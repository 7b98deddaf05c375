"""Models for tests: a scripted one behind OpenAI's interface, and a real one that is converted only once."""

import inspect
import json
import os
from unittest import mock

import platformdirs
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from agent_kit.model_client import ModelInfo
from agent_kit.settings import Settings

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def scripted_model(reply, **info):
    """An OpenAI-compatible app. `reply(body)`, which may be async, gives the text, the whole message or a Response.

    Request bodies collect in `app.state.requests`, and their headers in `app.state.headers`. It can stand in for
    the router too: `/v1/models` lists both roles, with `info` as the fields of their ModelInfo.
    """

    async def complete(request):
        body = await request.json()
        app.state.requests.append(body)
        app.state.headers.append(request.headers)
        message = reply(body)
        message = await message if inspect.isawaitable(message) else message
        if isinstance(message, Response):
            return message
        message = {"role": "assistant", "content": None} | (
            {"content": message} if isinstance(message, str) else message
        )
        finish = "tool_calls" if message.get("tool_calls") else "stop"
        head = {"id": "chatcmpl-scripted", "created": 0, "model": body.get("model")}
        if body.get("stream"):
            return StreamingResponse(_events(head, message, finish), media_type="text/event-stream")
        choice = {"index": 0, "message": message, "finish_reason": finish}
        usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
        return JSONResponse({**head, "object": "chat.completion", "choices": [choice], "usage": usage})

    async def models(_):
        about = ModelInfo(**{"name": "scripted", "host": "127.0.0.1", **info}).model_dump()
        return JSONResponse({"data": [{"id": role, "object": "model", "tieout": about} for role in ("white", "judge")]})

    app = Starlette(routes=[Route("/v1/chat/completions", complete, methods=["POST"]), Route("/v1/models", models)])
    app.state.requests, app.state.headers = [], []
    return app


def _events(head, message, finish):
    text = message["content"] or ""
    deltas = [{"role": "assistant"}, *({"content": text[at : at + 4]} for at in range(0, len(text), 4))]
    deltas += [{"tool_calls": [{"index": n, **call}]} for n, call in enumerate(message.get("tool_calls", []))]
    for delta in [*deltas, {}]:
        choice = {"index": 0, "delta": delta, "finish_reason": None if delta else finish}
        yield f"data: {json.dumps({**head, 'object': 'chat.completion.chunk', 'choices': [choice]})}\n\n"
    yield "data: [DONE]\n\n"


def small_model():
    """The path of SmolLM2-135M as a GGUF, in a cache folder that every test run shares."""
    from model_router.choice import Local
    from model_router.local import prepare

    with mock.patch.dict(os.environ, TIEOUT_HOME=str(platformdirs.user_cache_path("tieout-tests", appauthor=False))):
        return prepare(Local(SMALL_MODEL, repo=SMALL_MODEL), Settings()).path
