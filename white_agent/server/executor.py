"""A question as an A2A task."""

import asyncio
import functools
from concurrent.futures import Future
from typing import Any

from a2a.helpers import new_text_part
from a2a.server.agent_execution import RequestContext
from a2a.server.events import EventQueue
from a2a.server.tasks import TaskUpdater
from pydantic_core import to_json

from agent_kit.a2a_server import TaskExecutor, request_text
from agent_kit.errors import InputError
from agent_kit.pending import when_ready
from agent_kit.relay import Question, ToolList
from white_agent.agent import Agent, Answer
from white_agent.conversation import Turn
from white_agent.mcp_tools import ToolsUnreachableError, open_toolbox
from white_agent.server.memory import Chat, Memory
from white_agent.server.relaying import Relay
from white_agent.server.reporting import LiveSteps, report, wants_live_steps
from white_agent.server.request import USAGE, parse_question
from white_agent.toolbox import Toolbox


class QuestionExecutor(TaskExecutor):
    def __init__(self, agent: Future[Agent], default_tool_url: str | None) -> None:
        self._agent = agent
        self._default_tool_url = default_tool_url
        self._memory = Memory()
        self._relays: dict[str, Relay] = {}

    async def work(self, context: RequestContext, task: TaskUpdater) -> None:
        text = request_text(context)
        await task.start_work()
        if relay := self._relays.get(task.task_id):
            reply: str | None = text
        elif context.current_task:
            raise InputError("This task waited too long for its tool results. Ask again.")
        else:
            chat = self._memory.chat(task.context_id)
            work = functools.partial(self._answer, parse_question(text), chat)
            relay = self._relays[task.task_id] = Relay(work, LiveSteps(wants_live_steps(context.metadata)))
            relay.work.add_done_callback(functools.partial(self._release, task.task_id))
            reply = None
        async with relay.steps.sent_to(task):
            answer = await relay.advance(reply)
        await task.add_artifact([new_text_part(answer.text)], name="answer", metadata=report(answer))

    async def answer_plainly(self, request: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(request.get("question"), str):
            raise InputError(USAGE)
        return {"answer": (await self._answer(parse_question(to_json(request).decode()), Chat(), None)).text}

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        if relay := self._relays.get(context.task_id or ""):
            relay.work.cancel()
        await super().cancel(context, event_queue)

    def reset(self) -> None:
        self._memory = Memory()

    def _release(self, task_id: str, work: asyncio.Future[Answer]) -> None:
        del self._relays[task_id]
        if not work.cancelled():
            work.exception()  # nobody awaits an abandoned task, and asyncio would log its error

    async def _answer(self, question: Question, chat: Chat, relay: Relay | None) -> Answer:
        agent = await when_ready(self._agent)

        async def answer_with(toolbox: Toolbox) -> Answer:
            on_step = relay.steps.add if relay else None
            answer = await agent.answer(question.question, toolbox, list(chat.turns), on_step=on_step)
            chat.turns.append(Turn(question.question, answer.text))
            return answer

        if relay and question.tools is not None:
            listing = ToolList(tools=question.tools, instructions=question.instructions or "")
            return await answer_with(await relay.toolbox(listing))
        chat.tool_url = question.mcp_url or chat.tool_url or self._default_tool_url
        try:
            if chat.tool_url:
                async with open_toolbox(chat.tool_url) as toolbox:
                    return await answer_with(toolbox)
        except ToolsUnreachableError:
            if not (relay and question.relay):
                raise
        return await answer_with(await relay.toolbox() if relay and question.relay else Toolbox())
