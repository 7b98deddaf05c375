import pytest

from tests.support.agents import green_agent


@pytest.fixture
def green():
    with green_agent() as url:
        yield url
