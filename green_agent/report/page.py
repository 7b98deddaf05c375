"""A run as one HTML file that opens offline."""

import heapq
from collections.abc import Iterator, Sequence

import jinja2
from pydantic_core import to_json

from green_agent.report import wording
from green_agent.runs.attempts import Attempt, fold
from green_agent.runs.folder import RunFolder
from green_agent.runs.log import LogReader
from green_agent.stats.rows import Row
from green_agent.stats.summary import Summary
from green_agent.tracing import TracedFigure, tie_out

MAX_ATTEMPTS_SHOWN = 500
MAX_FIGURES_MARKED = 200

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("green_agent.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_templates.filters["json"] = lambda value: to_json(value).decode()


def report_page(run: RunFolder, summary: Summary, rows: Sequence[Row]) -> str:
    shown = heapq.nsmallest(MAX_ATTEMPTS_SHOWN, rows, key=lambda row: (row.verdict == "correct", not row.unsupported))
    keys = {row.key for row in shown}
    started = fold(event for event in LogReader(run.path).read() if event.key in keys)
    attempts = [started.get(row.key) or Attempt(row.key) for row in shown]
    entries = [(row, each, [*_marked(run, row, each)]) for row, each in zip(shown, attempts, strict=True)]
    return _templates.get_template("report.html").render(run=run, summary=summary, entries=entries, wording=wording)


def _marked(run: RunFolder, row: Row, attempt: Attempt) -> Iterator[tuple[str, TracedFigure | None]]:
    """The answer in pieces: each figure with the text before it, and then the rest."""
    answer, end = attempt.answered.answer if attempt.answered else "", 0
    for figure in tie_out(attempt, row.task, run.path)[:MAX_FIGURES_MARKED]:
        yield answer[end : figure.span[0]], figure
        end = figure.span[1]
    yield answer[end:], None
