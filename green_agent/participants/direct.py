"""An httpx transport for plain HTTP/1.1 on httptools' parser, which takes a fraction of the default one's CPU."""

import asyncio
import select
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from typing import Protocol, cast

import httptools
import httpx2

MAX_HEAD_BYTES = 100 * 1024
_BUFFERED_BYTES = 256 * 1024


class Watcher(Protocol):
    async def connecting(self) -> None: ...

    def connected(self, address: str) -> None: ...

    def sending(self) -> None: ...


class DirectTransport(httpx2.AsyncBaseTransport):
    """Keeps one connection for reuse. Requests over TLS go to the transport that `secure` makes."""

    def __init__(
        self,
        watcher: Watcher,
        secure: Callable[[], httpx2.AsyncBaseTransport],
        connect_seconds: float,
        idle_seconds: float,
    ) -> None:
        self._watcher, self._make_secure = watcher, secure
        self._connect_seconds, self._idle_seconds = connect_seconds, idle_seconds
        self._secure: httpx2.AsyncBaseTransport | None = None
        self._idle: _Connection | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        url = request.url
        if url.scheme != "http":
            self._secure = self._secure or self._make_secure()
            return await self._secure.handle_async_request(request)
        message, origin = _head(request) + await request.aread(), (url.raw_host.decode(), url.port or 80)
        connection = self._reused(origin) or await self._connect(origin)
        try:
            self._watcher.sending()
            status, headers = await connection.send(message)
        except BaseException:
            connection.close()
            raise
        return httpx2.Response(status, headers=headers, stream=_Body(connection, self._release))

    async def aclose(self) -> None:
        if self._idle:
            self._idle.close()
        if self._secure:
            await self._secure.aclose()
        await asyncio.sleep(0)  # sockets close on the loop's next turn

    def _reused(self, origin: tuple[str, int]) -> "_Connection | None":
        connection, self._idle = self._idle, None
        if connection and not (connection.origin == origin and connection.is_fresh(self._idle_seconds)):
            connection.close()
            return None
        return connection

    async def _connect(self, origin: tuple[str, int]) -> "_Connection":
        await self._watcher.connecting()
        try:
            async with asyncio.timeout(self._connect_seconds):
                wire, connection = await asyncio.get_running_loop().create_connection(
                    lambda: _Connection(origin), *origin
                )
        except (OSError, UnicodeError) as error:
            raise httpx2.ConnectError(_reason(error)) from None
        try:
            if (peer := wire.get_extra_info("peername")) is None:
                raise httpx2.ConnectError("Connection reset")
            self._watcher.connected(peer[0])
        except Exception:
            connection.close()
            raise
        return connection

    def _release(self, connection: "_Connection") -> None:
        if connection.reusable and self._idle is None:
            self._idle = connection
        else:
            connection.close()


class _Connection(asyncio.Protocol):
    def __init__(self, origin: tuple[str, int]) -> None:
        self.origin = origin
        self.reusable = False
        self._parser = httptools.HttpResponseParser(self)
        self._parser.set_dangerous_leniencies(lenient_optional_cr_before_lf=True, lenient_data_after_close=True)
        self._arrival = asyncio.Event()
        self._chunks: deque[bytes] = deque()
        self._headers: list[tuple[bytes, bytes]] = []
        self._error: httpx2.TransportError | None = None
        self._complete = False
        self._status = self._buffered = self._since_body = 0
        self._ended = 0.0

    def is_fresh(self, idle_seconds: float) -> bool:
        """An idle socket is readable only if the server has closed it, which the loop may not have seen yet."""
        if not self.reusable or time.monotonic() - self._ended > idle_seconds:
            return False
        poll = select.poll()
        poll.register(self._wire.get_extra_info("socket").fileno(), select.POLLIN)
        return not poll.poll(0)

    async def send(self, message: bytes) -> tuple[int, list[tuple[bytes, bytes]]]:
        self.reusable, self._complete, self._status, self._headers, self._since_body = False, False, 0, [], 0
        self._chunks.clear()
        if not self._wire.is_closing():
            self._wire.write(message)
        while not self._status:
            await self._more()
        return self._status, self._headers

    async def chunks(self) -> AsyncIterator[bytes]:
        while self._chunks or not self._complete:
            if not self._chunks:
                await self._more()
                continue
            chunk, was_paused = b"".join(self._chunks), self._buffered > _BUFFERED_BYTES
            self._chunks.clear()
            self._buffered = 0
            if was_paused and not self._wire.is_closing():
                self._wire.resume_reading()
            yield chunk

    def close(self) -> None:
        self.reusable = False
        self._wire.abort()

    async def _more(self) -> None:
        if self._error:
            raise self._error
        self._arrival.clear()
        await self._arrival.wait()

    def _fail(self, reason: str) -> None:
        self._error = self._error or httpx2.RemoteProtocolError(reason)
        self.close()
        self._arrival.set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._wire = cast("asyncio.Transport", transport)

    def data_received(self, data: bytes) -> None:
        self._since_body += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            self._fail(f"The reply is not valid HTTP ({error}).")
        if self._since_body > MAX_HEAD_BYTES:
            self._fail("The reply's headers are too large.")
        if self._buffered > _BUFFERED_BYTES and not self._wire.is_closing():
            self.reusable = False  # its reading stays paused if nobody takes the body
            self._wire.pause_reading()
        self._arrival.set()

    def connection_lost(self, error: Exception | None) -> None:
        framed = any(name.lower() in (b"content-length", b"transfer-encoding") for name, _ in self._headers)
        self._complete |= bool(self._status) and not (framed or error or self._error)  # such a body ends at the close
        when = "before its reply was complete" if self._status else "without a reply"
        self._fail(_reason(error) if error else f"The server closed the connection {when}.")

    def on_message_begin(self) -> None:
        self.reusable = False

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self._status:
            self._headers.append((name, value.strip()))

    def on_headers_complete(self) -> None:
        if self._status:
            self._fail("The server sent a reply that was not asked for.")
        elif (status := self._parser.get_status_code()) >= 200:
            self._status = status
        else:
            self._headers.clear()

    def on_body(self, body: bytes) -> None:
        if not self._complete:
            self._chunks.append(body)
            self._buffered += len(body)
            self._since_body = 0

    def on_message_complete(self) -> None:
        if self._status and not self._complete:
            self._complete, self.reusable, self._ended = True, self._parser.should_keep_alive(), time.monotonic()


class _Body(httpx2.AsyncByteStream):
    def __init__(self, connection: _Connection, release: Callable[[_Connection], None]) -> None:
        self._connection: _Connection | None = connection
        self._chunks, self._release = connection.chunks, release

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._chunks()

    async def aclose(self) -> None:
        if self._connection:
            self._release(self._connection)
            self._connection = None


def _head(request: httpx2.Request) -> bytes:
    lines = [b"%s %s HTTP/1.1" % (request.method.encode(), request.url.raw_path), *map(b": ".join, request.headers.raw)]
    head = b"\r\n".join(lines) + b"\r\n\r\n"
    if head.count(b"\n") + head.count(b"\r") != 2 * len(lines) + 2:
        raise httpx2.LocalProtocolError("A header holds a line break.")
    return head


def _reason(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "Connection timed out"
    return "Connection refused" if isinstance(error, ConnectionRefusedError) else str(error) or type(error).__name__
