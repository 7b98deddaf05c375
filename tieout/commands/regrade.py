"""`tieout regrade`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from green_agent.regrade.judging import Changes
    from green_agent.runs.attempts import Attempt
    from green_agent.runs.folder import RunFolder
    from green_agent.runs.log import LogWriter


def regrade(
    run: Annotated[Path, Argument(help="The run's folder.")],
    judge: Annotated[str | None, Option(metavar="MODEL|offline", help="What grades answers given in words.")] = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Your own verdicts: CSV or JSON Lines.")] = None,
    json: Annotated[bool, Option("--json", help="Print summary.json, and nothing else, to standard output.")] = False,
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
    from tieout.launch.terminal import Terminal
    from tieout.services import judge_router

    folder, terminal = RunFolder.open(run), Terminal(json_output=json)
    with LogWriter(folder.path) as log:
        attempts = list(folder.attempts())
        labelled = read_labels(labels, attempts) if labels else []
        try:
            if judge or not labels:
                with judge_router(load_settings(judge_model=judge)) as url:
                    if url is None and judge is None and (before := folder.manifest.judges):
                        names = ",".join(model.name for model in before)
                        raise InputError(f"This run was judged by {names}. Choose with --judge MODEL or offline.")
                    terminal.note(_described("Regraded", asyncio.run(_regrade(folder, attempts, url, log))))
            if labels:
                typer.echo(judges_agreement(labelled), err=True)
                terminal.note(_described("Labelled", apply_labels(labelled, log.append)))
                if ignored := sum(not has_answer(attempt) for attempt, _ in labelled):
                    terminal.note(f"Labels left out, since their attempts gave no answer: {ignored}.")
        finally:
            summary = write_outputs(folder)
    terminal.end(folder, summary)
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
