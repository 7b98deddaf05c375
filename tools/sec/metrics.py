"""The standard metrics, and the XBRL tags that report each."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Metric:
    label: str
    kind: Literal["flow", "balance", "per_share"]
    """A flow adds up over quarters, a balance stands at a date, and a figure per share does neither."""
    tags: tuple[tuple[str, ...], ...]
    """US GAAP tags in tiers, best first. Within a tier, a filing's largest figure is the total; the rest are parts."""


def _metric(label: str, kind: Literal["flow", "balance", "per_share"], *tiers: str) -> Metric:
    return Metric(label, kind, tuple(tuple(tier.split()) for tier in tiers))


METRICS = {
    "revenue": _metric(
        "revenue",
        "flow",
        "Revenues RevenueFromContractWithCustomerExcludingAssessedTax SalesRevenueNet RevenuesNetOfInterestExpense "
        "RegulatedAndUnregulatedOperatingRevenue",
        "RevenueFromContractWithCustomerIncludingAssessedTax",
    ),
    "gross_profit": _metric("gross profit", "flow", "GrossProfit"),
    "operating_income": _metric("operating income", "flow", "OperatingIncomeLoss"),
    "net_income": _metric(
        "net income", "flow", "NetIncomeLoss", "NetIncomeLossAvailableToCommonStockholdersBasic", "ProfitLoss"
    ),
    "eps_diluted": _metric("diluted EPS", "per_share", "EarningsPerShareDiluted", "EarningsPerShareBasicAndDiluted"),
    "research_and_development": _metric(
        "research and development expense",
        "flow",
        "ResearchAndDevelopmentExpense ResearchAndDevelopmentExpenseExcludingAcquiredInProcessCost",
    ),
    "operating_cash_flow": _metric(
        "operating cash flow",
        "flow",
        "NetCashProvidedByUsedInOperatingActivities",
        "NetCashProvidedByUsedInOperatingActivitiesContinuingOperations",
    ),
    "capital_expenditure": _metric(
        "capital expenditure", "flow", "PaymentsToAcquirePropertyPlantAndEquipment PaymentsToAcquireProductiveAssets"
    ),
    "cash": _metric("cash and cash equivalents", "balance", "CashAndCashEquivalentsAtCarryingValue"),
    "current_assets": _metric("current assets", "balance", "AssetsCurrent"),
    "total_assets": _metric("total assets", "balance", "Assets"),
    "current_liabilities": _metric("current liabilities", "balance", "LiabilitiesCurrent"),
    "total_liabilities": _metric("total liabilities", "balance", "Liabilities"),
    "shareholders_equity": _metric(
        "shareholders' equity",
        "balance",
        "StockholdersEquity",
        "StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest",
    ),
}

TAGS = frozenset(tag for metric in METRICS.values() for tier in metric.tags for tag in tier)
