"""Profiles: which tools a run offers."""

from typing import NamedTuple


class Profile(NamedTuple):
    only: tuple[str, ...] | None = None
    without: tuple[str, ...] = ()

    def offers(self, tool: str) -> bool:
        return (self.only is None or tool in self.only) and tool not in self.without


PROFILES = {
    "full": Profile(),
    # Without the tools that choose, derive or retrieve on the agent's behalf.
    "raw": Profile(
        without=(
            "get_financial_metric",
            "search_filings",
            "get_stock_fundamentals",
            "get_financial_statements",
            "calculate_technical_indicators",
            "compare_sector_performance",
            "check_portfolio_health",
            "measure_portfolio_risk",
            "compute_return",
            "project_savings",
            "amortize_loan",
            "discount_cash_flows",
            "run_backtest",
        )
    ),
    # The Vals benchmark's: web search, EDGAR search, a reader of pages (ours are two), and retrieval.
    "vals": Profile(only=("search_web", "search_edgar", "read_web_page", "read_filing", "search_filings")),
    "none": Profile(only=()),
}
