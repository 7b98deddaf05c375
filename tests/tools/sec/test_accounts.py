"""The choice and derivation of figures, on made-up filers of kinds that the real replies lack."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.sec.accounts import Accounts
from tools.sec.facts import Fact
from tools.sec.metrics import METRICS

CONTRACTS = "RevenueFromContractWithCustomerExcludingAssessedTax"
WITH_TAX = "RevenueFromContractWithCustomerIncludingAssessedTax"
QUARTER_ENDS = [(3, 31), (6, 30), (9, 30), (12, 31)]


def filing(filed, year, values, quarter=4):
    """The facts of one report for the year to a quarter's end."""
    period = date(year, 1, 1), date(year, *QUARTER_ENDS[quarter - 1])
    form = "10-K" if quarter == 4 else "10-Q"
    return [
        Fact(tag, "USD", *period, value, form, year, date.fromisoformat(filed), filed) for tag, value in values.items()
    ]


def value(facts, metric, *period, as_of=None, **options):
    figure = Accounts(facts, as_of).figure(METRICS[metric], *period, **options)
    return figure and figure.value


@pytest.mark.parametrize(
    ("values", "revenue"),
    [
        pytest.param({"InterestIncomeExpenseNet": 70, "NoninterestIncome": 30, CONTRACTS: 20}, 100, id="bank"),
        pytest.param({"InterestIncomeExpenseNet": 70, "NoninterestIncome": 30, "Revenues": 160}, 100, id="gross bank"),
        pytest.param({"InterestIncomeExpenseNet": 70, CONTRACTS: 20}, None, id="a lender's fees alone"),
        pytest.param({"InterestIncomeExpenseNet": -5, CONTRACTS: 100}, 100, id="not a bank"),
        pytest.param({"OperatingLeaseLeaseIncome": 95, CONTRACTS: 5}, 100, id="landlord"),
        pytest.param({"OperatingLeaseLeaseIncome": 5, CONTRACTS: 100}, 100, id="not a landlord"),
        pytest.param({"Revenues": 100, CONTRACTS: 104}, 100, id="utility with hedging losses"),
        pytest.param({"Revenues": 100, CONTRACTS: 8}, 100, id="insurer"),
        pytest.param({WITH_TAX: 250, CONTRACTS: 100}, 100, id="excise taxes"),
        pytest.param({"SalesRevenueGoodsNet": 60, "SalesRevenueServicesNet": 40}, 100, id="goods and services"),
        pytest.param({"GrossProfit": -150, "CostOfRevenue": 250}, 100, id="revenue under its own tag"),
        pytest.param({"GrossProfit": 100, "InterestRevenueExpense": 75}, 100, id="IFRS bank"),
        pytest.param({"GrossProfit": 100, "InterestRevenueExpense": 2}, None, id="gross profit alone"),
    ],
)
def test_revenue_is_the_top_line_of_each_kind_of_business(values, revenue):
    assert value(filing("2024-02-01", 2023, values), "revenue", 2023) == revenue


def test_a_part_repeated_without_its_total_is_no_restatement():
    facts = filing("2024-02-01", 2023, {"Revenues": 100, CONTRACTS: 60}) + filing("2025-02-01", 2023, {CONTRACTS: 60})
    assert value(facts, "revenue", 2023) == 100


def test_a_quarter_that_a_filing_gives_only_for_a_part_is_not_the_total():
    note = filing("2024-02-01", 2023, {CONTRACTS: 20}, quarter=1)
    for total, first_quarter in ((100, None), (90, 20)):
        facts = note + filing("2024-02-01", 2023, {"Revenues": total, CONTRACTS: 90})
        assert value(facts, "revenue", 2023, 1) == first_quarter


def test_a_rounded_repeat_is_no_restatement():
    facts = filing("2024-02-01", 2023, {"Revenues": 1_234_567_000}) + filing(
        "2025-02-01", 2023, {"Revenues": 12 * 10**8}
    )
    assert value(facts, "revenue", 2023) == 1_234_567_000


def test_a_fourth_quarter_does_not_mix_a_recast_year_with_the_original_nine_months():
    facts = filing("2023-11-01", 2023, {"Revenues": 75}, quarter=3) + filing("2024-02-01", 2023, {"Revenues": 100})
    facts += filing("2025-02-01", 2023, {"Revenues": 80})
    assert (value(facts, "revenue", 2023), value(facts, "revenue", 2023, 4)) == (80, 25)
    facts += filing("2024-11-01", 2023, {"Revenues": 60}, quarter=3)
    assert (value(facts, "revenue", 2023, 4), value(facts, "revenue", 2023, 4, first_reported=True)) == (20, 25)
    assert value(facts, "revenue", 2023, 4, as_of=date(2024, 12, 1)) == 25


@given(st.lists(st.integers(-(10**12), 10**12), min_size=8, max_size=8))
def test_quarters_and_trailing_years_come_back_from_years_to_date(amounts):
    facts = []
    for index in range(8):
        year, quarter = 2023 + index // 4, index % 4 + 1
        filed = f"{year + 1}-02-01" if quarter == 4 else f"{year}-{3 * quarter + 2:02d}-01"
        facts += filing(filed, year, {"NetIncomeLoss": sum(amounts[index // 4 * 4 : index + 1])}, quarter)
    for quarter in (1, 2, 3, 4):
        assert value(facts, "net_income", 2024, quarter) == amounts[3 + quarter]
        assert value(facts, "net_income", 2024, quarter, ttm=True) == sum(amounts[quarter : quarter + 4])
