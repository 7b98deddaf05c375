"""Revenue, which has no single tag: the same tag is the total at one company and a part of it at the next."""

from collections.abc import Mapping

from tools.sec.metric import Formula, Metric, Number, first_total

_TOTALS = ("Revenues", "RegulatedAndUnregulatedOperatingRevenue", "RevenuesNetOfInterestExpense", "Revenue")
_CONTRACTS = "RevenueFromContractWithCustomerExcludingAssessedTax"
_CONTRACTS_WITH_TAX = "RevenueFromContractWithCustomerIncludingAssessedTax"
_SALES = (_CONTRACTS, "SalesRevenueNet", _CONTRACTS_WITH_TAX, "RevenueFromContractsWithCustomers")
_BANK = "InterestIncomeExpenseNet+NoninterestIncome"
_RENT = f"OperatingLeaseLeaseIncome+{_CONTRACTS}"
_INTEREST = f"InterestIncomeExpenseNet+{_CONTRACTS}"
_BANK_TOLERANCE = 0.05
_OLDER_OR_RARER = (
    "SalesRevenueGoodsNet+SalesRevenueServicesNet?",
    "SalesRevenueServicesNet",
    "RealEstateRevenueNet",
    "ElectricUtilityRevenue",
    "GrossInvestmentIncomeOperating",
    "RevenueAndOperatingIncome",
    "RevenueFromSaleOfGoods+RevenueFromRenderingOfServices?+OtherRevenue?",
)
IFRS_BANK = ("GrossProfit", "InterestRevenueExpense")
"""Some banks under IFRS tag their total income as gross profit. Net interest is then most of it."""


def _choose(readings: Mapping[str, Number]) -> str | None:
    if readings.keys() <= set(IFRS_BANK):
        income, interest = (readings.get(name, 0) for name in IFRS_BANK)
        return IFRS_BANK[0] if 0 < income / 2 < interest <= income else None
    totals = [name for name in _TOTALS if name in readings]
    if bank := readings.get(_BANK):  # a bank's revenue is net of interest expense, and its `Revenues` may not be
        return next((name for name in totals if abs(readings[name] / bank - 1) <= _BANK_TOLERANCE), _BANK)
    # Rent is outside the standard on contracts with customers, so a landlord's contract revenue is only its fees.
    if _RENT in readings and not totals and readings[_RENT] > 2 * readings[_CONTRACTS]:
        return _RENT
    if _INTEREST in readings and not totals and readings[_INTEREST] > 2 * readings[_CONTRACTS]:
        return None  # a lender's fees, and no total
    passed_over = {_RENT, _INTEREST, _CONTRACTS_WITH_TAX} if _CONTRACTS in readings else set()
    return first_total({name: value for name, value in readings.items() if name not in passed_over})


REVENUE = Metric(
    "revenue",
    "flow",
    ((*_TOTALS, *_SALES, _BANK, _RENT, _INTEREST), _OLDER_OR_RARER, IFRS_BANK),
    Formula("gross_profit", "+", "cost_of_revenue"),
    _choose,
)
