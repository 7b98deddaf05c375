"""Times the price tools on a snapshot of twenty years of daily closes.

python benchmarks/market.py FOLDER_OF_CSVS   (SYMBOL.csv.gz, with the columns date and close)
"""

import asyncio
import csv
import gzip
import statistics
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

from agent_kit.settings import Settings
from tools.catalog import call_tool
from tools.market.prices import Bar, store_prices
from tools.market.sectors import FUNDS
from tools.sources import open_sources
from tools.tool import Context

CALLS = {
    "get_historical_prices": {"ticker": "SPY"},
    "calculate_technical_indicators": {"ticker": "SPY"},
    "compare_sector_performance": {},
}


async def main(csvs: Path, snapshot: Path) -> None:
    for symbol in FUNDS:
        with gzip.open(csvs / f"{symbol}.csv.gz", "rt") as file:
            bars = [Bar(date=row["date"], adjusted_close=row["close"]) for row in csv.DictReader(file)]
        store_prices(snapshot, symbol, bars)
    context = Context(open_sources(Settings(), str(snapshot), offline=True), date(2025, 4, 7))
    for name, arguments in CALLS.items():
        seconds = []
        for _ in range(5):
            started = time.process_time()
            outcome = await call_tool(context, name, arguments)
            seconds.append(time.process_time() - started)
            assert outcome.result, outcome.text
        print(f"{name}: {1000 * statistics.median(seconds):.0f} ms of CPU, {len(outcome.text)} characters")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(sys.argv[1]), Path(folder)))
