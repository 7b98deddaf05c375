"""An agent serves its card at once, while its models are still starting."""

import asyncio
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def ready(value: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(value)
    return future


async def when_ready(future: Future[T]) -> T:
    """A waiter that is cancelled leaves the future to the others."""
    return future.result() if future.done() else await asyncio.shield(asyncio.wrap_future(future))
