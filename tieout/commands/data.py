"""`tieout data`: the data that ships with Tieout."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Build the data that ships with Tieout.", no_args_is_help=True)


@app.command()
def starter(
    snapshot: Annotated[str, typer.Option(metavar="DIR", help="A snapshot that holds the SEC's company facts.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write figures.json and suite.jsonl.")],
    seed: Annotated[int, typer.Option(help="Chooses the suite's figures and wording.")] = 0,
) -> None:
    """Write the starter figures and the starter suite from a snapshot."""
    import asyncio

    count = asyncio.run(_write_starter(snapshot, out, seed))
    typer.echo(f"Wrote the figures and {count} tasks to {out}.")


async def _write_starter(snapshot: str, out: Path, seed: int) -> int:
    from agent_kit.errors import InputError
    from agent_kit.paths import write_atomically
    from agent_kit.settings import load_settings
    from green_agent.suites.starter import generate_suite
    from tools.errors import ToolError
    from tools.sec.starter import StarterFigures, tabulate
    from tools.sources import open_sources

    try:
        figures = (await tabulate(open_sources(load_settings(), snapshot, offline=True).sec)).encode()
    except ToolError as error:
        raise InputError(f"The snapshot {snapshot} cannot give the starter figures. {error}") from None
    tasks = await generate_suite(StarterFigures(figures), seed)
    suite = "".join(f"{task.model_dump_json(exclude_none=True)}\n" for task in tasks)
    try:
        write_atomically(out / "figures.json", figures)
        write_atomically(out / "suite.jsonl", suite.encode())
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from None
    return len(tasks)
