"""White's score on generated portfolio and multi-turn tasks, about companies that it was not tuned on.

    python benchmarks/assistant_tasks.py SNAPSHOT OUT [--model MODEL] [--suite-only]

A run in OUT is resumed, or only reported if it is finished. A local model slows sharply when anything else uses a core:
run this on a quiet machine.
"""

import argparse
import asyncio
import contextlib
import itertools
from pathlib import Path

from ablation import SEED, score

import tieout
from agent_kit.settings import Settings
from green_agent.generate.companies import Companies, companies_in, open_companies
from green_agent.generate.generator import Generator, numbered
from green_agent.generate.recipes import TIERS
from green_agent.runs.folder import RunFolder
from green_agent.stats.rows import read_rows
from green_agent.suites.save import save_suite
from tools.sec.starter import TICKERS
from tools.sources import open_sources

MIX = ((TIERS["portfolio"], 12), (TIERS["multi-turn"], 9))


async def write_suite(snapshot: str, path: Path) -> None:
    async with contextlib.aclosing(open_sources(Settings(), snapshot, offline=True)) as sources:
        found = await open_companies(sources, companies_in(snapshot))
    others = Companies([each for each in found.books if each.symbol not in TICKERS], found.raw)
    generator = Generator(others, str(SEED))
    save_suite(numbered(task for kinds, count in MIX for task in generator.make(kinds, count)), path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snapshot")
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--suite-only", action="store_true", help="write OUT/suite.jsonl and run nothing")
    given = parser.parse_args()
    suite, folder = given.out / "suite.jsonl", given.out / "run"
    if not suite.exists():
        asyncio.run(write_suite(given.snapshot, suite))
    if given.suite_only:
        return
    if not (folder / "summary.json").exists():
        where = {"resume": folder} if folder.exists() else {"out": folder}
        options = {"model": given.model, "judge": "offline", "snapshot": given.snapshot, "offline": True}
        tieout.run_assessment(quiet=False, dataset=suite, **where, **options)
    rows = sorted(read_rows(RunFolder.open(folder)), key=lambda row: row.task.id)
    print("all:", score(rows))
    print("portfolio:", score([row for row in rows if not row.task.kind.endswith("follow_up")]))
    print("multi-turn:", score([row for row in rows if row.task.kind.endswith("follow_up")]))
    for kind, group in itertools.groupby(rows, lambda row: row.task.kind):
        print(f"  {kind}: {score(list(group))}")


if __name__ == "__main__":
    main()
