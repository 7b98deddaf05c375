"""The checker, run again on a suite that was generated earlier."""

import contextlib
from collections.abc import Sequence

from green_agent.generate.checker.check import fault
from green_agent.generate.companies import raw_facts
from green_agent.suites.task import Task
from tools.sources import Sources


async def faults(tasks: Sequence[Task], sources: Sources) -> dict[str, str]:
    """What is wrong with each task that is not confirmed, by its id. Closes `sources`."""
    async with contextlib.aclosing(sources):
        raw = await raw_facts(sources, sorted({source.cik for task in tasks for source in task.sources}))
    return {task.id: reason for task in tasks if (reason := fault(task, raw))}
