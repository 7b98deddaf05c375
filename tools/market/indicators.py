"""The arithmetic of technical indicators. Series run oldest first, and too short a series gives None."""

import itertools
import math
import statistics
from collections.abc import Sequence

from tools.market.measures import TRADING_DAYS


def simple_average(values: Sequence[float], days: int) -> float | None:
    return statistics.fmean(values[-days:]) if len(values) >= days else None


def exponential_average(values: Sequence[float], days: int) -> float | None:
    return _last(_smoothed(values, days, 2 / (days + 1)))


def relative_strength(closes: Sequence[float], days: int = 14) -> float | None:
    """Wilder's RSI."""
    changes = [today - before for before, today in itertools.pairwise(closes)]
    gain = _last(_smoothed([max(change, 0) for change in changes], days, 1 / days))
    loss = _last(_smoothed([max(-change, 0) for change in changes], days, 1 / days))
    if gain is None or loss is None:
        return None
    return 100 * gain / (gain + loss) if gain + loss else 50


def macd(closes: Sequence[float]) -> tuple[float | None, float | None]:
    """The 12-day less the 26-day exponential average, and the 9-day exponential average of that."""
    fast, slow = _smoothed(closes, 12, 2 / 13), _smoothed(closes, 26, 2 / 27)
    line = [quick - steady for quick, steady in zip(fast[26 - 12 :], slow, strict=True)]
    return _last(line), exponential_average(line, 9)


def bollinger_bands(closes: Sequence[float], days: int = 20) -> tuple[float | None, float | None]:
    """Two population standard deviations below and above the simple average."""
    if (middle := simple_average(closes, days)) is None:
        return None, None
    width = 2 * statistics.pstdev(closes[-days:])
    return middle - width, middle + width


def average_true_range(bars: Sequence[tuple[float, float, float]], days: int = 14) -> float | None:
    """Wilder's ATR of (high, low, close)."""
    ranges = [max(high, before) - min(low, before) for (_, _, before), (high, low, _) in itertools.pairwise(bars)]
    return _last(_smoothed(ranges, days, 1 / days))


def volatility(closes: Sequence[float], days: int = 30) -> float | None:
    """The sample standard deviation of daily log returns, over a year of trading days, as a fraction."""
    if len(closes) <= days:
        return None
    returns = [math.log(today / before) for before, today in itertools.pairwise(closes[-days - 1 :])]
    return statistics.stdev(returns) * math.sqrt(TRADING_DAYS)


def _smoothed(values: Sequence[float], days: int, weight: float) -> list[float]:
    """Starts at the simple average of the first `days` values."""
    if len(values) < days:
        return []
    first = statistics.fmean(values[:days])
    return list(itertools.accumulate(values[days:], lambda mean, new: mean + weight * (new - mean), initial=first))


def _last(series: list[float]) -> float | None:
    return series[-1] if series else None
