"""Both agents against a2a-sdk 0.3.20 and mcp 1.22, which `test.sh` installs in an environment of their own."""

import json
import subprocess
from pathlib import Path

import pytest

from agent_kit.paths import ROOT
from tests.support.agents import green_agent, look_up_then_answer, white_agent
from tests.support.models import scripted_model
from tests.support.servers import free_port, running, wait_until
from tieout.processes.health import has_card

PYTHON = ROOT / ".venv" / "legacy" / "bin" / "python"
HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="./test.sh installs the old SDKs")


def old_client(*arguments):
    done = subprocess.run([PYTHON, HERE / "client.py", *arguments], capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def green(suite):
    with green_agent(dataset=str(suite)) as url:
        yield url


def test_an_old_client_has_green_assess_an_old_agent(green):
    port = free_port()
    agent = f"http://127.0.0.1:{port}"
    with subprocess.Popen([PYTHON, HERE / "agent.py", str(port)]) as process:
        try:
            wait_until(lambda: has_card(agent), 60)
            request = json.dumps({"participants": {"agent": agent}, "config": {}})
            replies = [old_client("a2a", green, request, mode) for mode in ("stream", "block")]
        finally:
            process.kill()

    assert set(replies[0]["states"]) == {"submitted", "working", "completed"}
    for reply in replies:
        (row,) = map(json.loads, reply["texts"])
        assert (reply["states"][-1], row["attempts"], row["correct"], row["tool_calls"]) == ("completed", 2, 1, 2)


def test_an_old_client_asks_white(green):
    with running(scripted_model(look_up_then_answer)) as model, white_agent(model) as white:
        reply = old_client("a2a", white, f"Use the MCP server at {green}/sse. What was Apple's revenue?", "stream")

    assert reply["protocol"].startswith("0.3")
    assert "$391,035 million" in reply["texts"][0]


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
def test_an_old_client_calls_the_tools(green, path):
    reply = old_client("mcp", green + path)

    assert "get_financial_metric" in reply["tools"]
    assert reply["text"] == "42"
