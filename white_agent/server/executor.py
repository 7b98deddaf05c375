"""A question as an A2A task."""

from a2a.helpers import new_text_part
from a2a.server.agent_execution import RequestContext
from a2a.server.tasks import TaskUpdater
from pydantic import BaseModel, ValidationError

from agent_kit.a2a_server import TaskExecutor, request_text
from agent_kit.errors import InputError
from white_agent.agent import Agent
from white_agent.conversation import Turn
from white_agent.server.memory import Memory
from white_agent.toolbox import open_toolbox


class Request(BaseModel):
    question: str
    mcp_url: str | None = None


class QuestionExecutor(TaskExecutor):
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._memory = Memory()

    async def work(self, context: RequestContext, task: TaskUpdater) -> None:
        request = _parse(request_text(context))
        chat = self._memory.chat(task.context_id)
        chat.tool_url = request.mcp_url or chat.tool_url
        await task.start_work()
        async with open_toolbox(chat.tool_url) as toolbox:
            answer = await self._agent.answer(request.question, toolbox, list(chat.turns))
        chat.turns.append(Turn(request.question, answer.text))
        steps = answer.model_dump(exclude={"text"})
        await task.add_artifact([new_text_part(answer.text)], name="answer", metadata={"tieout": steps})


def _parse(text: str) -> Request:
    try:
        request = Request.model_validate_json(text)
    except ValidationError:
        request = Request(question=text)
    if not request.question.strip():
        raise InputError('Send a question, alone or as {"question": "...", "mcp_url": "http://..."}.')
    return request
