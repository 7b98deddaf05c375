"""How many attempts a participant gets at once, as its 429s teach."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Callable

RECOVERY = 0.05
"""What each answer adds to the limit."""


class Throttle:
    """No limit until the first 429. Each lowers it to the number of attempts that the agent is still serving."""

    def __init__(self) -> None:
        self.limit = math.inf
        self._admitted = 0
        self._resting = 0
        self._new, self._returning = asyncio.Lock(), asyncio.Lock()
        self._changed = asyncio.Event()

    @contextlib.asynccontextmanager
    async def admitted(self) -> AsyncIterator[None]:
        """An attempt that rests keeps its place, so no new one starts ahead of it."""
        await self._until(self._new, lambda: self._admitted + 1 <= self.limit)
        self._admitted += 1
        try:
            yield
            self.limit += RECOVERY
        finally:
            self._admitted -= 1
            self._changed.set()

    def lower(self) -> None:
        """Called by an admitted attempt that was turned away."""
        self.limit = max(1, min(self.limit, self._admitted - self._resting - 1))

    async def rest(self, seconds: float) -> None:
        """After a 429: wait that long, and then until the agent has room."""
        self.lower()
        self._resting += 1
        self._changed.set()
        try:
            await asyncio.sleep(seconds)
            await self._until(self._returning, lambda: self._admitted - self._resting + 1 <= self.limit)
        finally:
            self._resting -= 1

    async def _until(self, queue: asyncio.Lock, has_room: Callable[[], bool]) -> None:
        async with queue:
            while not has_room():
                self._changed.clear()
                await self._changed.wait()
