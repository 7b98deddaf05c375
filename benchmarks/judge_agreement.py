"""The offline judge's agreement with FinanceBench's human graders, and its speed.

Usage: python benchmarks/judge_agreement.py LABELS.jsonl [--part tuning|untouched]
"""

import argparse
import asyncio
import hashlib
import time
from pathlib import Path

from agent_kit.figures import find_figures
from green_agent.judge import Judge
from green_agent.judge.rows import Row, agreement, read_rows


def part_of(question: str) -> str:
    """A third of the questions are never looked at while the rules are tuned."""
    return "untouched" if int(hashlib.sha256(question.encode()).hexdigest(), 16) % 3 == 0 else "tuning"


def is_numeric(row: Row) -> bool:
    return [figure.text for figure in find_figures(row.reference)] == [row.reference.strip()]


async def measure(title: str, rows: list[Row]) -> None:
    judge, started = Judge(), time.perf_counter()
    verdicts = [await judge.grade(row.task(), row.answer) for row in rows]
    rate = len(rows) / (time.perf_counter() - started)
    print(f"{title}: {rate:,.0f} verdicts a second\n{agreement(rows, verdicts)}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--part", choices=["tuning", "untouched"], default="tuning")
    arguments = parser.parse_args()
    rows = [row for row in read_rows(arguments.labels) if part_of(row.question) == arguments.part]
    asyncio.run(measure("Numeric references", [row for row in rows if is_numeric(row)]))
    asyncio.run(measure("All rows", rows))


if __name__ == "__main__":
    main()
