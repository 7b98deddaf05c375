"""The names by which people and models ask for a metric. Only an exact synonym counts: a near miss is another line."""

import re

from tools.errors import ToolError
from tools.sec.metrics import METRICS

_SYNONYMS = {
    "revenue": "revenues, total revenue, total revenues, net revenue, net revenues, sales, net sales, total sales",
    "operating_income": "operating profit, income from operations, operating earnings",
    "net_income": "net profit, net earnings, profit, earnings",
    "eps_diluted": "diluted earnings per share, earnings per share diluted, earnings per share, eps",
    "research_and_development": "r&d, r&d expense, rd expense, research and development expenses, research development",
    "operating_cash_flow": "cash from operations, cash flow from operations, cash from operating activities, "
    "net cash from operating activities, net cash provided by operating activities, net operating cash flow",
    "capital_expenditure": "capex, capital expenditures",
    "cash": "cash and equivalents",
    "current_assets": "total current assets",
    "total_assets": "assets",
    "current_liabilities": "total current liabilities",
    "total_liabilities": "liabilities",
    "shareholders_equity": "stockholders equity, total stockholders equity, total shareholders equity, equity",
}


def _normal(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower().replace("&", "and"))


_METRIC_OF = {
    _normal(name): key
    for key, metric in METRICS.items()
    for name in (key, metric.label, *_SYNONYMS.get(key, key).split(","))
}


def metric_named(name: str) -> str:
    if (key := _METRIC_OF.get(_normal(name))) is None:
        raise ToolError(f"There is no metric {name!r}. Use, or calculate it from: {', '.join(METRICS)}.")
    return key
