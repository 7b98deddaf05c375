"""The market tools."""

from tools.market.analysts import get_analyst_recommendations, get_earnings_calendar
from tools.market.fundamentals import get_stock_fundamentals, get_sustainability_scores
from tools.market.history import get_dividend_history, get_historical_prices
from tools.market.holders import get_insider_transactions, get_institutional_holders
from tools.market.news import get_company_news
from tools.market.options import get_options_chain
from tools.market.sectors import compare_sector_performance
from tools.market.statements import get_financial_statements
from tools.market.technical import calculate_technical_indicators

TOOLS = (
    get_stock_fundamentals,
    get_historical_prices,
    get_financial_statements,
    get_company_news,
    get_options_chain,
    get_institutional_holders,
    get_insider_transactions,
    get_analyst_recommendations,
    get_earnings_calendar,
    get_sustainability_scores,
    get_dividend_history,
    calculate_technical_indicators,
    compare_sector_performance,
)
