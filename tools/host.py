"""The MCP server, with a private address for each attempt."""

import contextlib
import re
import secrets
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from agent_kit import __version__
from tools.catalog import INSTRUCTIONS, TOOLS, WALKTHROUGHS, Outcome, call_tool
from tools.grant import Grant, OpenGrant, ToolCall
from tools.sources import Sources
from tools.tool import Context, Tool

__all__ = ["Grant", "ToolCall", "ToolHost"]

MAX_REQUEST_BYTES = 256 * 1024
_EXPIRED = "This tool URL is unknown or has expired. Use the one that came with the question."
_Handler = Callable[[Scope, Receive, Send], Awaitable[None]]


class ToolHost:
    """`allowed_hosts` are the names, besides loopback, by which agents reach it; one without a port allows any."""

    def __init__(self, default_sources: Sources, allowed_hosts: list[str]) -> None:
        self._default = Context(default_sources)
        self._grants: dict[str, OpenGrant] = {}
        self._server: Server[Any] = Server(
            "tieout",
            version=__version__,
            instructions=INSTRUCTIONS,
            get_tool_input_schema=lambda name: TOOLS[name].input_schema if name in TOOLS else None,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        security = _security(allowed_hosts)
        self._guard = TransportSecurityMiddleware(security)
        self._http = StreamableHTTPSessionManager(
            self._server,
            json_response=True,
            stateless=True,
            security_settings=security,
            max_request_body_size=MAX_REQUEST_BYTES,
        )
        self._sse = SseServerTransport("/messages", security, MAX_REQUEST_BYTES)
        handlers: list[tuple[str, _Handler, list[str] | None]] = [
            ("mcp", self._http.handle_request, None),
            ("sse", self._stream, ["GET"]),
            ("messages", self._sse.handle_post_message, None),
        ]
        self.routes: list[BaseRoute] = [
            Route(f"{prefix}/{name}{slash}", _Endpoint(self._admit, handler), methods=methods)
            for name, handler, methods in handlers
            for prefix in ("", "/t/{token}")
            for slash in ("", "/")  # a redirect breaks some clients
        ]

    def lifespan(self) -> contextlib.AbstractAsyncContextManager[None]:
        return self._http.run()

    @contextlib.contextmanager
    def grant(self, grant: Grant) -> Iterator[str]:
        """Yields the path under which `/mcp` and `/sse` serve this grant, until the block ends."""
        token = secrets.token_hex(16)
        self._grants[token] = OpenGrant(grant)
        try:
            yield f"/t/{token}"
        finally:
            self._grants.pop(token).close()

    async def _admit(self, handler: _Handler, scope: Scope, receive: Receive, send: Send) -> None:
        token = scope["path_params"].get("token")
        if refusal := await self._guard.validate_request(Request(scope)):
            await refusal(scope, receive, send)
        elif token is not None and token not in self._grants:
            await PlainTextResponse(_EXPIRED, 404)(scope, receive, send)
        else:
            await handler(scope, receive, send)

    async def _stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The transport tells the client to post under `root_path`, which has to keep the token.
        scope = {**scope, "root_path": scope["path"].rstrip("/").removesuffix("/sse")}
        async with self._sse.connect_sse(scope, receive, send) as (incoming, outgoing):
            await self._server.run(incoming, outgoing, self._server.create_initialization_options())

    async def _list_tools(
        self, request: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listing(tool) for tool in TOOLS.values()])

    async def _call_tool(
        self, request: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        token = request.request.path_params.get("token") if request.request else None
        if token in self._grants:
            outcome = await self._grants[token].call(params.name, params.arguments or {})
        elif token is not None:
            outcome = Outcome(_EXPIRED)
        elif self._grants:  # a call here would escape an attempt's date, budget and log
            outcome = Outcome("This address is closed during a run. Use the tool URL that came with the question.")
        else:
            outcome = await call_tool(self._default, params.name, params.arguments or {})
        return types.CallToolResult(
            content=[types.TextContent(text=outcome.text)],
            structured_content=outcome.result,
            is_error=outcome.result is None,
        )


class _Endpoint:
    """Starlette passes raw ASGI to an object, but not to a function."""

    def __init__(self, admit: Callable[[_Handler, Scope, Receive, Send], Awaitable[None]], handler: _Handler) -> None:
        self._admit = admit
        self._handler = handler

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._admit(self._handler, scope, receive, send)


def _listing(tool: Tool) -> types.Tool:
    examples = [{"question": question, "arguments": arguments} for question, arguments in tool.examples.items()]
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema,
        annotations=types.ToolAnnotations(read_only_hint=True),
        _meta={"kind": tool.kind, "examples": examples, "walkthroughs": WALKTHROUGHS.get(tool.name, [])},
    )


def _security(allowed_hosts: list[str]) -> TransportSecuritySettings:
    hosts = []
    for name in ["127.0.0.1", "localhost", "::1", *allowed_hosts]:
        host = f"[{name}]" if name.count(":") > 1 and not name.startswith("[") else name
        hosts += [host] if re.search(r":(\d+|\*)$", host) else [host, f"{host}:*"]
    origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
