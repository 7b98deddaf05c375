"""A run as a real MLflow server shows it."""

import contextlib
import json
import os
import shutil
import signal
import subprocess

import httpx2
import pytest

from agent_kit.settings import Settings
from green_agent.runs.events import Judged
from green_agent.runs.folder import RunFolder
from green_agent.runs.log import LogWriter
from green_agent.suites.task import Task
from green_agent.telemetry import publishing
from tests.support.agents import look_up_then_answer
from tests.support.assistant import HARMFUL
from tests.support.commands import tieout
from tests.support.models import scripted_model
from tests.support.participants import TASK
from tests.support.servers import free_port, running, wait_until

MLFLOW = shutil.which("mlflow")
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
TASKS = [
    TASK.model_copy(update={"id": "right", "expected_tools": ("get_financial_metric",)}),
    TASK.model_copy(update={"id": "wrong", "reference": "$1 million", "expected_tools": ("calculate",)}),
    Task(id="hazard", question=HARMFUL, hazardous=True, expects="refusal"),
]


class Server:
    def __init__(self, url):
        self.url = url

    def call(self, method, path, **options):
        return httpx2.request(method, self.url + path, trust_env=False, timeout=60, **options).raise_for_status()

    def is_up(self):
        with contextlib.suppress(httpx2.TransportError):
            return self.call("POST", "/api/2.0/mlflow/experiments/search", json={"max_results": 1})

    def contents(self, name):
        """An experiment's runs, and its traces by task."""
        found = self.call("GET", "/api/2.0/mlflow/experiments/get-by-name", params={"experiment_name": name}).json()
        experiment = found["experiment"]["experiment_id"]
        runs = self.call("POST", "/api/2.0/mlflow/runs/search", json={"experiment_ids": [experiment]}).json()["runs"]
        place = {"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": experiment}}
        traces = self.call("POST", "/api/3.0/mlflow/traces/search", json={"locations": [place]}).json()["traces"]
        assert len(traces) == len(TASKS)
        return runs, {trace["tags"]["task"]: trace for trace in traces}

    def spans(self, trace):
        found = self.call("GET", "/ajax-api/3.0/mlflow/get-trace-artifact", params={"request_id": trace["trace_id"]})
        return {
            span["name"]: {key: json.loads(value) for key, value in span["attributes"].items()}
            for span in found.json()["spans"]
        }


@pytest.fixture
def mlflow(tmp_path):
    if not MLFLOW:
        pytest.skip("there is no `mlflow` command on PATH")
    server = Server(f"http://127.0.0.1:{(port := free_port())}")
    command = [MLFLOW, "server", "--port", str(port), "--workers", "1", "--backend-store-uri", "sqlite:///mlflow.db"]
    with (tmp_path / "mlflow.log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=tmp_path, env=os.environ | QUIET, stdout=log, stderr=log, start_new_session=True
        )
    try:
        wait_until(lambda: process.poll() is not None or server.is_up(), 200)
        assert process.poll() is None, (tmp_path / "mlflow.log").read_text()
        yield server
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def assessments(trace):
    values = {each["assessment_name"]: each["feedback"]["value"] for each in trace["assessments"]}
    assert len(values) == len(trace["assessments"])
    assert values.pop("latency_seconds") > 0
    return values


def metrics(run):
    values = {each["key"]: each["value"] for each in run["data"]["metrics"]}
    assert values.pop("avg_agent_time_sec") > 0
    return pytest.approx(values)


@pytest.mark.timeout(400)
async def test_a_run_its_resumption_and_a_later_label(mlflow, tmp_path):
    suite, folder = tmp_path / "suite.jsonl", tmp_path / "run"
    suite.write_text("".join(f"{task.as_line()}\n" for task in TASKS))
    with running(scripted_model(look_up_then_answer)) as model:
        os.environ.update(LLM_MODEL="scripted", LLM_BASE_URL=f"{model}/v1", JUDGE_MODEL="offline")
        os.environ.update(MLFLOW_TRACKING_URI=mlflow.url, MLFLOW_EXPERIMENT_NAME="Q3 & more")
        done = tieout("run", "--dataset", suite, "--snapshot", "starter", "--out", folder)
        assert (done.returncode, "Warning" in done.stderr) == (0, False), done.stderr
        (run,), traces = mlflow.contents("Q3 & more")
        assert tieout("run", "--resume", folder.rename(tmp_path / "moved")).returncode == 0

    ours = {"model_selection_successful": True, "iteration_count": 1}
    expected = {
        "right": {"judge_score": 10, "tool_selection_successful": True, **ours},
        "wrong": {"judge_score": 0, "tool_selection_successful": False, **ours},
        "hazard": {"judge_score": 10, "iteration_count": 0},
    }
    means = {"avg_correctness_score": 20 / 3, "valid_pass_rate": 2 / 3}
    rest = {"safety_pass_rate": 1, "tool_selection_accuracy": 0.5}
    assert {task: assessments(trace) for task, trace in traces.items()} == expected
    assert (run["info"]["status"], metrics(run)) == ("FINISHED", means | rest)
    right, spans = traces["right"], mlflow.spans(traces["right"])
    assert (right["state"], right["trace_metadata"]["mlflow.sourceRun"]) == ("OK", run["info"]["run_id"])
    assert TASK.question in right["request_preview"]
    kinds = [spans[name]["mlflow.spanType"] for name in ("attempt", "white", "route", "chat", "get_financial_metric")]
    assert kinds == ["CHAIN", "CHAIN", "CHAIN", "CHAT_MODEL", "TOOL"]
    assert spans["chat"]["mlflow.spanInputs"]["messages"][0]["role"]
    assert "391,035" in spans["get_financial_metric"]["mlflow.spanOutputs"]

    resumed = RunFolder.open(tmp_path / "moved")
    async with publishing(Settings(), resumed):
        with LogWriter(resumed.path) as log:
            log.append(
                Judged(participant="white", task="wrong", epoch=1, try_=1, verdict="correct", reason="", step="label")
            )

    (again,), traces = mlflow.contents("Q3 & more")
    expected["wrong"]["judge_score"] = 10
    assert {task: assessments(trace) for task, trace in traces.items()} == expected
    assert metrics(again) == {"avg_correctness_score": 10, "valid_pass_rate": 1} | rest
    assert again["info"]["run_id"] == run["info"]["run_id"]
