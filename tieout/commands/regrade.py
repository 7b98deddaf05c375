"""`tieout regrade`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tieout.flags import SummaryJson

if TYPE_CHECKING:
    from green_agent.regrade.judging import Changes
    from green_agent.runs.attempts import Attempt
    from green_agent.runs.folder import RunFolder
    from green_agent.runs.log import LogWriter


def regrade(
    run: Annotated[Path, Argument(help="The run's folder.")],
    judge: Annotated[str | None, Option(metavar="MODEL|offline", help="What grades answers given in words.")] = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Your own verdicts: CSV or JSON Lines.")] = None,
    json: SummaryJson = False,
) -> None:
    """Judge a run's answers again, without calling the agent. The old verdicts stay in the log.

    With --labels and no --judge, only your labels are applied.
    """
    import asyncio

    from agent_kit.errors import InputError
    from agent_kit.settings import load_settings
    from green_agent.regrade.judging import has_answer
    from green_agent.regrade.labels import apply_labels, judges_agreement, read_labels
    from green_agent.report.outputs import write_outputs
    from green_agent.runs.folder import RunFolder
    from green_agent.runs.log import LogWriter
    from tieout.launch.scoreboard import Scoreboard
    from tieout.services import judge_router

    folder, board = RunFolder.open(run), Scoreboard(json_output=json)
    with LogWriter(folder.path) as log:
        attempts = list(folder.attempts())
        labelled = read_labels(labels, attempts) if labels else []
        try:
            if judge or not labels:
                with judge_router(load_settings(judge_model=judge)) as url:
                    if url is None and judge is None and (before := folder.manifest.judges):
                        names = ",".join(model.name for model in before)
                        raise InputError(f"This run was judged by {names}. Choose with --judge MODEL or offline.")
                    board.note(_described("Regraded", asyncio.run(_regrade(folder, attempts, url, log))))
            if labels:
                typer.echo(judges_agreement(labelled), err=True)
                board.note(_described("Labelled", apply_labels(labelled, log.append)))
                if ignored := sum(not has_answer(attempt) for attempt, _ in labelled):
                    board.note(f"Labels left out, since their attempts gave no answer: {ignored}.")
        finally:
            summary = write_outputs(folder)
    board.end(folder, summary)
    if json:
        print(summary.model_dump_json(indent=2))
    if summary.unscored:
        raise typer.Exit(3)


async def _regrade(run: "RunFolder", attempts: "list[Attempt]", router_url: str | None, log: "LogWriter") -> "Changes":
    from green_agent.judge import open_judge
    from green_agent.regrade import judging

    async with open_judge(router_url) as judge:
        return await judging.regrade(run, attempts, judge, log.append)


def _described(verb: str, changes: "Changes") -> str:
    moved = [f"{count} from {before} to {after}" for (before, after), count in changes.items() if before != after]
    return f"{verb} answers: {changes.total()}. Changed: {', '.join(moved) or 'none'}."
