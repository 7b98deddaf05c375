"""Judging a run's saved answers again. The agent is never called."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from agent_kit.errors import ServiceError, TieoutError
from green_agent.assessment.excuse import source_verdict
from green_agent.judge import Judge
from green_agent.runs.attempts import Attempt
from green_agent.runs.events import Event, Judged, Outcome
from green_agent.runs.folder import RunFolder
from green_agent.runs.manifest import judge_name

Changes = Counter[tuple[Outcome, Outcome]]
"""How many attempts went from each verdict to each."""
MAX_OUTAGES = 5


def has_answer(attempt: Attempt) -> bool:
    """A `failed` attempt has nothing to judge, and so stays failed whoever judges."""
    return attempt.answered is not None and attempt.answered.failure is None and attempt.verdict != "failed"


def record(attempt: Attempt, fields: Mapping[str, object], emit: Callable[[Event], None], changes: Changes) -> None:
    before = attempt.verdict
    verdict = Judged.model_validate({**attempt.key._asdict(), "try": attempt.try_, **fields})
    emit(verdict)
    attempt.apply(verdict)
    changes[before, attempt.verdict] += 1


async def regrade(run: RunFolder, attempts: Sequence[Attempt], judge: Judge, emit: Callable[[Event], None]) -> Changes:
    """Give each answer a new verdict. Where the judge is down, the old one stands."""
    name = judge_name(judge.models)
    changes, outages = Changes(), list[str]()

    async def work(queue: Iterator[Attempt]) -> None:
        while len(outages) < MAX_OUTAGES and (attempt := next(queue, None)):
            assert attempt.answered
            task = run.tasks[attempt.key.task]
            verdict = await judge.grade(task, attempt.answered.answer)
            if verdict.verdict == "unscored":
                outages.append(verdict.reason)
            else:
                excuse = None if verdict.verdict == "correct" else source_verdict(attempt, task)
                record(attempt, {**(excuse or dict(verdict)), "judge": name}, emit, changes)

    answered = [attempt for attempt in attempts if has_answer(attempt)]
    queue = iter(answered)
    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(min((model.slots for model in judge.models), default=1)):
                workers.create_task(work(queue))
    except* TieoutError as errors:
        raise errors.exceptions[0] from None
    if outages:
        left = f"{len(answered) - changes.total()} of {len(answered)} answers keep their old verdicts"
        raise ServiceError(f"{left}. Regrade again when the judge is back. {outages[0]}")
    return changes
