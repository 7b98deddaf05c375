"""A reply's body, cut off at a size and mended into valid Unicode."""

import re
from collections.abc import AsyncIterator

import httpx2

from green_agent.participants.failures import AgentFailure

MAX_MESSAGE_BYTES = 4 * 2**20
MAX_STREAM_BYTES = 16 * 2**20
_ESCAPES = re.compile(rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)


def bounded(response: httpx2.Response) -> httpx2.Response:
    """The same streamed response, decompressed. Reading too much of it raises `AgentFailure`."""
    content_type = response.headers.get("content-type", "")
    body = _Body(response, MAX_STREAM_BYTES if content_type.startswith("text/event-stream") else MAX_MESSAGE_BYTES)
    headers = [(name, value) for name, value in response.headers.raw if name.lower() == b"content-type"]
    return httpx2.Response(response.status_code, headers=headers, stream=body, request=response.request)


def mend(lines: bytes) -> bytes:
    """Whole lines of JSON, with U+FFFD in place of invalid UTF-8 and of each escaped lone surrogate."""
    if not lines.isascii():
        lines = lines.decode(errors="replace").encode()
    if b"\\ud" in lines or b"\\uD" in lines:
        return _ESCAPES.sub(lambda escape: escape[1] or b"\\ufffd", lines)
    return lines


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, limit: int) -> None:
        self._response = response
        self._limit = limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        total, line = 0, bytearray()
        async for chunk in self._response.aiter_bytes():
            total += len(chunk)
            end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
            line += chunk[:end] if end else chunk
            if total > self._limit or len(line) > MAX_MESSAGE_BYTES:
                limit = self._limit if total > self._limit else MAX_MESSAGE_BYTES
                raise AgentFailure("too_large", f"The agent's reply is larger than {limit // 2**20} MiB.")
            if end:
                yield mend(bytes(line))
                line = bytearray(chunk[end:])
        if line:
            yield mend(bytes(line))

    async def aclose(self) -> None:
        await self._response.aclose()
