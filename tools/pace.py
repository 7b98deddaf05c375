"""Spaces out the requests to a source."""

import asyncio
import time


class Pace:
    def __init__(self, per_second: float) -> None:
        self._gap = 1 / per_second
        self._next_turn = 0.0

    async def wait(self) -> None:
        now = time.monotonic()
        turn = max(now, self._next_turn)
        self._next_turn = turn + self._gap
        await asyncio.sleep(turn - now)
