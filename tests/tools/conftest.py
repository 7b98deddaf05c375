import pytest

from agent_kit.settings import Settings
from tools.sources import open_sources


@pytest.fixture
def starter():
    return open_sources(Settings(), "starter", offline=True)


@pytest.fixture
def sec(shared_data):
    return open_sources(Settings(), str(shared_data / "sec"), offline=True)
