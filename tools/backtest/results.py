"""A backtest's result, and its archive."""

import hashlib
import json
import statistics
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from pydantic import BaseModel

from agent_kit.paths import write_atomically
from tools.backtest.simulation import Rebalance
from tools.market.measures import TRADING_DAYS, Point, as_percent, daily_returns, max_drawdown, volatility

FORMAT = 1
FOLDER = "backtests"
BIASES = (
    "Survivorship: the stocks were picked knowing that they lasted, which flatters the result, often greatly. "
    "Trades are at the close, with no tax or market impact. The best of several backtests is partly luck."
)


class Performance(BaseModel):
    name: str
    total_return_percent: float
    cagr_percent: float
    max_drawdown_percent: float
    volatility_percent: float
    sharpe: float | None
    """With a risk-free rate of zero."""

    def __str__(self) -> str:
        return (
            f"{self.name}: CAGR {self.cagr_percent}%, maximum drawdown {self.max_drawdown_percent}%, "
            f"Sharpe {'undefined' if self.sharpe is None else self.sharpe}, total return {self.total_return_percent}%"
        )


def performance_of(name: str, days: Sequence[date], values: Sequence[float]) -> Performance:
    """`values` start at 1."""
    returns = daily_returns(values)
    spread = volatility(returns)
    return Performance(
        name=name,
        total_return_percent=as_percent(values[-1] - 1),
        cagr_percent=as_percent(values[-1] ** (365.25 / (days[-1] - days[0]).days) - 1),
        max_drawdown_percent=as_percent(max_drawdown(values)),
        volatility_percent=as_percent(spread),
        sharpe=round(statistics.fmean(returns) * TRADING_DAYS / spread, 2) if spread else None,
    )


class Backtest(BaseModel):
    factor: str
    top: int
    fee_percent: float
    start: date
    end: date
    universe: list[str]
    performance: list[Performance]
    """The strategy's, then the benchmark's."""
    equity_curve: list[Point]
    rebalances: list[Rebalance]
    biases: str = BIASES
    notes: list[str]
    archive: str | None = None
    """Its file, within Tieout's home folder."""

    def __str__(self) -> str:
        last = self.rebalances[-1]
        lines = [
            f"Backtest, {self.start} to {self.end}: the top {self.top} of {len(self.universe)} by {self.factor}, "
            f"in equal amounts, rebalanced quarterly, with a fee of {self.fee_percent:g}% of each trade.",
            *map(str, self.performance),
            f"Held from {last.date}: {last.holdings or 'cash'}",
            *self.notes,
            f"Tell the user of these biases. {self.biases}",
        ]
        return "\n".join(lines)


def archive(backtest: Backtest, state_folder: Path) -> str:
    """Named by its content, so that the same backtest is kept once. Raises OSError."""
    content = json.dumps({"format": FORMAT} | backtest.model_dump(mode="json", exclude={"archive"})).encode()
    name = f"{FOLDER}/{backtest.factor}-{backtest.end}-{hashlib.sha256(content).hexdigest()[:10]}.json"
    write_atomically(state_folder / name, content)
    return name
