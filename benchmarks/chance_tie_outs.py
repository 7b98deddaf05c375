"""How often a wrong figure ties out by chance, and a right one fails to, against real tool results.

Usage: python benchmarks/chance_tie_outs.py SNAPSHOT
"""

import asyncio
import math
import random
import sys
from pathlib import Path
from typing import Any

from agent_kit.figures import Figure, find_figures
from agent_kit.settings import Settings
from green_agent.runs.attempts import Attempt
from green_agent.runs.events import Answered, AttemptKey, ToolCalled
from green_agent.suites.task import Task
from green_agent.tie_out import tie_out
from tools.catalog import call_tool
from tools.sources import open_sources
from tools.tool import Context

ANSWERS = 40
"""For each company and each set of calls. An answer has three right figures and one wrong one."""
FILINGS = {
    "AAPL": "320193/000032019324000123/aapl-20240928.htm",
    "NVDA": "1045810/000104581025000023/nvda-20250126.htm",
    "WMT": "104169/000010416925000021/wmt-20250131.htm",
    "COST": "909832/000090983224000049/cost-20240901.htm",
    "TSLA": "1318605/000162828025003063/tsla-20241231.htm",
}
METRICS = ("revenue", "net_income", "eps_diluted", "operating_cash_flow")
KEY = {"participant": "agent", "task": "1", "epoch": 1, "try": 1}
Call = tuple[str, dict[str, Any]]


def call_sets(company: str) -> dict[str, list[Call]]:
    url = f"https://www.sec.gov/Archives/edgar/data/{FILINGS[company]}"
    figures = [{"company": company, "metric": m, "fiscal_year": year} for year in (2024, 2023, 2022) for m in METRICS]
    return {
        "4 metrics": [("get_financial_metric", each) for each in figures[:4]],
        "12 metrics": [("get_financial_metric", each) for each in figures],
        "One tag's history": [("get_company_concept", {"company": company, "tag": "NetIncomeLoss"})],
        "A list of XBRL facts": [("get_company_facts", {"company": company})],
        "A 10-K's MD&A": [("read_filing", {"url": url, "section": "7", "page": page}) for page in range(1, 9)],
        "A 10-K's MD&A and statements": [
            ("read_filing", {"url": url, "section": item, "page": page}) for item in "78" for page in range(1, 16)
        ],
    }


async def make_calls(context: Context, calls: list[Call]) -> list[ToolCalled]:
    made = []
    for name, arguments in calls:
        outcome = await call_tool(context, name, arguments)
        if outcome.result is not None:
            fields = {"tool": name, "arguments": arguments, "result": outcome.result, "text": outcome.text}
            made.append(ToolCalled.model_validate(KEY | fields))
    return made


def quotable(calls: list[ToolCalled]) -> list[tuple[str, Figure]]:
    """The amounts and percentages that the results show, each with the words that lead up to it."""
    lines = (line for call in calls for line in (call.text or "").splitlines())
    return [
        (" ".join(word for word in line[: figure.span[0]].split()[-12:] if not find_figures(word)), figure)
        for line in lines
        for figure in find_figures(line)
        if figure.value and (figure.unit != "plain" or "," in figure.text)
    ]


def write(figure: Figure, factor: float, digits: int) -> str:
    """As an agent would: at most the digits that the source has, and large amounts often in billions."""
    value = abs(figure.value) * factor
    scale, word = next(
        each for each in ((1e9, " billion"), (1e6, " million"), (1, "")) if value >= each[0] or not each[1]
    )
    most = round(-math.log10(figure.precision / scale))
    decimals = max(0, min(most, digits - 1 - math.floor(math.log10(value / scale))))
    number = f"{value / scale:,.{decimals}f}"
    return f"{number}%" if figure.unit == "percent" else f"${number}{word}"


def measure(calls: list[ToolCalled], chance: random.Random) -> tuple[int, int, int]:
    """The figures on offer, the wrong figures that tied out, and the right ones that did."""
    figures, wrong_tied, right_tied = quotable(calls), 0, 0
    for _ in range(ANSWERS):
        right = [f"{words} {write(figure, 1, chance.choice((3, 4, 6)))}" for words, figure in chance.sample(figures, 3)]
        wrong = truth = ""
        while wrong == truth:
            (words, figure), digits = chance.choice(figures), chance.choice((2, 3, 4, 6))
            wrong = write(figure, 1 + chance.choice((-1, 1)) * chance.uniform(0.01, 0.3), digits)
            truth = write(figure, 1, digits)
        lines = [*right, f"{words} {wrong}"]
        answered = Answered.model_validate(KEY | {"answer": "\n".join(lines), "seconds": 0})
        attempt = Attempt(AttemptKey("agent", "1", 1), 1, calls, answered)
        traced = {each.span[1]: each.status for each in tie_out(attempt, Task(id="1", question="Why?"), Path())}
        tied = [traced.get(len("\n".join(lines[:count]))) in ("found", "derived") for count in range(1, 5)]
        right_tied, wrong_tied = right_tied + sum(tied[:3]), wrong_tied + tied[3]
    return len(figures), wrong_tied, right_tied


async def main(snapshot: str) -> None:
    sources, chance = open_sources(Settings(), snapshot, offline=True), random.Random(0)
    print("| Tool results | Figures in them | Wrong figures that tie out | Right ones that do |\n|---|---|---|---|")
    for name in call_sets("AAPL"):
        counts = [measure(await make_calls(Context(sources), call_sets(each)[name]), chance) for each in FILINGS]
        figures, wrong, right = (sum(column) / len(FILINGS) for column in zip(*counts, strict=True))
        print(f"| {name} | {figures:,.0f} | {wrong / ANSWERS:.1%} | {right / ANSWERS / 3:.1%} |", flush=True)
    await sources.aclose()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
