"""A run as one HTML file that opens offline."""

from collections.abc import Sequence

import jinja2
from pydantic_core import to_json

from green_agent.runs.attempts import Attempt
from green_agent.runs.folder import RunFolder
from green_agent.stats.summary import Summary

MAX_ATTEMPTS_SHOWN = 500

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("green_agent.report"), autoescape=True, undefined=jinja2.StrictUndefined
)
_templates.filters["percent"] = lambda share: "n/a" if share is None else f"{share:.1%}"
_templates.filters["json"] = lambda value: to_json(value).decode()


def report_page(run: RunFolder, summary: Summary, attempts: Sequence[Attempt]) -> str:
    wrong_first = sorted(attempts, key=lambda attempt: attempt.verdict == "correct")
    shown = wrong_first[:MAX_ATTEMPTS_SHOWN]
    return _templates.get_template("report.html").render(run=run, summary=summary, attempts=shown)
