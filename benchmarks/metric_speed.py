"""The time that a `get_financial_metric` call takes: python benchmarks/metric_speed.py SNAPSHOT"""

import asyncio
import statistics
import sys
import time
from itertools import product

from agent_kit.settings import Settings
from tools.catalog import call_tool
from tools.sec.metrics import METRICS
from tools.sources import open_sources
from tools.tool import Context

COMPANIES = ("Apple", "MSFT", "Walmart", "BlackRock", "SAP")
PERIODS: tuple[dict[str, int], ...] = (
    {},
    {"fiscal_quarter": 2},
    {"fiscal_quarter": 4},
    {"fiscal_quarter": 3, "ttm": True},
)


async def milliseconds(context: Context, company: str, metric: str, period: dict[str, int]) -> float:
    arguments = {"company": company, "metric": metric, "fiscal_year": 2024, **period}
    started = time.perf_counter()
    outcome = await call_tool(context, "get_financial_metric", arguments)
    if outcome.text.startswith("Snapshot miss"):
        sys.exit(outcome.text)
    return (time.perf_counter() - started) * 1000


async def main(snapshot: str) -> None:
    context = Context(open_sources(Settings(), snapshot, offline=True))
    cold = [await milliseconds(context, company, "revenue", {}) for company in COMPANIES]
    warm = [await milliseconds(context, *call) for call in product(COMPANIES, METRICS, PERIODS)]
    await context.sources.aclose()
    print(f"first call for a company: median {statistics.median(cold):.0f} ms")
    print(f"{len(warm)} warm calls, misses included: median {statistics.median(warm):.2f} ms, ", end="")
    print(f"99th percentile {statistics.quantiles(warm, n=100)[-1]:.2f} ms (target: under 5 ms)")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
