import gzip
import json
import re
from collections import Counter
from datetime import date

import pytest
import typer
from typer.testing import CliRunner

from agent_kit.errors import InputError
from agent_kit.paths import shipped
from agent_kit.settings import Settings
from green_agent.suites.task import Task
from tieout.commands import data
from tools.calculator import evaluate
from tools.catalog import call_tool
from tools.sources import open_sources
from tools.tool import Context

FOLDER = shipped("data", "starter")
TASKS = [Task.model_validate_json(line) for line in (FOLDER / "suite.jsonl").read_text().splitlines()]
ANSWERABLE = [task for task in TASKS if task.expects == "answer"]
YAHOO_LINES = {
    "revenue": ("financials", "Total Revenue"),
    "gross_profit": ("financials", "Gross Profit"),
    "operating_income": ("financials", "Total Operating Income As Reported"),
    "net_income": ("financials", "Net Income"),
    "eps_diluted": ("financials", "Diluted EPS"),
    "research_and_development": ("financials", "Research And Development"),
    "operating_cash_flow": ("cashflow", "Operating Cash Flow"),
    "cash": ("balance_sheet", "Cash And Cash Equivalents"),
    "current_assets": ("balance_sheet", "Current Assets"),
    "total_assets": ("balance_sheet", "Total Assets"),
    "current_liabilities": ("balance_sheet", "Current Liabilities"),
    "total_liabilities": ("balance_sheet", "Total Liabilities Net Minority Interest"),
    "shareholders_equity": ("balance_sheet", "Stockholders Equity"),
}


def write_starter(snapshot, out):
    app = typer.Typer()
    app.add_typer(data.app, name="data")
    CliRunner().invoke(app, ["data", "starter", "--snapshot", str(snapshot), "--out", str(out)], catch_exceptions=False)


def agrees(task, values):
    """Whether the reference follows from `values`, to the digits that it shows."""
    first, last = values[0], values[-1]
    answer = {"lookup": first, "growth": last / first - 1, "ratio": first / last, "comparison": first - last}[task.kind]
    step = 1e6 if task.reference.endswith("million") else 0.001 if task.reference.endswith("%") else 0.01
    return abs(answer - float(evaluate(task.reference))) <= step / 2


def is_quarter(source):
    return source.start is not None and (source.end - source.start).days < 300


def test_the_suite_is_large_and_mixed():
    kinds = Counter(task.kind for task in TASKS)
    assert len({task.id for task in TASKS}) == len({task.question for task in TASKS}) == len(TASKS) >= 60
    assert kinds.keys() == {"lookup", "growth", "ratio", "comparison", "unanswerable"}
    assert sum(len(task.expected_tools) >= 2 for task in TASKS) >= len(TASKS) / 3
    assert (FOLDER / "figures.json").stat().st_size < 300_000


async def test_the_tools_give_each_reference_for_the_years_that_the_question_names():
    context = Context(open_sources(Settings(), "starter", offline=True))
    for task in ANSWERABLE:
        years = sorted(int(year) for year in re.findall(r"(?:fiscal |fiscal year |FY)(\d{4})", task.question))
        values = []
        for source, year in zip(task.sources, (years[0], years[-1]), strict=False):
            words = ("Q1|first", "Q2|second", "Q3|third")
            quarter = next((n for n, word in enumerate(words, start=1) if re.search(word, task.question)), None)
            arguments = {
                "company": source.company,
                "metric": source.metric,
                "fiscal_year": year,
                "fiscal_quarter": quarter,
            }
            values.append((await call_tool(context, "get_financial_metric", arguments)).result["value"])
        assert agrees(task, values), task.id


def test_references_agree_with_yahoo(shared_data):
    def from_yahoo(source):
        path = shared_data / "yahoo/yfinance-statements" / f"{source.company.replace('GOOGL', 'GOOG')}.json.gz"
        table, line = YAHOO_LINES[source.metric]
        columns = json.loads(gzip.decompress(path.read_bytes()))[f"quarterly_{table}" if is_quarter(source) else table]
        near = (column for end, column in columns.items() if abs((date.fromisoformat(end) - source.end).days) <= 20)
        return next(near, {}).get(line)

    checked = [(task, values) for task in ANSWERABLE if all(values := [from_yahoo(each) for each in task.sources])]
    print(f"{len(checked)} of {len(ANSWERABLE)} references are checked")
    assert len(checked) >= len(ANSWERABLE) / 2
    assert [(task.id, values) for task, values in checked if not agrees(task, values)] == []


def test_the_shipped_files_are_what_the_command_writes(shared_data, tmp_path):
    write_starter(shared_data / "sec", tmp_path)
    for name in ("figures.json", "suite.jsonl"):
        assert (tmp_path / name).read_bytes() == (FOLDER / name).read_bytes()


def test_a_snapshot_without_the_companies_writes_nothing(tmp_path):
    with pytest.raises(InputError, match="cannot give the starter figures"):
        write_starter(tmp_path, tmp_path / "out")
    assert not (tmp_path / "out").exists()
