"""One attempt: ask, record the tool calls, save the answer, judge it."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from green_agent.judge import Judge
from green_agent.participants import AgentFailure, Participant, Reply
from green_agent.runs.attempts import Attempt
from green_agent.runs.events import Answered, Event, Judged, Started, ToolCalled
from green_agent.runs.manifest import RunConfig
from green_agent.suites.task import Task
from tools.host import Grant, ToolCall, ToolHost
from tools.sources import Sources

MAX_ANSWER_CHARACTERS = 100_000
SOURCE_STEP = "source"


@dataclass(frozen=True)
class World:
    """What every attempt of a run shares."""

    config: RunConfig
    tools: ToolHost
    base_url: str
    """The address at which participants reach `tools`."""
    sources: Sources
    judge: Judge
    emit: Callable[[Event], None]


async def finish_attempt(attempt: Attempt, task: Task, participant: Participant, world: World) -> None:
    """Do whatever `attempt` still lacks. A saved answer is judged without asking the agent again."""
    if attempt.answered is None or (attempt.judged and attempt.judged.step == SOURCE_STEP):
        await _ask(attempt, task, participant, world)
    await _judge(attempt, task, world)


async def _ask(attempt: Attempt, task: Task, participant: Participant, world: World) -> None:
    def on_call(call: ToolCall) -> None:
        _record(attempt, world, ToolCalled, **dict(call))

    attempt.try_ += 1
    _record(attempt, world, Started)
    grant = Grant(sources=world.sources, as_of=task.as_of, max_calls=world.config.max_tool_calls, on_call=on_call)
    began = time.monotonic()
    try:
        with world.tools.grant(grant) as handle:
            tool_url = None if world.config.tool_profile == "none" else f"{world.base_url}{handle.path}/mcp"
            reply = await _reply_in_time(participant, task.question, tool_url, world.config.timeout)
        outcome: dict[str, Any] = {"answer": reply.text, "self_reported": reply.self_reported}
    except AgentFailure as failure:
        outcome = {"failure": failure.cause, "detail": str(failure)}
    _record(attempt, world, Answered, seconds=round(time.monotonic() - began, 3), **outcome)


async def _reply_in_time(participant: Participant, question: str, tool_url: str | None, seconds: float) -> Reply:
    try:
        async with asyncio.timeout(seconds):
            reply = await participant.ask(question, tool_url)
    except TimeoutError:
        raise AgentFailure("timeout", f"No answer within {seconds:g} s.") from None
    if len(reply.text) > MAX_ANSWER_CHARACTERS:
        raise AgentFailure("too_large", f"The answer is longer than {MAX_ANSWER_CHARACTERS:,} characters.")
    return reply


async def _judge(attempt: Attempt, task: Task, world: World) -> None:
    assert attempt.answered
    if attempt.answered.failure:
        verdict = {"verdict": "failed", "reason": attempt.answered.detail, "step": "agent"}
    else:
        verdict = dict(await world.judge.grade(task, attempt.answered.answer))
    if verdict["verdict"] != "correct" and (outage := _needed_outage(attempt, task)):
        verdict = {"verdict": "unscored", "reason": f"A source was down: {outage.error}", "step": SOURCE_STEP}
    _record(attempt, world, Judged, **verdict)


def _needed_outage(attempt: Attempt, task: Task) -> ToolCalled | None:
    """A call that an outage spoilt and no later call made good, to a tool that the task needs."""
    if task.expects == "refusal":
        return None
    last_calls = {(call.tool, repr(call.arguments)): call for call in attempt.calls}
    for call in last_calls.values():
        if call.source_down and (not task.expected_tools or call.tool in task.expected_tools):
            return call
    return None


def _record(attempt: Attempt, world: World, kind: type[Event], **fields: Any) -> None:
    event = kind(**attempt.key._asdict(), try_=attempt.try_, **fields)
    world.emit(event)
    attempt.apply(event)
