"""The tools for the user's own portfolio."""

from tools.portfolio.health import check_portfolio_health
from tools.portfolio.overview import get_portfolio
from tools.portfolio.risk import measure_portfolio_risk

__all__ = ["TOOLS", "check_portfolio_health", "get_portfolio"]

TOOLS = (get_portfolio, check_portfolio_health, measure_portfolio_risk)
