import pytest

from tests.support.participants import open_bench


@pytest.fixture
async def bench():
    async with open_bench() as bench:
        yield bench
