"""`tieout grade`: the judge alone, on answers that you already have."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from green_agent.judge import Verdict
    from green_agent.judge.rows import Row


def grade(
    file: Annotated[Path, typer.Argument(help="JSON Lines of question, reference and answer; - for standard input.")],
    judge: Annotated[str | None, typer.Option(help="The model that grades language, a jury a,b,c or offline.")] = None,
) -> None:
    """Grade answers against references or rubrics, and print one JSON line for each."""
    import asyncio

    from agent_kit.errors import ServiceError
    from agent_kit.settings import load_settings
    from green_agent.judge.agreement import agreement
    from green_agent.judge.rows import read_rows
    from tieout.services import judge_router

    rows = read_rows(file)
    with judge_router(load_settings(judge_model=judge)) as url:
        verdicts = asyncio.run(_grade_and_print(rows, url))
    if any(row.label for row in rows):
        typer.echo(agreement((row.label, each.verdict) for row, each in zip(rows, verdicts, strict=True)), err=True)
    if unscored := [verdict for verdict in verdicts if verdict.verdict == "unscored"]:
        raise ServiceError(f"{len(unscored)} of {len(rows)} answers are unscored. {unscored[0].reason}")


async def _grade_and_print(rows: "list[Row]", router_url: str | None) -> "list[Verdict]":
    from green_agent.judge import open_judge

    verdicts: list[Verdict] = []
    async with open_judge(router_url) as judge:
        if judge.models:
            typer.echo(f"Judge: {judge.describe()}", err=True)
        async for verdict in judge.grade_all((row.task(), row.answer) for row in rows):
            line = rows[len(verdicts)].model_dump(include={"id"}, exclude_none=True)
            typer.echo(json.dumps(line | verdict.model_dump(exclude_defaults=True)))
            verdicts.append(verdict)
    return verdicts
