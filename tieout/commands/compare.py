"""`tieout compare`."""

from typing import Annotated

from typer import Argument, Option


def compare(
    runs: Annotated[list[str], Argument(metavar="RUN...", help="Runs' folders. RUN:NAME is one participant of a run.")],
    json: Annotated[bool, Option("--json", help="Print the comparison as JSON.")] = False,
) -> None:
    """Compare agents on the tasks that they share: the difference, its interval, and the tasks that flipped."""
    from agent_kit.errors import InputError
    from green_agent.stats import compare as comparing
    from tieout.launch.terminal import Terminal

    comparison = comparing.compare(comparing.open_sides(runs))
    if not comparison.pairs:
        raise InputError("No task was scored for more than one of these agents. Run them on the same suite and --seed.")
    terminal = Terminal()
    for warning in comparison.warnings:
        terminal.note(f"Warning: {warning}")
    if json:
        print(comparison.model_dump_json(indent=2))
    else:
        terminal.comparison(comparison)
