"""The names under which people, brokers and apps give each field of a holding."""

import re
from collections.abc import Iterable

_USUAL_NAMES = {
    "symbol": "symbol, ticker, ticker symbol, stock symbol, symbol/cusip, symbol/isin, financial instrument, "
    "instrument, code, stock, security, asset, isin",
    "name": "name, description, investment name, security name, security description, product, investment, holding",
    "quantity": "quantity, qty, shares, units, position, number of shares, no of shares, shares held, units held",
    "value": "market value, current value, value, total value, mkt val, position value, cur val, equity, balance",
    "price": "last price, current price, market price, share price, close price, mark price, price, last, ltp",
    "cost": "cost basis total, total cost, cost basis money, cost basis, book cost, book value, invested, cost",
    "average_cost": "avg cost, average cost, average cost basis, avg price, average price, cost price, "
    "cost per share, cost/share, unit cost, purchase price, price paid, buy price",
    "currency": "currency, ccy, currency primary",
    "sector": "sector",
    "purchased_at": "purchased at, purchase date, date acquired",
}
FIELDS = tuple(_USUAL_NAMES)
_UNIT = re.compile(r"\([^()]*\)|[ _](?:in )?(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)\s*$")


def plain_name(name: str) -> str:
    """The same for `Market Value (USD)`, `market_value` and `marketValue`. A percentage is never an amount."""
    return re.sub(r"[^a-z0-9%]", "", _UNIT.sub("", name[:200]).lower())


_KEYS = {field: [plain_name(name) for name in names.split(",")] for field, names in _USUAL_NAMES.items()}


def candidates(names: Iterable[str]) -> dict[str, list[str]]:
    """For each field that any of `names` gives, those under its most specific name."""
    by_key: dict[str, list[str]] = {}
    for name in names:
        by_key.setdefault(plain_name(name), []).append(name)
    found = {field: next((by_key[key] for key in keys if key in by_key), []) for field, keys in _KEYS.items()}
    return {field: matches for field, matches in found.items() if matches}
