"""Choosing a port for a child before the child can listen on it."""

import contextlib
import random
from collections.abc import Iterator

from filelock import FileLock, Timeout

from agent_kit.paths import runtime_folder
from agent_kit.serving import PortBusyError, listen

_SPARE = range(20_000, 32_768)
"""Below the ports that systems hand to connections, one of which could take ours before the child listens on it."""
_SPARE_TRIES = 100


@contextlib.contextmanager
def reserve(host: str, chosen: int | None, default: int) -> Iterator[int]:
    """The port that the user chose, or else the default one, or a free one if that is busy.

    The port is locked while it is in use, so that two launchers that start together never pick the same one.
    """
    port, spare = chosen or default, random.SystemRandom().sample(_SPARE, _SPARE_TRIES)
    while True:
        try:
            port, lock = _claim(host, port)
            break
        except PortBusyError:
            if chosen:
                raise
            port = spare.pop() if spare else 0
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
