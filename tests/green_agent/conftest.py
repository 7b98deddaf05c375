import pytest

from agent_kit.settings import Settings
from green_agent.server.app import create_app
from tests.support.servers import running


@pytest.fixture
def green():
    with running(build=lambda url: create_app(Settings(), url)) as url:
        yield url
