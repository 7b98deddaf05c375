"""Each attempt reduced to one row. The log is read once, and an attempt's calls are let go once they are counted."""

import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from agent_kit.figures.trace import SUPPORTED
from green_agent.runs.attempts import Attempt
from green_agent.runs.events import Answered, AttemptKey, Judged, Outcome, Started
from green_agent.runs.folder import RunFolder
from green_agent.runs.log import LogReader
from green_agent.suites.task import Task
from green_agent.tracing import tie_out

_NO_GROUPS: Mapping[str, str] = {}


class Brief(NamedTuple):
    """What the statistics need of a task."""

    id: str
    kind: str
    company: str | None
    hazardous: bool
    expects: str
    expected_tools: tuple[str, ...]
    groups: Mapping[str, str]
    reference: str
    has_rubric: bool

    @classmethod
    def of(cls, task_id: str, task: Task) -> Self:
        """Words that many tasks share are kept once, as is `task_id`."""
        kind, company = sys.intern(task.kind), task.company and sys.intern(task.company)
        tools, groups = tuple(map(sys.intern, task.expected_tools)), task.groups or _NO_GROUPS
        return cls(
            task_id, kind, company, task.hazardous, task.expects, tools, groups, task.reference, bool(task.rubric)
        )


@dataclass(slots=True)
class Row:
    participant: str
    brief: Brief
    epoch: int
    tasks: Mapping[str, Task] = field(repr=False, compare=False)
    try_: int = 0
    verdict: Outcome = "unscored"
    reason: str = "The run stopped before this attempt was finished."
    step: str | None = None
    judge: str | None = None
    credit: float | None = None
    all_pass: bool = False
    answer: str | None = None
    failure: str | None = None
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    observable: bool = False
    """Whether it ended, and we saw its calls."""
    tool_calls: int = 0
    tool_errors: int = 0
    expected_calls: int = 0
    """Calls to a tool that the task names."""
    expected_tools_used: int = 0
    found: int = 0
    derived: int = 0
    given: int = 0
    inconclusive: int = 0
    unsupported: tuple[str, ...] = ()

    @property
    def task(self) -> Task:
        """Read from disk at each access. For every row of a run, use `brief`."""
        return self.tasks[self.brief.id]

    @property
    def key(self) -> AttemptKey:
        return AttemptKey(self.participant, self.brief.id, self.epoch)

    @property
    def supported(self) -> int:
        return sum(getattr(self, status) for status in SUPPORTED)

    @property
    def figures(self) -> int:
        return self.supported + self.inconclusive + len(self.unsupported)

    @property
    def exact_match(self) -> bool | None:
        """Whether the answer is the reference but for case and spaces. None where that says nothing."""
        if self.verdict == "unscored" or self.brief.expects == "refusal" or not self.brief.reference:
            return None
        return (self.answer or "").casefold().split() == self.brief.reference.casefold().split()


def read_rows(run: RunFolder, *, traced: bool = True) -> list[Row]:
    """A row for every attempt of the run, started or not, in its planned order."""
    briefs = [Brief.of(task_id, task) for task_id, task in run.tasks.items()]
    rows = [
        Row(participant.name, brief, epoch, run.tasks)
        for epoch in range(1, run.manifest.config.epochs + 1)
        for brief in briefs
        for participant in run.manifest.participants
    ]
    in_flight: dict[int, Attempt] = {}
    for event in LogReader(run.path).read():
        if (number := run.number_of(key := event.key)) is None:
            continue
        row = rows[number]
        if isinstance(event, Started):
            if row.try_:
                rows[number] = row = Row(row.participant, row.brief, row.epoch, row.tasks)
            row.try_, in_flight[number] = event.try_, Attempt(key, event.try_)
        elif event.try_ != row.try_:
            continue
        elif isinstance(event, Judged):
            if event.overrules(row.step):
                _judge(row, event)
        elif attempt := in_flight.get(number):
            attempt.apply(event)
            if isinstance(event, Answered):
                _answer(row, event)
                _count_calls(row, in_flight.pop(number))
                if traced and row.observable:
                    _count_figures(row, attempt, run)
    for number, attempt in in_flight.items():
        _count_calls(rows[number], attempt)
    return rows


def _answer(row: Row, event: Answered) -> None:
    row.answer, row.failure, row.seconds = event.answer, event.failure, event.seconds
    row.input_tokens, row.output_tokens, row.cost = event.input_tokens, event.output_tokens, event.cost
    row.observable = event.tools_observable


def _judge(row: Row, event: Judged) -> None:
    row.verdict, row.reason, row.step, row.judge = event.verdict, event.reason, sys.intern(event.step), event.judge
    is_correct = event.verdict == "correct"
    row.all_pass = is_correct and all(criterion.passed for criterion in event.criteria)
    row.credit = None
    if row.brief.has_rubric and event.verdict != "unscored":
        row.credit = float(is_correct) if event.credit is None else event.credit


def _count_calls(row: Row, attempt: Attempt) -> None:
    expected = [call for call in attempt.calls if call.tool in row.brief.expected_tools]
    row.tool_calls, row.expected_calls = len(attempt.calls), len(expected)
    row.tool_errors = sum(call.error is not None for call in attempt.calls)
    row.expected_tools_used = len({call.tool for call in expected})


def _count_figures(row: Row, attempt: Attempt, run: RunFolder) -> None:
    if figures := tie_out(attempt, row.task, run.path):
        counts = Counter(figure.status for figure in figures)
        row.found, row.derived, row.given = counts["found"], counts["derived"], counts["given"]
        row.inconclusive = counts["inconclusive"]
        row.unsupported = tuple(figure.text for figure in figures if figure.status == "unsupported")
