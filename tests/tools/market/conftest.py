import csv
import gzip
import itertools

import pytest

from agent_kit.settings import Settings
from tests.support.yahoo import RecordedYahoo
from tools.catalog import call_tool
from tools.market.prices import Bar
from tools.sources import open_sources
from tools.tool import Context


@pytest.fixture
def yahoo(shared_data):
    with RecordedYahoo(shared_data) as session:
        yield session


@pytest.fixture
def record(tmp_path, yahoo):
    """Opens a new, empty snapshot that records from a session. Gives the folder and the sources."""
    numbers = itertools.count()

    def open_new(session=yahoo):
        folder = tmp_path / f"snapshot{next(numbers)}"
        folder.mkdir()
        return folder, session.serve(open_sources(Settings(), str(folder), offline=False))

    return open_new


@pytest.fixture
def call(record):
    _, live = record()

    async def call(name, as_of=None, sources=live, **arguments):
        return await call_tool(Context(sources, as_of), name, arguments)

    return call


@pytest.fixture(scope="session")
def closes(shared_data):
    def read(symbol, since, before="9999"):
        with gzip.open(shared_data / "prices" / "adj_close" / f"{symbol}.csv.gz", "rt") as file:
            rows = [row for row in csv.DictReader(file) if since <= row["date"] < before]
        return [Bar(date=row["date"], adjusted_close=row["close"]) for row in rows]

    return read
