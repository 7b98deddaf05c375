"""Choosing a port for a child before the child can listen on it."""

import contextlib
from collections.abc import Iterator

from filelock import FileLock, Timeout

from agent_kit.paths import runtime_folder
from agent_kit.serving import PortBusyError, listen


@contextlib.contextmanager
def reserve(host: str, chosen: int | None, default: int) -> Iterator[int]:
    """The port that the user chose, or else the default one, or a free one if that is busy.

    The port is locked while it is in use, so that two launchers that start together never pick the same one.
    """
    port = chosen or default
    while True:
        try:
            port, lock = _claim(host, port)
            break
        except PortBusyError:
            if chosen:
                raise
            port = 0
    try:
        yield port
    finally:
        lock.release()


def _claim(host: str, port: int) -> tuple[int, FileLock]:
    with listen(host, port) as listener:
        port = listener.getsockname()[1]
        lock = FileLock(runtime_folder() / f"port-{port}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise PortBusyError(f"Port {port} is in use by another Tieout run. Choose another.") from None
    return port, lock
