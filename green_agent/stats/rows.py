"""Each attempt reduced to one row. The log is read once, and an attempt's calls are let go once they are counted."""

from collections import Counter
from dataclasses import dataclass

from agent_kit.figures.trace import SUPPORTED
from green_agent.runs.attempts import Attempt
from green_agent.runs.events import Answered, AttemptKey, Judged, Outcome, Started
from green_agent.runs.folder import RunFolder
from green_agent.runs.log import LogReader
from green_agent.suites.task import Task
from green_agent.tracing import tie_out


@dataclass(slots=True)
class Row:
    participant: str
    task: Task
    epoch: int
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
    def key(self) -> AttemptKey:
        return AttemptKey(self.participant, self.task.id, self.epoch)

    @property
    def supported(self) -> int:
        return sum(getattr(self, status) for status in SUPPORTED)

    @property
    def figures(self) -> int:
        return self.supported + self.inconclusive + len(self.unsupported)

    @property
    def exact_match(self) -> bool | None:
        """Whether the answer is the reference but for case and spaces. None where that says nothing."""
        if self.verdict == "unscored" or self.task.expects == "refusal" or not self.task.reference:
            return None
        return (self.answer or "").casefold().split() == self.task.reference.casefold().split()


def read_rows(run: RunFolder, *, traced: bool = True) -> list[Row]:
    """A row for every attempt of the run, started or not, in its planned order."""
    rows = {
        AttemptKey(participant.name, task.id, epoch): Row(participant.name, task, epoch)
        for epoch in range(1, run.manifest.config.epochs + 1)
        for task in run.tasks.values()
        for participant in run.manifest.participants
    }
    in_flight: dict[AttemptKey, Attempt] = {}
    for event in LogReader(run.path).read():
        key = event.key
        if (row := rows.get(key)) is None:
            continue
        if isinstance(event, Started):
            rows[key] = Row(row.participant, row.task, row.epoch, event.try_)
            in_flight[key] = Attempt(key, event.try_)
        elif event.try_ != row.try_:
            continue
        elif isinstance(event, Judged):
            if event.overrules(row.step):
                _judge(row, event)
        elif attempt := in_flight.get(key):
            attempt.apply(event)
            if isinstance(event, Answered):
                _answer(row, event)
                _count_calls(row, in_flight.pop(key))
                if traced and row.observable:
                    _count_figures(row, attempt, run)
    for key, attempt in in_flight.items():
        _count_calls(rows[key], attempt)
    return list(rows.values())


def _answer(row: Row, event: Answered) -> None:
    row.answer, row.failure, row.seconds = event.answer, event.failure, event.seconds
    row.input_tokens, row.output_tokens, row.cost = event.input_tokens, event.output_tokens, event.cost
    row.observable = event.tools_observable


def _judge(row: Row, event: Judged) -> None:
    row.verdict, row.reason, row.step, row.judge = event.verdict, event.reason, event.step, event.judge
    is_correct = event.verdict == "correct"
    row.all_pass = is_correct and all(criterion.passed for criterion in event.criteria)
    row.credit = None
    if row.task.rubric and event.verdict != "unscored":
        row.credit = float(is_correct) if event.credit is None else event.credit


def _count_calls(row: Row, attempt: Attempt) -> None:
    expected = [call for call in attempt.calls if call.tool in row.task.expected_tools]
    row.tool_calls, row.expected_calls = len(attempt.calls), len(expected)
    row.tool_errors = sum(call.error is not None for call in attempt.calls)
    row.expected_tools_used = len({call.tool for call in expected})


def _count_figures(row: Row, attempt: Attempt, run: RunFolder) -> None:
    if figures := tie_out(attempt, row.task, run.path):
        counts = Counter(figure.status for figure in figures)
        row.found, row.derived, row.given = counts["found"], counts["derived"], counts["given"]
        row.inconclusive = counts["inconclusive"]
        row.unsupported = tuple(figure.text for figure in figures if figure.status == "unsupported")
