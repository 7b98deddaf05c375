"""Time `run_sql` on a snapshot: python benchmarks/sql.py SNAPSHOT"""

import asyncio
import os
import sys
import tempfile
import time

from agent_kit.settings import Settings
from tools.catalog import call_tool
from tools.sources import open_sources
from tools.tool import Context

QUERY = """SELECT ticker, value FROM latest_facts WHERE tag = 'NetIncomeLoss' AND days BETWEEN 350 AND 380
           AND unit = 'USD' AND year(period_end) = 2023 ORDER BY value DESC LIMIT 5"""


async def main(snapshot: str) -> None:
    context = Context(open_sources(Settings(), snapshot, offline=True))
    for label, query, companies in [
        ("one company, first query", QUERY, ["AAPL"]),
        ("one company, again", QUERY, ["AAPL"]),
        ("every company, first query", QUERY, None),
        ("every company, again", QUERY, None),
        ("size", "SELECT count(DISTINCT cik) AS companies, count(*) AS facts FROM facts", None),
    ]:
        began = time.perf_counter()
        outcome = await call_tool(context, "run_sql", {"query": query, "companies": companies})
        if outcome.result is None:
            sys.exit(outcome.text)
        print(f"{label}: {time.perf_counter() - began:.2f} s, first row {outcome.result['rows'][:1]}")
    await context.sources.aclose()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["TIEOUT_HOME"]:
        asyncio.run(main(sys.argv[1]))
