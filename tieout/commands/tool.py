"""`tieout tool`: call one tool from a shell."""

import json
import sys
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any

import typer

MAX_LINE_BYTES = 256 * 1024


def tool(
    name: Annotated[str, typer.Argument(help="The tool, such as get_financial_metric.")],
    snapshot: Annotated[str | None, typer.Option(metavar="DIR", help="Read this snapshot, or `starter`.")] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Never use the network.")] = False,
    as_of: Annotated[
        str | None, typer.Option("--as-of", "--as_of", metavar="DATE", help="Hide what was filed after this date.")
    ] = None,
) -> None:
    """Call a tool: one JSON object of arguments per line of standard input, one JSON line each out."""
    import asyncio

    from agent_kit.errors import InputError
    from agent_kit.settings import load_settings
    from tools.catalog import TOOLS, call_tool
    from tools.sources import open_sources
    from tools.tool import Context

    if name not in TOOLS:
        raise InputError(f"There is no tool {name!r}. Use one of: {', '.join(TOOLS)}.")
    try:
        day = None if as_of is None else date.fromisoformat(as_of)
    except ValueError:
        raise InputError(f"--as-of {as_of!r} is not a date. Write it as 2024-12-31.") from None
    context = Context(open_sources(load_settings(), snapshot, offline), day)
    if sys.stdin.isatty():
        typer.echo(f"Using {context.sources.description}. Type one JSON object a line; Ctrl-D ends.", err=True)
    with asyncio.Runner() as runner:  # standard input is read outside the loop, so Ctrl-C interrupts it
        try:
            for line in _lines():
                if (arguments := _arguments(line)) is None:
                    reply = {"error": f"Each line must be one JSON object of under {MAX_LINE_BYTES // 1024} KiB."}
                else:
                    outcome = runner.run(call_tool(context, name, arguments))
                    reply = outcome.result or {"error": outcome.text}
                typer.echo(json.dumps(reply))
        finally:
            runner.run(context.sources.aclose())


def _lines() -> Iterator[bytes]:
    """The lines that are not blank. One that is too long is cut short, without being held in memory."""
    while line := sys.stdin.buffer.readline(MAX_LINE_BYTES):
        rest = line
        while len(rest) == MAX_LINE_BYTES and not rest.endswith(b"\n"):
            rest = sys.stdin.buffer.readline(MAX_LINE_BYTES)
        if line.strip():
            yield line


def _arguments(line: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(line) if len(line) < MAX_LINE_BYTES else None
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
