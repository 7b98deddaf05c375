"""The router and models of an agent that runs alone, started behind its back so that its card answers at once."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import TypeVar

from tieout.processes.supervisor import Supervisor

T = TypeVar("T")


@contextlib.contextmanager
def sidecars(start: Callable[[Supervisor], T]) -> Iterator[Future[T]]:
    """The future result of `start`. If it fails, or a child keeps dying, the block is interrupted with that error."""
    started: Future[T] = Future()
    failures: list[Exception] = []
    leaving = threading.Event()

    def keep(supervisor: Supervisor) -> None:
        try:
            started.set_result(start(supervisor))
            while not leaving.wait(0.5):  # children end with the thread that started them, so it has to stay
                supervisor.revive()
        except Exception as error:
            if not leaving.is_set():
                failures.append(error)
                os.kill(os.getpid(), signal.SIGTERM)

    with Supervisor() as supervisor:
        try:
            threading.Thread(target=keep, args=(supervisor,), daemon=True).start()
            yield started
        finally:
            leaving.set()
            if failures:
                raise failures[0]
