"""A whole run: every attempt that its log does not yet settle, several at a time."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from agent_kit.errors import TieoutError
from agent_kit.model_client import ModelClient
from agent_kit.settings import Settings
from green_agent.assessment.attempt import World, finish_attempt
from green_agent.judge import Judge
from green_agent.participants import Participant
from green_agent.participants.a2a import A2AParticipant
from green_agent.report.outputs import write_outputs
from green_agent.runs.attempts import Attempt
from green_agent.runs.folder import RunFolder
from green_agent.runs.log import LogWriter
from green_agent.stats.summary import Summary
from tools.host import ToolHost
from tools.sources import open_sources


@dataclass(frozen=True)
class Assessor:
    """Green's side of an assessment. It keeps nothing of one run for the next."""

    settings: Settings
    tools: ToolHost
    base_url: str

    async def assess(self, run: RunFolder, router_url: str | None, on_settled: Callable[[], None]) -> Summary:
        """Start or resume `run`. `on_settled` is called once for each of its attempts that needs no more work."""
        manifest = run.manifest
        async with contextlib.AsyncExitStack() as stack:
            log = stack.enter_context(LogWriter(run.path))
            sources = open_sources(self.settings, manifest.snapshot, manifest.config.offline)
            stack.push_async_callback(sources.aclose)
            model = ModelClient(router_url, "judge") if manifest.judge and router_url else None
            if model:
                stack.push_async_callback(model.aclose)
            participants: dict[str, Participant] = {}
            for record in manifest.participants:
                participants[record.name] = await A2AParticipant.connect(record)
                stack.push_async_callback(participants[record.name].aclose)
            world = World(manifest.config, self.tools, self.base_url, sources, Judge(model), log.append)
            await _finish_attempts(run, participants, world, on_settled)
            return await asyncio.to_thread(write_outputs, run)


async def _finish_attempts(
    run: RunFolder, participants: dict[str, Participant], world: World, on_settled: Callable[[], None]
) -> None:
    async def work(attempts: Iterator[Attempt]) -> None:
        for attempt in attempts:
            if attempt.verdict == "unscored":
                key = attempt.key
                await finish_attempt(attempt, run.tasks[key.task], participants[key.participant], world)
            on_settled()

    attempts = run.attempts()
    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(min(world.config.concurrency, run.size)):
                workers.create_task(work(attempts))
    except* TieoutError as errors:
        raise errors.exceptions[0] from None
