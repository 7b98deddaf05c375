"""An assessment as an A2A task."""

import asyncio
import contextlib
import time

from a2a.helpers import new_text_part
from a2a.server.agent_execution import RequestContext
from a2a.server.tasks import TaskUpdater

from agent_kit.a2a_server import TaskExecutor, request_text, say
from agent_kit.model_client import ModelClient, ModelInfo
from green_agent.assessment.assess import Assessor
from green_agent.runs.folder import RunFolder
from green_agent.server import tickets
from green_agent.server.request import create_run, parse_request
from green_agent.stats.summary import Summary

PROGRESS_SECONDS = 1
HEARTBEAT_SECONDS = 30  # AgentBeats' client gives up after 300 s of silence


class AssessmentExecutor(TaskExecutor):
    def __init__(self, assessor: Assessor, router_url: str | None) -> None:
        self._assessor = assessor
        self._router_url = router_url

    async def work(self, context: RequestContext, task: TaskUpdater) -> None:
        request = parse_request(request_text(context))
        if request.config.ticket:
            ticket = tickets.redeem(request.config.ticket)
            run, router_url = RunFolder.open(ticket.folder), ticket.router_url
        else:
            run, router_url = await create_run(request, await self._judge()), self._router_url
        summary = await self._assess_with_progress(run, router_url, task)
        # JSON in a text part keeps integers whole; in a data part they would arrive as floats.
        rows = [new_text_part(result.model_dump_json(), "application/json") for result in summary.results]
        await task.add_artifact(rows, name="results")

    async def _judge(self) -> ModelInfo | None:
        if self._router_url is None:
            return None
        async with contextlib.aclosing(ModelClient(self._router_url, "judge")) as model:
            return await model.info()

    async def _assess_with_progress(self, run: RunFolder, router_url: str | None, task: TaskUpdater) -> Summary:
        settled = 0

        def count() -> None:
            nonlocal settled
            settled += 1

        async def report() -> None:
            reported, reported_at = -1, 0.0
            while True:
                if settled != reported or time.monotonic() - reported_at > HEARTBEAT_SECONDS:
                    reported, reported_at = settled, time.monotonic()
                    await task.start_work(say(task, f"{settled} of {run.size} attempts are done."))
                await asyncio.sleep(PROGRESS_SECONDS)

        reporter = asyncio.create_task(report())
        try:
            return await self._assessor.assess(run, router_url, count)
        finally:
            reporter.cancel()
