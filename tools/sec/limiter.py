"""The pace of requests to the SEC, which counts them for each user and not for each run."""

import asyncio
import threading
import time
from dataclasses import dataclass

REQUESTS_PER_SECOND = 8  # the SEC allows 10


class Limiter:
    """Safe across threads and event loops."""

    def __init__(self, per_second: float = REQUESTS_PER_SECOND) -> None:
        self._gap = 1 / per_second
        self._lock = threading.Lock()
        self._next_turn = 0.0

    async def turn(self, patience: float) -> bool:
        """Wait until a request may be sent. False at once, if the SEC has asked for a pause longer than `patience`."""
        while True:
            with self._lock:  # a turn is taken on waking, so a stalled loop cannot release a burst
                now = time.monotonic()
                if (wait := self._next_turn - now) <= 0:
                    self._next_turn = now + self._gap
                    return True
            if wait > patience:
                return False
            await asyncio.sleep(wait)

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._next_turn = max(self._next_turn, time.monotonic() + seconds)


@dataclass
class Share:
    """One of several processes' part of the rate. They take turns by the time of day, so they need not talk."""

    place: int = 0
    among: int = 1
    _last_slot: int = -1

    def delay(self, now: float) -> float:
        """The seconds until its next turn. At 0, it has taken the turn."""
        if self.among == 1:
            return 0
        slot = int(now * REQUESTS_PER_SECOND)
        ahead = (self.place - slot) % self.among
        if not ahead and slot != self._last_slot:
            self._last_slot = slot
            return 0
        return (slot + (ahead or self.among)) / REQUESTS_PER_SECOND - now

    async def turn(self) -> None:
        while wait := self.delay(time.time()):
            await asyncio.sleep(wait)


LIMITER = Limiter()
"""The one that every client in the process shares."""
