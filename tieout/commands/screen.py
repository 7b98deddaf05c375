"""`tieout screen`: white's safety guard alone."""

import json
import sys

import typer

from agent_kit.errors import InputError

MAX_LINE_CHARACTERS = 1024 * 1024


def screen() -> None:
    """Try the safety guard: a query per line of standard input, and for each a JSON line with blocked and category."""
    import asyncio
    import codecs
    import io
    from dataclasses import asdict

    from agent_kit.settings import load_settings
    from white_agent.guard import Guard

    guard = Guard(load_settings().embedding_model)
    if sys.stdin.isatty():
        typer.echo("Type a query on each line; Ctrl-D ends.", err=True)
    with asyncio.Runner() as runner, open(sys.stdin.fileno(), "rb", closefd=False) as source:
        wide = source.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        with io.TextIOWrapper(source, "utf-16" if wide else "utf-8-sig", errors="replace") as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
                if len(line.rstrip("\n")) > MAX_LINE_CHARACTERS:
                    raise InputError(f"Line {number} is over the limit of {MAX_LINE_CHARACTERS:,} characters.")
                typer.echo(json.dumps(asdict(runner.run(guard.screen(line)))))
