"""Where an agent keeps its A2A tasks."""

from collections import OrderedDict

from a2a.server.context import ServerCallContext
from a2a.server.tasks import TaskStore
from a2a.types import ListTasksRequest, ListTasksResponse, Task, TaskState

TASKS_KEPT = 2000
_ENDED = {
    TaskState.TASK_STATE_COMPLETED,
    TaskState.TASK_STATE_FAILED,
    TaskState.TASK_STATE_CANCELED,
    TaskState.TASK_STATE_REJECTED,
}


class PrivateTaskStore(TaskStore):
    """Keeps the most recently active tasks, and shows one only to a caller who knows its id."""

    def __init__(self) -> None:
        self._tasks: OrderedDict[str, Task] = OrderedDict()

    async def save(self, task: Task, context: ServerCallContext) -> None:
        self._tasks[task.id] = _copy(task)
        self._tasks.move_to_end(task.id)
        if len(self._tasks) > TASKS_KEPT:
            self._tasks.popitem(last=False)

    async def get(self, task_id: str, context: ServerCallContext) -> Task | None:
        return _copy(self._tasks[task_id]) if task_id in self._tasks else None

    async def list(self, params: ListTasksRequest, context: ServerCallContext) -> ListTasksResponse:
        """Always empty: callers choose context ids, often guessably, and are not told apart."""
        return ListTasksResponse(page_size=params.page_size or 50)

    async def delete(self, task_id: str, context: ServerCallContext) -> None:
        self._tasks.pop(task_id, None)

    def forget_ended(self) -> None:
        self._tasks = OrderedDict((key, task) for key, task in self._tasks.items() if task.status.state not in _ENDED)


def _copy(task: Task) -> Task:
    copy = Task()
    copy.CopyFrom(task)
    return copy
