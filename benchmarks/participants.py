"""Green's CPU time for one question to an instant A2A agent: `python benchmarks/participants.py [QUESTIONS]`."""

import asyncio
import multiprocessing
import socket
import sys
import time

from a2a.helpers import new_text_part
from a2a.server.agent_execution import RequestContext
from a2a.server.tasks import TaskUpdater
from starlette.applications import Starlette

from agent_kit.a2a_server import A2AServer, TaskExecutor
from agent_kit.cards import load_card
from agent_kit.serving import listen, serve, url_of
from green_agent.participants import connect
from green_agent.participants.asking import Asking
from green_agent.participants.clock import Clock
from green_agent.participants.policy import UrlPolicy
from green_agent.participants.spec import ParticipantSpec

CONCURRENCY = 32


class Instant(TaskExecutor):
    async def work(self, context: RequestContext, task: TaskUpdater) -> None:
        await task.add_artifact([new_text_part("42")])


def run_agent(listener: socket.socket, streaming: bool) -> None:
    card = load_card("white", url_of(listener))
    card.capabilities.streaming = streaming
    serve(Starlette(routes=A2AServer(card, Instant()).routes), listener)


async def cpu_seconds(url: str, questions: int) -> float:
    participant = await connect(ParticipantSpec(url=url), UrlPolicy())
    remaining = iter(range(questions))

    async def work() -> None:
        for _ in remaining:
            assert await participant.ask(Asking(["What is six times seven?"], Clock(60))) == "42"

    began = time.process_time()
    await asyncio.gather(*(work() for _ in range(CONCURRENCY)))
    spent = time.process_time() - began
    await participant.aclose()
    return spent


def main(questions: int = 1000) -> None:
    for streaming in (False, True):
        with listen("127.0.0.1", 0) as listener:
            agent = multiprocessing.get_context("fork").Process(target=run_agent, args=(listener, streaming))
            agent.start()
            try:
                spent = asyncio.run(cpu_seconds(url_of(listener), questions))
            finally:
                agent.kill()
        print(f"{'streamed' if streaming else 'blocking'}: {spent / questions * 1000:.2f} ms of CPU a question")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
