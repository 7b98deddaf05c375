"""The checker's own reading of a task's portfolio."""

from decimal import Decimal
from itertools import accumulate
from typing import Any


def portfolio_terms(user_context: dict[str, Any]) -> dict[str, Decimal]:
    """What a formula may name: `total`, `total_cost`, `value('KO')`, `cost('KO')`, and the sum `largest(3)`."""
    holdings = user_context["portfolio"]
    values = {each["symbol"]: Decimal(str(each["value"])) for each in holdings}
    if len(values) < len(holdings) or min(values.values()) <= 0:
        raise ValueError("a symbol is repeated, or a holding is short")
    costs = {each["symbol"]: Decimal(str(each["cost"])) for each in holdings if "cost" in each}
    running = accumulate(sorted(values.values(), reverse=True))
    return {
        "total": sum(values.values(), Decimal()),
        **({"total_cost": sum(costs.values(), Decimal())} if costs.keys() == values.keys() else {}),
        **{f"value {symbol}": value for symbol, value in values.items()},
        **{f"cost {symbol}": cost for symbol, cost in costs.items()},
        **{f"largest {count}": value for count, value in enumerate(running, start=1)},
    }
