"""`tieout report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def report(
    run: Annotated[Path, Argument(help="The run's folder.")],
    json: Annotated[bool, Option("--json", help="Print summary.json, and nothing else, to standard output.")] = False,
) -> None:
    """Write a run's summary.json, results.csv and report.html again from its log, and print its score."""
    from green_agent.report.outputs import write_outputs
    from green_agent.runs.folder import RunFolder
    from tieout.launch.terminal import Terminal

    folder = RunFolder.open(run)
    summary = write_outputs(folder)
    Terminal(json_output=json).end(folder, summary)
    if json:
        print(summary.model_dump_json(indent=2))
