"""Telling the caller how far an assessment has come."""

import asyncio
import contextlib
import time
from collections.abc import Iterator

from a2a.server.tasks import TaskUpdater

from agent_kit.a2a_server import say
from green_agent.assessment.assess import Progress

PROGRESS_SECONDS = 1
HEARTBEAT_SECONDS = 30  # AgentBeats' client gives up after 300 s of silence


@contextlib.contextmanager
def reporting(task: TaskUpdater) -> Iterator[Progress]:
    """Only counts are sent: a verdict's reason may quote the reference answer."""
    progress = Progress()

    async def report() -> None:
        last, last_at, began = "", 0.0, time.monotonic()
        while True:
            text = f"{progress.done} of {progress.total} attempts are done." if progress.total else "Preparing."
            if text != last or time.monotonic() - last_at > HEARTBEAT_SECONDS:
                last, last_at = text, time.monotonic()
                await task.start_work(say(task, text))
            # Each report stays in the task's history, so a long run reports less often.
            await asyncio.sleep(min(PROGRESS_SECONDS + (time.monotonic() - began) / 100, HEARTBEAT_SECONDS))

    reporter = asyncio.create_task(report())
    try:
        yield progress
    finally:
        reporter.cancel()
