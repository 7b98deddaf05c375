"""Writing every derived file of a run."""

from agent_kit.errors import ServiceError
from agent_kit.paths import write_atomically
from green_agent.report.page import report_page
from green_agent.report.table import results_csv
from green_agent.runs.folder import RunFolder
from green_agent.stats.summary import Summary, summarise


def write_outputs(run: RunFolder) -> Summary:
    attempts = list(run.attempts())
    summary = summarise(run, attempts)
    try:
        write_atomically(run.path / "summary.json", summary.model_dump_json(indent=2).encode() + b"\n")
        write_atomically(run.path / "results.csv", results_csv(run, attempts).encode())
        write_atomically(run.path / "report.html", report_page(run, summary, attempts).encode())
    except OSError as error:
        raise ServiceError(f"Cannot write the results in {run.path}: {error.strerror}.") from None
    return summary
