"""Serving an agent over A2A 1.0 and 0.3."""

import logging
import tomllib
from abc import abstractmethod
from collections import OrderedDict

from a2a.helpers import get_data_parts, new_task, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.context import ServerCallContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import TaskStore, TaskUpdater
from a2a.types import AgentCard, ListTasksRequest, ListTasksResponse, Message, Task, TaskState
from google.protobuf.json_format import ParseDict
from pydantic_core import to_json
from starlette.routing import BaseRoute

from agent_kit import __version__
from agent_kit.errors import InputError, TieoutError, describe
from agent_kit.paths import shipped

CARD_PATHS = ("/.well-known/agent-card.json", "/.well-known/agent.json", "/card")
MAX_REQUEST_BYTES = 1024 * 1024
_TASKS_KEPT = 2000

logger = logging.getLogger(__name__)


def load_card(agent: str, url: str) -> AgentCard:
    """The card in `cards/AGENT_card.toml`, advertising `url` in both protocol versions."""
    card = tomllib.loads(shipped("cards", f"{agent}_card.toml").read_text(encoding="utf-8"))
    interfaces = [{"url": url, "protocol_binding": "JSONRPC", "protocol_version": v} for v in ("1.0", "0.3")]
    card |= {"version": __version__, "capabilities": {"streaming": True}, "supported_interfaces": interfaces}
    return ParseDict(card, AgentCard())


def request_text(context: RequestContext) -> str:
    """What the caller sent: its text parts, or else its first data part as JSON."""
    text = context.get_user_input().strip()
    data = get_data_parts(context.message.parts) if context.message else []
    return text or (to_json(data[0]).decode() if data else "")


def say(task: TaskUpdater, text: str, **metadata: object) -> Message:
    return task.new_agent_message([new_text_part(text)], metadata or None)


class TaskExecutor(AgentExecutor):
    """Runs each request as an A2A task, and turns whatever `work` raises into that task's final state."""

    @abstractmethod
    async def work(self, context: RequestContext, task: TaskUpdater) -> None:
        """Add the task's artifacts. Raising `InputError` rejects the task; any other error fails it."""

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        task = _updater(context, event_queue)
        if context.current_task is None:
            await event_queue.enqueue_event(new_task(task.task_id, task.context_id, TaskState.TASK_STATE_SUBMITTED))
        try:
            await self.work(context, task)
        except InputError as error:
            await task.reject(say(task, str(error), error=type(error).__name__))
        except TieoutError as error:
            await task.failed(say(task, str(error), error=type(error).__name__))
        except Exception as error:
            # The SDK would send the exception's text to the caller.
            logger.exception("A task failed: %s", describe(error))
            await task.failed(say(task, f"Internal error ({type(error).__name__}); see the agent's log."))
        else:
            await task.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await _updater(context, event_queue).cancel()


class A2AServer:
    """An agent's routes. Call `aclose` when the application stops."""

    def __init__(self, card: AgentCard, executor: AgentExecutor) -> None:
        self._handler = DefaultRequestHandler(executor, _PrivateTaskStore(), card)
        self.routes: list[BaseRoute] = []
        for path in CARD_PATHS:
            self.routes += create_agent_card_routes(card, card_url=path)
        for path in ("/", "/a2a"):
            self.routes += create_jsonrpc_routes(self._handler, path, enable_v0_3_compat=True)

    async def aclose(self) -> None:
        await self._handler.aclose()


def _updater(context: RequestContext, event_queue: EventQueue) -> TaskUpdater:
    return TaskUpdater(event_queue, context.task_id or "", context.context_id or "")


class _PrivateTaskStore(TaskStore):
    """Keeps the most recently active tasks, and shows one only to a caller who knows its id."""

    def __init__(self) -> None:
        self._tasks: OrderedDict[str, bytes] = OrderedDict()

    async def save(self, task: Task, context: ServerCallContext) -> None:
        self._tasks[task.id] = task.SerializeToString()
        self._tasks.move_to_end(task.id)
        if len(self._tasks) > _TASKS_KEPT:
            self._tasks.popitem(last=False)

    async def get(self, task_id: str, context: ServerCallContext) -> Task | None:
        stored = self._tasks.get(task_id)
        return None if stored is None else Task.FromString(stored)

    async def list(self, params: ListTasksRequest, context: ServerCallContext) -> ListTasksResponse:
        return ListTasksResponse(page_size=params.page_size)

    async def delete(self, task_id: str, context: ServerCallContext) -> None:
        self._tasks.pop(task_id, None)
