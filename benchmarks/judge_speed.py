"""Verdicts a second on labelled answers whose reference is a number. The target is 500.

Usage: python benchmarks/judge_speed.py LABELS.jsonl
"""

import asyncio
import sys
import time
from pathlib import Path

from judge_agreement import is_numeric

from green_agent.judge import Judge
from green_agent.judge.rows import read_rows


async def main(labels: Path) -> None:
    rows = [row for row in read_rows(labels) if is_numeric(row)]
    started, cpu = time.perf_counter(), time.process_time()
    async for _ in Judge().grade_all((row.task(), row.answer) for row in rows):
        pass
    wall, cpu = time.perf_counter() - started, time.process_time() - cpu
    length = sum(len(row.answer) for row in rows) / len(rows)
    print(f"{len(rows)} answers of {length:,.0f} characters on average, each graded once from a cold start")
    print(f"{len(rows) / wall:,.0f} verdicts a second; {len(rows) / cpu:,.0f} a second of CPU time")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
