"""What a collector is told of a run, besides the spans of its attempts. `docs/traces.md` defines each figure."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from agent_kit.settings import Settings
from agent_kit.telemetry import EXIT_SECONDS, exporting
from green_agent.runs.folder import RunFolder

FLUSH_SECONDS = 10


@contextlib.asynccontextmanager
async def publishing(settings: Settings, run: RunFolder) -> AsyncIterator[None]:
    """Around whatever writes the run's log. On leaving, it waits a limited time for collectors that answer."""
    with exporting(settings, "green") as tracer:
        if tracer is None:
            yield
            return
        from green_agent.telemetry.publisher import Publisher

        publisher = Publisher(tracer.mlflow, run) if tracer.mlflow else None
        seconds = EXIT_SECONDS
        try:
            yield
            seconds = FLUSH_SECONDS
        finally:
            flushes = [tracer.flush, publisher.finish] if publisher else [tracer.flush]
            await asyncio.gather(*(asyncio.to_thread(flush, seconds) for flush in flushes))
