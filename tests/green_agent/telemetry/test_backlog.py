"""A stand-in for an MLflow server that answers, but more slowly than attempts end."""

import asyncio

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from agent_kit.settings import Settings
from green_agent import telemetry
from green_agent.runs.log import LOG_NAME
from tests.support.runs import numbered_tasks, write_run
from tests.support.servers import running

ATTEMPTS = 40


def slow_mlflow(traces, tags):
    async def answer(request):
        action, body = request.url.path.rpartition("/")[2], await request.json() if await request.body() else {}
        if action == "traces":
            await asyncio.sleep(0.04)
            traces.append(body["trace"]["trace_info"]["trace_id"])
        elif action == "set-tag":
            tags[:] = [body]
        run = {"info": {"run_id": "r"}, "data": {"tags": tags}}
        return JSONResponse({"experiment": {"experiment_id": "1"}, "runs": [run]})

    return Starlette(routes=[Route("/{path:path}", answer, methods=["GET", "POST"])])


async def test_a_run_leaves_its_backlog_and_resuming_it_sends_the_rest(tmp_path, monkeypatch, capsys):
    def outcome(_, task, __):
        return {"verdict": "correct", "traceparent": f"00-{int(task.id) + 1:032x}-{1:016x}-01"}

    monkeypatch.setattr(telemetry, "FLUSH_SECONDS", 0.5)
    run, traces, tags = write_run(tmp_path / "run", numbered_tasks(ATTEMPTS), outcome), [], []
    waiting = (run.path / LOG_NAME).rename(tmp_path / "later")
    with running(slow_mlflow(traces, tags)) as url:
        settings = Settings(mlflow_tracking_uri=url)
        async with telemetry.publishing(settings, run):
            waiting.rename(run.path / LOG_NAME)
        assert len(traces) < ATTEMPTS
        assert capsys.readouterr().err.count("it is too slow") == 1

        async with telemetry.publishing(settings, run):
            pass
        assert len(set(traces)) == ATTEMPTS
        del traces[:]

        async with telemetry.publishing(settings, run):
            pass
        assert not traces
