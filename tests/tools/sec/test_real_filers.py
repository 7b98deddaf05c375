"""Checks that hold for every filer in the real data, and agreement with Yahoo's statements."""

from datetime import date

from benchmarks.yahoo_agreement import HEADLINE, compare
from tools.sec.accounts import Accounts
from tools.sec.companies import filer
from tools.sec.metrics import METRICS
from tools.tool import Context


async def test_figures_agree_with_yahoo(sec, shared_data):
    context = Context(sec, date(2026, 3, 2))  # when Yahoo was read
    paths = sorted((shared_data / "yahoo" / "yfinance-statements").iterdir())
    cells = [cell for path in paths for cell in await compare(context, path, HEADLINE) if cell.ours is not None]
    assert len(cells) > 850
    assert sum(cell.agrees for cell in cells) >= 0.97 * len(cells)


async def test_every_filer_has_a_calendar_and_a_balance_sheet_that_make_sense(sec, shared_data):
    paths = sorted((shared_data / "sec/data.sec.gov/api/xbrl/companyfacts").iterdir())
    for path in paths:
        accounts = Accounts((await sec.sec.company_facts(filer(int(path.name[3:13])))).facts, None)
        years = accounts.calendar.years
        assert all(abs(period.end.year - year) <= 1 for year, period in years.items()), path
        for year in sorted(years)[-2:]:
            assets, liabilities, equity, income = (
                accounts.figure(METRICS[name], year)
                for name in ("total_assets", "total_liabilities", "shareholders_equity", "net_income")
            )
            assert assets.unit == liabilities.unit == equity.unit == income.unit, path
            assert 0.85 <= (liabilities.value + equity.value) / assets.value <= 1.001, (path, year)
    assert len(paths) == 52
