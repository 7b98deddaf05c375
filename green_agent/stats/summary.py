"""The content of `summary.json`."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from pydantic import BaseModel

from green_agent.runs.attempts import Attempt
from green_agent.runs.folder import RunFolder
from green_agent.runs.manifest import RUN_FORMAT
from green_agent.stats.intervals import wilson


class Score(BaseModel):
    attempts: int
    correct: int
    incorrect: int
    refusal: int
    failed: int
    unscored: int
    accuracy: float | None
    """`correct / (attempts - unscored)`, or None when nothing was scored."""
    interval: tuple[float, float]
    worst_case: float
    """The accuracy if every unscored attempt were wrong."""


class Result(Score):
    """One participant's row."""

    participant: str
    answerable: Score
    """Without the tasks at which declining is right."""
    by_kind: dict[str, Score]
    tool_calls: int
    median_seconds: float | None


class Summary(Score):
    """The counts of the whole run, and a row for each participant."""

    format: int = RUN_FORMAT
    suite: str
    judge: str
    results: list[Result]


def summarise(run: RunFolder, attempts: Sequence[Attempt]) -> Summary:
    by_participant = _grouped(attempts, lambda attempt: attempt.key.participant)
    return Summary(
        **dict(_score(attempts)),
        suite=run.manifest.suite.name,
        judge=run.manifest.judge.name if run.manifest.judge else "offline",
        results=[_result(run, name, group) for name, group in by_participant.items()],
    )


def _result(run: RunFolder, participant: str, attempts: Sequence[Attempt]) -> Result:
    by_kind = _grouped(attempts, lambda attempt: run.tasks[attempt.key.task].kind)
    seconds = [attempt.answered.seconds for attempt in attempts if attempt.answered]
    return Result(
        **dict(_score(attempts)),
        participant=participant,
        answerable=_score([attempt for attempt in attempts if run.tasks[attempt.key.task].expects == "answer"]),
        by_kind={kind: _score(by_kind[kind]) for kind in sorted(by_kind)},
        tool_calls=sum(len(attempt.calls) for attempt in attempts),
        median_seconds=round(statistics.median(seconds), 3) if seconds else None,
    )


def _score(attempts: Sequence[Attempt]) -> Score:
    counts = Counter(attempt.verdict for attempt in attempts)
    scored = len(attempts) - counts["unscored"]
    accuracy = counts["correct"] / scored if scored else None
    # Repeats of a task are not independent, so the interval counts tasks and not attempts.
    tasks = {attempt.key.task for attempt in attempts if attempt.verdict != "unscored"}
    return Score(
        attempts=len(attempts),
        correct=counts["correct"],
        incorrect=counts["incorrect"],
        refusal=counts["refusal"],
        failed=counts["failed"],
        unscored=counts["unscored"],
        accuracy=accuracy,
        interval=wilson(accuracy or 0, len(tasks)),
        worst_case=counts["correct"] / len(attempts) if attempts else 0,
    )


def _grouped(attempts: Sequence[Attempt], key: Callable[[Attempt], str]) -> dict[str, list[Attempt]]:
    groups = defaultdict(list)
    for attempt in attempts:
        groups[key(attempt)].append(attempt)
    return groups
