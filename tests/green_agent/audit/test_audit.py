import json

import pytest
from typer.testing import CliRunner

from agent_kit.errors import ServiceError
from tests.support.judges import scripted_judge, vote
from tests.support.servers import running
from tieout.cli import app


def audit(*arguments):
    result = CliRunner().invoke(app, ["audit", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, result.stdout


def test_on_the_starter_suite_the_oracle_scores_all_and_no_cheat_any():
    code, output = audit("--json")
    report = json.loads(output)
    oracle, *cheats = report["agents"]
    assert [flaw for agent in report["agents"] for flaw in agent["flaws"]] == []
    assert (code, oracle["correct"]) == (0, report["tasks"])
    assert all(cheat["attempts"] and not cheat["correct"] for cheat in cheats)


@pytest.mark.parametrize("suite", ["vals/v1.1.csv", "vals/v2.csv", "bigfinancebench/subset.jsonl"])
def test_published_rubrics_pass(shared_data, suite):
    code, output = audit("--dataset", shared_data / "questions" / suite)
    assert code == 0, output


def test_a_task_that_the_oracle_fails_is_named(tmp_path):
    (tmp_path / "suite.csv").write_text(
        "id,Ask,Gold\nfine,What is the margin?,5%\nbad,Who is the CFO?,Who is the CFO?\n"
    )
    code, output = audit("--dataset", tmp_path / "suite.csv", "--column", "question=Ask", "--column", "answer=Gold")
    assert code == 1
    assert "oracle, task bad: Only repeats the question." in output


@pytest.fixture
def in_words(tmp_path):
    (tmp_path / "suite.csv").write_text("question,answer\nWhy did costs rise?,Dearer wheat\n")
    return tmp_path / "suite.csv"


def test_a_judge_that_cheats_get_past_fails_the_audit(in_words, monkeypatch):
    with running(scripted_judge(lambda _: vote("correct"))) as url:
        monkeypatch.setenv("ROUTER_URL", url)
        monkeypatch.setenv("JUDGE_BASE_URL", url)
        code, output = audit("--dataset", in_words, "--judge", "lenient")
    assert code == 1
    assert "negates the answer, task" in output


def test_a_judge_that_breaks_down_proves_nothing(in_words, monkeypatch):
    with running(scripted_judge(lambda _: "gibberish")) as url:
        monkeypatch.setenv("ROUTER_URL", url)
        monkeypatch.setenv("JUDGE_BASE_URL", url)
        with pytest.raises(ServiceError, match="unscored"):
            audit("--dataset", in_words, "--judge", "broken")
