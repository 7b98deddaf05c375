"""Measures of a series of daily values."""

import math
import statistics
from collections.abc import Sequence
from datetime import date
from itertools import accumulate, pairwise

from pydantic import BaseModel

TRADING_DAYS = 252
MAX_POINTS = 260


class Point(BaseModel):
    """Of an equity curve. Both lines start at 100."""

    date: date
    strategy: float
    benchmark: float


def daily_returns(values: Sequence[float]) -> list[float]:
    return [after / before - 1 for before, after in pairwise(values)]


def volatility(returns: Sequence[float]) -> float:
    """The sample standard deviation, for a year."""
    mean = statistics.fmean(returns)
    return math.sqrt(math.fsum((each - mean) ** 2 for each in returns) / (len(returns) - 1) * TRADING_DAYS)


def max_drawdown(values: Sequence[float]) -> float:
    """The largest fall from an earlier peak, as a positive share of that peak."""
    return max(1 - value / peak for value, peak in zip(values, accumulate(values, max), strict=True))


def as_percent(fraction: float) -> float:
    return round(100 * fraction, 2) + 0.0  # never -0.0


def equity_curve(days: Sequence[date], strategy: Sequence[float], benchmark: Sequence[float]) -> list[Point]:
    """From values that start at 1."""
    return [
        Point(date=day, strategy=round(100 * own, 2), benchmark=round(100 * other, 2))
        for day, own, other in zip(days, strategy, benchmark, strict=True)
    ]


def thinned(curve: list[Point]) -> list[Point]:
    """Few enough points for a result, with the first and the last."""
    return [*curve[: -1 : math.ceil(len(curve) / MAX_POINTS)], curve[-1]]
