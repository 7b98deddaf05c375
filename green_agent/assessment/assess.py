"""A whole run: every attempt that its log does not yet settle, several at a time."""

import asyncio
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from agent_kit.errors import TieoutError
from agent_kit.settings import Settings
from green_agent.assessment.attempt import World, finish_attempt
from green_agent.assessment.sources import check_sources
from green_agent.judge import open_judge
from green_agent.participants import Participant, check_route, connect
from green_agent.participants.policy import UrlPolicy
from green_agent.report.outputs import write_outputs
from green_agent.runs.attempts import Attempt
from green_agent.runs.folder import RunFolder
from green_agent.runs.log import LogWriter
from green_agent.stats.summary import Summary
from tools.host import ToolHost
from tools.sources import open_sources

_FEW_COMPANIES = "Warning: the tools had only the starter figures, of a few companies. Green needs SEC_USER_AGENT."


@dataclass
class Progress:
    total: int = 0
    """0 until the attempts begin."""
    done: int = 0
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Assessor:
    """Green's side of an assessment. It keeps nothing of one run for the next."""

    settings: Settings
    tools: ToolHost
    tool_base_url: str
    policy: UrlPolicy

    async def assess(self, run: RunFolder, router_url: str | None, progress: Progress) -> Summary:
        """Start or resume `run`."""
        manifest, config = run.manifest, run.manifest.config
        async with contextlib.AsyncExitStack() as stack:
            log = stack.enter_context(LogWriter(run.path))
            stack.enter_context(self.tools.run_in_progress())
            sources = open_sources(self.settings, manifest.snapshot, config.offline, run.path / "snapshot")
            stack.push_async_callback(sources.aclose)
            if check_sources(sources, manifest.snapshot, config.tool_profile):
                progress.warnings.append(_FEW_COMPANIES)
            judge = await stack.enter_async_context(open_judge(router_url if manifest.judges else None))
            participants: dict[str, Participant] = {}
            for record in manifest.participants:
                participant = participants[record.name] = await connect(record.spec, self.policy)
                stack.push_async_callback(participant.aclose)
                if config.tool_profile != "none":
                    await check_route(participant.spec, self.tool_base_url)
            world = World(config, self.tools, self.tool_base_url, sources, judge, log.append)
            await _finish_attempts(run, participants, world, progress)
            return await asyncio.to_thread(write_outputs, run)


async def _finish_attempts(
    run: RunFolder, participants: dict[str, Participant], world: World, progress: Progress
) -> None:
    async def work(attempts: Iterator[Attempt]) -> None:
        for attempt in attempts:
            if attempt.verdict == "unscored":
                key = attempt.key
                await finish_attempt(attempt, run.tasks[key.task], participants[key.participant], world)
            progress.done += 1

    progress.total = run.size
    try:
        for attempts in _rounds(run):
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(world.config.concurrency, run.size)):
                    workers.create_task(work(attempts))
    except* TieoutError as errors:
        raise errors.exceptions[0] from None


def _rounds(run: RunFolder) -> Iterator[Iterator[Attempt]]:
    """Local models share one processor, so each after the first waits for a round of its own."""
    later = [each.name for each in run.manifest.participants if each.model_info and each.model_info.local][1:]
    yield (attempt for attempt in run.attempts() if attempt.key.participant not in later)
    for name in later:
        yield (attempt for attempt in run.attempts() if attempt.key.participant == name)
