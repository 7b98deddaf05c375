"""Buying the best-ranked stocks in equal amounts, and again on the first trading day of each quarter."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from pydantic import BaseModel

from tools.backtest.factors import Scorer
from tools.market.measures import as_percent
from tools.market.quotes import Quote


class Stock(NamedTuple):
    quote: Quote
    score: Scorer


class Rebalance(BaseModel):
    date: date
    holdings: str
    """Their tickers, best first, between commas."""
    ranked: int
    """How many stocks had a score."""
    traded_percent: float
    """Purchases and sales together, as a share of the portfolio."""


@dataclass
class Simulation:
    days: list[date] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    """At each close, from 1. The first is before the first fee, which so counts in the second day's return."""
    rebalances: list[Rebalance] = field(default_factory=list)
    ranked: set[str] = field(default_factory=set)
    """The stocks that ever had a score."""


def simulate(stocks: Sequence[Stock], days: Sequence[date], top: int, fee: float) -> Simulation:
    """It begins with the first rebalancing at which a stock has a score. One whose prices stop keeps its last."""
    quotes = {stock.quote.symbol: stock.quote for stock in stocks}
    result, cash, quarter = Simulation(), 1.0, None
    units: dict[str, float] = {}
    for day in days:
        held = {symbol: count * quotes[symbol].level_on(day) for symbol, count in units.items()}
        value = cash + sum(held.values())
        if quarter != (quarter := (day.year, (day.month - 1) // 3)):
            ranking = _ranking(stocks, day)
            if (chosen := ranking[:top]) or result.days:
                targets = {symbol: value / len(chosen) for symbol in chosen}
                traded = sum(abs(targets.get(symbol, 0) - held.get(symbol, 0)) for symbol in targets | held)
                share = as_percent(traded / value)
                value -= fee * traded
                units = {symbol: value / len(chosen) / quotes[symbol].level_on(day) for symbol in chosen}
                cash = 0 if chosen else value
                result.ranked.update(ranking)
                result.rebalances.append(
                    Rebalance(date=day, holdings=", ".join(chosen), ranked=len(ranking), traded_percent=share)
                )
        if result.rebalances:
            result.values.append(value if result.days else 1.0)
            result.days.append(day)
    return result


def _ranking(stocks: Sequence[Stock], day: date) -> list[str]:
    """By what was known the day before: a report is often filed after the close."""
    eve = day - timedelta(days=1)
    scores = [(stock.score(eve), stock.quote.symbol) for stock in stocks if stock.quote.is_traded_on(day)]
    return [symbol for _, symbol in sorted((-score, symbol) for score, symbol in scores if score is not None)]
