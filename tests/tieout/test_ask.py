"""`tieout ask`, against our white agent on a scripted model and against other agents."""

import asyncio
import json
import os
import pty
import signal
import subprocess
import threading

import pytest
from mcp.server import MCPServer
from typer.testing import CliRunner

from agent_kit.errors import InputError
from green_agent.runs.manifest import ParticipantRecord
from tests.support.agents import look_up_then_answer, scripted_agent, tool_call, white_agent
from tests.support.commands import TIEOUT
from tests.support.models import scripted_model
from tests.support.servers import running, wait_until
from tieout.cli import app
from tools.portfolio.holdings import Holding, Portfolio
from tools.portfolio.store import save_holdings

QUESTION = "What was Apple's revenue in fiscal 2024?"


class Script:
    reply = staticmethod(look_up_then_answer)


@pytest.fixture(scope="module")
def model():
    return scripted_model(lambda body: Script.reply(body))


@pytest.fixture(scope="module")
def white(model):
    with running(model) as router, white_agent(router) as url:
        yield url


def ask(*arguments, **options):
    return CliRunner().invoke(app, ["ask", *map(str, arguments)], catch_exceptions=False, **options)


@pytest.mark.parametrize("tools", ["url", "relay"])
def test_the_answer_goes_to_standard_output_and_the_steps_to_standard_error(white, tools):
    done = ask(QUESTION, "--white", f"{white},tools={tools}")

    assert done.exit_code == 0
    assert "$391,035 million" in done.stdout
    assert "Calls:" not in done.stdout
    labels = [line.split()[0] for line in done.stderr.splitlines() if line.startswith("  ")]
    assert labels[:5] == ["intent", "tools", "model", "call", "model"]
    assert "review" in labels
    assert '"fiscal_year": 2024' in done.stderr
    assert "3 model calls, 1 tool call, 1 review" in done.stderr
    assert "Tokens:  30 in, 15 out" in done.stderr


def test_quiet_prints_only_the_answer(white):
    done = ask(QUESTION, "--white", white, "--quiet")

    assert "$391,035 million" in done.stdout
    assert done.stderr == ""


def test_as_of_hides_later_filings(white):
    assert "391,035" not in ask(QUESTION, "--white", white, "--as-of", "2024-01-01").output


def test_a_follow_up_sees_the_earlier_question(white, model):
    done = ask("--white", white, input=f"{QUESTION}\n\nAnd the year before?\n")

    assert done.stderr.count("Time:") == 2
    sent = [json.dumps(body["messages"]) for body in model.state.requests]
    assert any(QUESTION in each and "And the year before?" in each for each in sent)


def test_a_random_task_is_graded_and_its_seed_repeats_it(white, suite):
    outputs = [ask("--random", "--dataset", suite, "--seed", seed, "--white", white).stdout for seed in (0, 1, 1)]

    assert "Verdict:   incorrect" in outputs[0]
    assert "Reference: $383,285 million" in outputs[0]
    assert "Verdict:   correct" in outputs[1]
    assert outputs[2] == outputs[1]


def test_our_own_agent_alone_sees_the_imported_holdings(white, monkeypatch):
    def reply(body):
        message = look_up_then_answer(body)
        return {"tool_calls": [tool_call("get_portfolio", {})]} if isinstance(message, dict) else message

    save_holdings(Portfolio(holdings=[Holding(symbol="MINE", value=1234)]))
    monkeypatch.setattr(Script, "reply", reply)
    assert "1,234" not in ask("What do I own?", "--white", white).output

    record = ParticipantRecord(name="white", url=white, protocol="a2a")
    monkeypatch.setattr("tieout.ask.start.running_white", lambda *_: record)
    assert "Total value: $1,234" in ask("What do I own?").output


def test_another_mcp_server_replaces_the_tools(white, monkeypatch):
    server = MCPServer("tides")

    @server.tool()
    def high_tide(port: str) -> str:
        """When the tide is high."""
        return f"High tide in {port} is at noon."

    def reply(body):
        message = look_up_then_answer(body)
        return {"tool_calls": [tool_call("high_tide", {"port": "Cork"})]} if isinstance(message, dict) else message

    monkeypatch.setattr(Script, "reply", reply)
    with running(server.streamable_http_app()) as url:
        done = ask("When is high tide in Cork?", "--white", white, "--mcp-url", f"{url}/mcp")

    assert "High tide in Cork is at noon." in done.stdout
    assert "get_financial_metric" not in done.stderr


def test_an_agents_text_cannot_steer_the_terminal():
    with scripted_agent(lambda _: "\x1b[2J\x9b31m[red]one[/red]\ntwo\x07") as agent:
        done = ask(QUESTION, "--white", agent)

    assert done.stdout == " [2J 31m[red]one[/red]\ntwo \n"


def test_an_agent_that_gives_no_answer_is_an_error():
    with scripted_agent(lambda _: " ") as agent:
        done = ask(QUESTION, "--white", agent, "--quiet")

    assert (done.exit_code, done.stdout) == (1, "")
    assert done.stderr == "Error: The agent finished without an answer.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" "], "question is empty"),
        (["q", "--random"], "not both"),
        (["q", "--seed", 0], "--seed is only for --random"),
        (["--random", "--as-of", "2024-01-01"], "--as-of does not go with --random"),
        (["q", "--as-of", "soon"], "not a date"),
        (["q", "--timeout", 0], "--timeout is not valid"),
        (["q", "--strategy", "twice"], "single or reflexive"),
        (["q", "--mcp-url", "tides"], "--mcp-url must be an address"),
        (["q", "--mcp-url", "http://127.0.0.1:1/mcp", "--offline"], "--offline is for Tieout's tools"),
        (["q", "--white", "http://127.0.0.1:1", "--no-tool-rag"], "--no-tool-rag is for Tieout's own"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(arguments, message):
    with pytest.raises(InputError, match=message):
        ask(*arguments)


def test_steps_are_live_and_ctrl_c_drops_only_the_question(white, monkeypatch, tmp_path):
    released = threading.Event()

    async def held(body):
        await asyncio.to_thread(released.wait, 60)
        return look_up_then_answer(body)

    monkeypatch.setattr(Script, "reply", held)
    keyboard, terminal = pty.openpty()
    notes, pipes = tmp_path / "notes", {"stdin": terminal, "stdout": subprocess.PIPE, "text": True}
    with notes.open("w") as file, subprocess.Popen([*TIEOUT, "ask", "--white", white], stderr=file, **pipes) as process:
        try:
            os.write(keyboard, b"Is this question dropped?\n")
            wait_until(lambda: "  tools " in notes.read_text())  # while the model has not replied
            process.send_signal(signal.SIGINT)
            wait_until(lambda: "Time:" in notes.read_text())
            released.set()
            os.write(keyboard, f"{QUESTION}\n\x04".encode())
            answers, _ = process.communicate(timeout=60)
        finally:
            released.set()
            process.kill()
            os.close(keyboard)
            os.close(terminal)

    assert process.returncode == 0
    assert answers.count("$391,035 million") == 1
    assert "Traceback" not in notes.read_text()
