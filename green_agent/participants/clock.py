"""An attempt's time limit, which counts only the time that the agent has had."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from green_agent.participants.failures import AgentFailure


class Clock:
    def __init__(self, limit: float) -> None:
        self.seconds = 0.0
        self.limit = limit
        self._timeout: asyncio.Timeout | None = None
        self._failure: AgentFailure | None = None

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Starts from zero. The block ends in an `AgentFailure` when the time is up, or on `stop`."""
        self.seconds = -time.monotonic()
        try:
            async with asyncio.timeout(self.limit) as self._timeout:
                yield
            if self._failure:
                raise self._failure
        except TimeoutError:
            raise self._failure or AgentFailure("timeout", f"No answer within {self.limit:g} s.") from None
        finally:
            self._timeout = None
            self.seconds += time.monotonic()

    async def wait_uncounted(self, seconds: float) -> None:
        """A wait that green imposes, such as for a rate limit."""
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule((self._timeout.when() or 0) + seconds)
        began = time.monotonic()
        try:
            await asyncio.sleep(seconds)
        finally:
            self.seconds -= time.monotonic() - began

    def stop(self, failure: AgentFailure) -> None:
        if self._timeout and not self._timeout.expired():
            self._failure = failure
            self._timeout.reschedule(0)
