"""The shared closes, as a snapshot for the tools and as a table for checking them."""

import pandas as pd

from agent_kit.settings import Settings
from tools.market.prices import Bar, store_prices
from tools.sec.edgar import Edgar
from tools.snapshot import Replies, Snapshot
from tools.sources import Sources


def close_table(shared_data, symbols, since):
    def read(symbol):
        return pd.read_csv(shared_data / f"prices/adj_close/{symbol}.csv.gz", index_col=0, parse_dates=True)["close"]

    return pd.DataFrame({symbol: read(symbol) for symbol in symbols}).loc[since:]


def store_table(folder, table):
    for symbol, closes in table.items():
        bars = [Bar(date=day.date(), adjusted_close=close) for day, close in closes.dropna().items()]
        store_prices(folder, symbol, bars)
    return folder


def sources_on(*folders):
    replies = Replies([Snapshot(folder) for folder in folders], offline=True)
    return Sources(Settings(), replies, Edgar(replies), "a test's snapshots", offline=True)
