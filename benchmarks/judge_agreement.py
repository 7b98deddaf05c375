"""The offline judge's agreement with FinanceBench's human graders.

Usage: python benchmarks/judge_agreement.py LABELS.jsonl [--untouched]
"""

import argparse
import asyncio
import hashlib
from pathlib import Path

from agent_kit.figures import find_figures
from green_agent.judge import Judge, Verdict
from green_agent.judge.agreement import agreement
from green_agent.judge.rows import Row, read_rows


def part_of(question: str) -> str:
    """A third of the questions are never looked at while the rules are tuned."""
    return "untouched" if int(hashlib.sha256(question.encode()).hexdigest(), 16) % 3 == 0 else "tuning"


def is_numeric(row: Row) -> bool:
    return [figure.text for figure in find_figures(row.reference)] == [row.reference.strip()]


def report(title: str, graded: list[tuple[Row, Verdict]]) -> None:
    rows, verdicts = zip(*graded, strict=True)
    print(title)
    print(agreement((row.label, each.verdict) for row, each in zip(rows, verdicts, strict=True)))
    for name, labels in (("incorrect", {"incorrect"}), ("incorrect and refusals", {"incorrect", "refusal"})):
        accepted = [verdict.verdict == "correct" for row, verdict in graded if row.label in labels]
        print(f"Accepted, of {name}: {sum(accepted) / max(len(accepted), 1):.1%}")
    print()


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--untouched", action="store_true", help="also grade the part that is kept from tuning")
    arguments = parser.parse_args()
    rows = [row for row in read_rows(arguments.labels) if arguments.untouched or part_of(row.question) == "tuning"]
    graded = [(row, await Judge().grade(row.task(), row.answer)) for row in rows]
    for part in ("tuning", "untouched", "whole") if arguments.untouched else ("tuning",):
        chosen = [pair for pair in graded if part in ("whole", part_of(pair[0].question))]
        report(f"{part}: numeric references", [pair for pair in chosen if is_numeric(pair[0])])
        report(f"{part}: verdicts of the offline step", [pair for pair in chosen if pair[1].step == "offline"])
        report(f"{part}: all rows", chosen)


if __name__ == "__main__":
    asyncio.run(main())
