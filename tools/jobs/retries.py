"""Trying again, after a failure that is known to have had no effect."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from agent_kit.errors import ServiceError

PAUSES = (2.0, 10.0, 30.0)
LONGEST_PAUSE = 120.0

T = TypeVar("T")


class BusyError(ServiceError):
    """The other side is down or overloaded. It may have said how long to wait."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


async def patiently(action: Callable[[], Awaitable[T]]) -> T:
    for pause in PAUSES:
        try:
            return await action()
        except BusyError as error:
            if (error.seconds or 0) > LONGEST_PAUSE:
                raise
            await asyncio.sleep(max(pause, error.seconds or 0))
    return await action()
