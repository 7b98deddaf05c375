"""`tieout report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tieout.flags import SummaryJson


def report(
    run: Annotated[Path, Argument(help="The run's folder.")],
    json: SummaryJson = False,
) -> None:
    """Write a run's summary.json, results.csv and report.html again from its log, and print its score."""
    from green_agent.report.outputs import write_outputs
    from green_agent.runs.folder import RunFolder
    from tieout.launch.scoreboard import Scoreboard

    folder = RunFolder.open(run)
    summary = write_outputs(folder)
    Scoreboard(json_output=json).end(folder, summary)
    if json:
        print(summary.model_dump_json(indent=2))
