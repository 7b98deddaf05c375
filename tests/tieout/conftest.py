import os

import pytest

from tests.support.agents import look_up_then_answer
from tests.support.models import scripted_model
from tests.support.servers import running


@pytest.fixture
def hosted_model():
    """White's model is a scripted endpoint. Set `.reply` to change its script."""

    class Script:
        reply = staticmethod(look_up_then_answer)

    with running(scripted_model(lambda body: Script.reply(body))) as url:
        os.environ.update(LLM_MODEL="scripted", LLM_BASE_URL=f"{url}/v1", JUDGE_MODEL="offline")
        yield Script
