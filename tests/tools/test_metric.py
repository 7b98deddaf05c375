"""The traps in the SEC's company facts, on its real replies."""

import gzip
import json
from datetime import date

import pytest

from tools.catalog import call_tool
from tools.sec.accounts import Accounts
from tools.sec.metrics import METRICS
from tools.sec.starter import QUARTERLY_METRICS
from tools.tool import Context

M = 1_000_000


async def ask(sources, company, metric, year, quarter=None, as_of=None):
    arguments = {"company": company, "metric": metric, "fiscal_year": year, "fiscal_quarter": quarter}
    return await call_tool(Context(sources, as_of), "get_financial_metric", arguments)


@pytest.mark.parametrize(
    ("company", "metric", "year", "quarter", "value", "end"),
    [
        pytest.param("AAPL", "revenue", 2024, None, 391_035 * M, "2024-09-28", id="three years share one fy"),
        pytest.param("AAPL", "Net sales", 2024, None, 391_035 * M, "2024-09-28", id="a synonym"),
        pytest.param("WMT", "revenue", 2026, None, 713_163 * M, "2026-01-31", id="year named after its end"),
        pytest.param("HD", "revenue", 2025, None, 164_683 * M, "2026-02-01", id="year named after its start"),
        pytest.param("WMT", "net_income", 2012, None, 15_699 * M, "2012-01-31", id="filing with a wrong fy"),
        pytest.param("AAPL", "revenue", 2025, 4, 102_466 * M, "2025-09-27", id="fourth quarter"),
        pytest.param("AAPL", "revenue", 2025, 3, 94_036 * M, "2025-06-28", id="quarter beside year to date"),
        pytest.param("AAPL", "operating_cash_flow", 2025, 2, 23_952 * M, "2025-03-29", id="only year to date"),
        pytest.param("AAPL", "total_assets", 2026, 2, 371_082 * M, "2026-03-28", id="year in progress"),
        pytest.param("COST", "revenue", 2023, None, 242_290 * M, "2023-09-03", id="53 weeks"),
        pytest.param("COST", "revenue", 2023, 4, 78_939 * M, "2023-09-03", id="17-week quarter"),
        pytest.param("AAPL", "revenue", 2015, None, 233_715 * M, "2015-09-26", id="old revenue tag"),
        pytest.param("NVDA", "revenue", 2026, None, 215_938 * M, "2026-01-25", id="back to the older tag"),
        pytest.param(1364742, "revenue", 2023, None, 17_859 * M, "2023-12-31", id="Revenues is only a part"),
    ],
)
async def test_the_figure_belongs_to_the_period_asked_for(sec, company, metric, year, quarter, value, end):
    result = (await ask(sec, company, metric, year, quarter)).result
    assert (result["value"], result["period"]["end"]) == (value, end)


async def test_a_result_names_its_filing_and_reads_plainly(starter):
    outcome = await ask(starter, "Apple", "revenue", 2024)
    assert outcome.text == "Apple Inc. revenue, fiscal 2024 (ended 2024-09-28, from 10-K): $391,035 million"
    assert outcome.result["unit"] == "USD"
    assert outcome.result["source"] == {"form": "10-K", "filed": "2024-11-01", "accession": "0000320193-24-000123"}


async def test_a_proxy_statement_is_not_the_source(sec):
    assert (await ask(sec, "NVDA", "net_income", 2026)).result["source"]["form"] == "10-K"


async def test_a_restated_figure_appears_as_it_stood(sec):
    now = (await ask(sec, "AAPL", "eps_diluted", 2019)).result
    then = (await ask(sec, "AAPL", "eps_diluted", 2019, as_of=date(2020, 1, 1))).result
    assert (now["value"], now["first_reported"]) == (2.97, 11.89)
    assert (then["value"], then["first_reported"]) == (11.89, None)


async def test_nothing_filed_later_shows_even_in_an_error(starter):
    before = await ask(starter, "AAPL", "revenue", 2024, as_of=date(2024, 10, 31))
    assert before.result is None
    assert "2021 to 2023" in before.text
    assert (await ask(starter, "AAPL", "revenue", 2024, as_of=date(2024, 11, 1))).result


async def test_the_currency_is_the_filers_own(sec):
    result = (await ask(sec, "BABA", "revenue", 2025)).result
    assert (result["unit"], result["display"]) == ("CNY", "CNY 996,347 million")


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (("AAPL", "eps_diluted", 2025, 4), "leave out fiscal_quarter"),
        (("WMT", "total_liabilities", 2024), "does not report"),
        (("AAPL", "revenue", 2045), "to 2025"),
        (("AAPL", "sales_tax", 2024), "calculate it from: revenue"),
        (("AAPL", "revenue", 2024, 5), "fiscal_quarter"),
        (("AAPL", "revenue", "last year"), "fiscal_year"),
        (("TSM", "revenue", 2024), "US GAAP"),
        (("Pfizer", "revenue", 2024), "The snapshot has no figures"),
        (("Mircosoft", "revenue", 2024), "MSFT"),
        (("Exxon", "revenue", 2024), "XOM"),
        (("American", "revenue", 2024), "Several companies"),
    ],
)
async def test_a_miss_says_what_to_try_and_is_no_outage(sec, call, advice):
    outcome = await ask(sec, *call)
    assert (outcome.result, outcome.source_down) == (None, False)
    assert advice in outcome.text


async def test_a_misnamed_quarter_is_not_ignored(starter):
    arguments = {"company": "AAPL", "metric": "revenue", "fiscal_year": 2024}
    misnamed = await call_tool(Context(starter), "get_financial_metric", {**arguments, "quarter": 2})
    unrelated = await call_tool(Context(starter), "get_financial_metric", {**arguments, "context_id": "x"})
    assert misnamed.text == "There is no argument quarter. Use fiscal_quarter."
    assert unrelated.result


async def test_names_tickers_and_ciks_find_the_company(sec):
    directory = await sec.sec.directory()
    expected = {
        "AAPL": ["Apple", "apple inc.", "aapl", "320193", "CIK0000320193", "Apple Inc. (AAPL)"],
        "GOOGL": ["Google", "GOOG", "Alphabet"],
        "META": ["Meta", "Meta Platforms"],
        "KO": ["Coca-Cola", "The Coca-Cola Company"],
        "MCD": ["McDonald's", "McDonalds Corporation"],
        "BRK-B": ["BRK.B", "Berkshire Hathaway"],
        "JPM": ["JPMorgan", "J.P. Morgan Chase"],
        "AMZN": ["Amazon", "Amazon.com"],
        "COST": ["Costco"],
        "DIS": ["Disney"],
        "WMT": ["Wal-Mart"],
    }
    for ticker, queries in expected.items():
        assert [directory.resolve(query).ticker for query in queries] == [ticker] * len(queries)


async def test_a_delisted_company_is_found_by_its_cik(sec):
    assert (await call_tool(Context(sec), "find_company", {"company": 1731289})).text.startswith("Nikola")


async def test_the_starter_figures_say_what_the_full_facts_say(starter, sec):
    cells = [(metric, year, None) for metric in METRICS for year in range(2021, 2027)]
    cells += [
        (metric, year, quarter) for metric in QUARTERLY_METRICS for year in (2024, 2025) for quarter in (1, 2, 3, 4)
    ]
    for company in starter.sec.companies:
        small, full = [Accounts((await each.sec.company_facts(company)).facts, None) for each in (starter, sec)]
        for metric, year, quarter in cells:
            figures = [accounts.figure(METRICS[metric], year, quarter) for accounts in (small, full)]
            values = [figure and (figure.value, figure.end) for figure in figures]
            assert values[0] == values[1], (company, metric, year, quarter)


async def test_figures_agree_with_yahoo(sec, shared_data):
    lines = {
        "revenue": ("financials", "Total Revenue"),
        "net_income": ("financials", "Net Income"),
        "eps_diluted": ("financials", "Diluted EPS"),
        "total_assets": ("balance_sheet", "Total Assets"),
        "operating_cash_flow": ("cashflow", "Operating Cash Flow"),
    }
    directory = await sec.sec.directory()
    compared, differing = 0, []
    for path in sorted((shared_data / "yahoo" / "yfinance-statements").iterdir()):
        company = directory.resolve(path.name.removesuffix(".json.gz"))
        if not (shared_data / f"sec/data.sec.gov/api/xbrl/companyfacts/CIK{company.cik:010d}.json.gz").exists():
            continue
        accounts = Accounts((await sec.sec.company_facts(company)).facts, date(2026, 3, 2))  # when Yahoo was read
        yahoo = json.loads(gzip.decompress(path.read_bytes()))
        for metric, (table, line) in lines.items():
            for year in range(2021, 2027):
                for quarter in (None,) if metric == "eps_diluted" else (None, 1, 2, 3, 4):
                    figure = accounts.figure(METRICS[metric], year, quarter)
                    for end, column in yahoo[f"quarterly_{table}" if quarter else table].items():
                        if figure and column.get(line) and abs((date.fromisoformat(end) - figure.end).days) <= 20:
                            compared += 1
                            if figure.value != pytest.approx(column[line], rel=0.005):
                                differing.append((company.ticker, metric, year, quarter, figure.value, column[line]))
    print(f"{compared - len(differing)} of {compared} agree", *differing, sep="\n")
    assert compared > 700
    assert len(differing) <= 0.03 * compared
