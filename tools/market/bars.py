"""A symbol's daily prices, and how they stood on an earlier date."""

import datetime
import math

from pydantic import BaseModel, PositiveFloat


class Bar(BaseModel, frozen=True, allow_inf_nan=False):
    """One trading day. `adjusted_close` allows for splits and dividends, and serves returns only."""

    date: datetime.date
    adjusted_close: PositiveFloat
    open: float | None = None
    high: float | None = None
    low: float | None = None
    close: float | None = None
    volume: int | None = None

    @property
    def level(self) -> float:
        """The close, or the adjusted close where there is no other."""
        return self.close or self.adjusted_close


class History(BaseModel):
    symbol: str
    currency: str | None = None
    bars: list[Bar]
    splits: dict[datetime.date, float] | None = None
    """New shares for each old one. None for stored prices, whose adjustments are unknown."""
    dividends: dict[datetime.date, float] = {}

    def on(self, as_of: datetime.date | None) -> "History":
        """The history as it stood at the end of that day.

        A source rescales all earlier prices at each split and dividend, so a price's level tells of later events.
        Where the events are known they are undone. Where not, only an index is left, which starts at 100.
        """
        if as_of is None:
            return self
        bars = [bar for bar in self.bars if bar.date <= as_of]
        if self.splits is None or not bars:
            return History(symbol=self.symbol, bars=_index(bars))
        later = self.split_factor_after(as_of)
        last = bars[-1]
        paid = last.close / last.adjusted_close if last.close else 1
        return History(
            symbol=self.symbol,
            currency=self.currency,
            bars=[_rescaled(bar, later, later * paid) for bar in bars],
            splits={day: ratio for day, ratio in self.splits.items() if day <= as_of},
            dividends={day: tidy(amount * later, 5) for day, amount in self.dividends.items() if day <= as_of},
        )

    def split_factor_after(self, day: datetime.date) -> float:
        return math.prod(ratio for when, ratio in (self.splits or {}).items() if when > day)


def tidy(value: float, digits: int = 7) -> float:
    """Without the noise of Yahoo's 32-bit floats."""
    return float(f"{value:.{digits}g}")


def _index(bars: list[Bar]) -> list[Bar]:
    return [Bar(date=bar.date, adjusted_close=tidy(100 * bar.adjusted_close / bars[0].adjusted_close)) for bar in bars]


def _rescaled(bar: Bar, factor: float, adjusted_factor: float) -> Bar:
    def scaled(value: float | None) -> float | None:
        return value if value is None or factor == 1 else tidy(value * factor)

    if factor == adjusted_factor == 1:
        return bar
    return Bar(
        date=bar.date,
        adjusted_close=tidy(bar.adjusted_close * adjusted_factor),
        open=scaled(bar.open),
        high=scaled(bar.high),
        low=scaled(bar.low),
        close=scaled(bar.close),
        volume=None if bar.volume is None else round(bar.volume / factor),
    )
