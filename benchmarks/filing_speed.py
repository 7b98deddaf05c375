"""The time and memory of filing search, from an empty index and with the embedding model not yet loaded.

Usage: python benchmarks/filing_speed.py SNAPSHOT
"""

import asyncio
import os
import resource
import sys
import tempfile
import time

from agent_kit.settings import load_settings
from tools.catalog import call_tool
from tools.sources import open_sources
from tools.tool import Context

TYPICAL = {"company": "NVDA", "form": "10-K", "fiscal_year": 2026, "query": "How do export rules affect sales?"}
LARGEST = {"company": "JPM", "form": "10-K", "fiscal_year": 2021, "query": "How large are the loan loss reserves?"}


async def measure(context: Context, title: str, arguments: dict[str, object]) -> None:
    started, worked = time.perf_counter(), time.process_time()
    outcome = await call_tool(context, "search_filings", arguments)
    if outcome.result is None:
        raise SystemExit(outcome.text)
    print(f"{title}: {time.perf_counter() - started:.3f} s ({time.process_time() - worked:.3f} s of CPU)")


async def main(snapshot: str) -> None:
    context = Context(open_sources(load_settings(), snapshot, offline=True))
    await measure(context, "First search of a typical 10-K (target 5 s)", TYPICAL)
    await measure(context, "The same search again (target 0.1 s)", TYPICAL)
    await measure(context, "A new question on that 10-K", TYPICAL | {"query": "Who makes the chips?"})
    await measure(context, "First search of JPMorgan's 16 MB 10-K", LARGEST)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"Peak memory of the process (target 1,024 MiB): {peak:,.0f} MiB")
    await context.sources.aclose()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ["TIEOUT_HOME"] = empty
        asyncio.run(main(sys.argv[1]))
