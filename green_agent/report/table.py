"""A run as a table, one row an attempt."""

import csv
import io
import re
from collections.abc import Iterable
from typing import NamedTuple

from green_agent.runs.attempts import Attempt
from green_agent.runs.folder import RunFolder

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?[\d,.]+%?")


class Row(NamedTuple):
    participant: str
    task: str
    epoch: int
    kind: str
    company: str | None
    question: str
    reference: str
    answer: str | None
    verdict: str
    reason: str
    step: str | None
    failure: str | None
    tool_calls: int
    seconds: float | None


def row_of(run: RunFolder, attempt: Attempt) -> Row:
    task, answered = run.tasks[attempt.key.task], attempt.answered
    return Row(
        *attempt.key,
        kind=task.kind,
        company=task.company,
        question=task.question,
        reference=task.reference,
        answer=answered.answer if answered else None,
        verdict=attempt.verdict,
        reason=attempt.reason,
        step=attempt.judged.step if attempt.judged else None,
        failure=answered.failure if answered else None,
        tool_calls=len(attempt.calls),
        seconds=answered.seconds if answered else None,
    )


def results_csv(run: RunFolder, attempts: Iterable[Attempt]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(Row._fields)
    writer.writerows([_inert(cell) for cell in row_of(run, attempt)] for attempt in attempts)
    return text.getvalue()


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
