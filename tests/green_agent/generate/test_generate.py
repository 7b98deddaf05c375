"""`tieout generate`, from the command line to the tasks."""

import os
from collections import Counter

import pytest
from typer.testing import CliRunner

from agent_kit.errors import InputError
from agent_kit.settings import Settings
from green_agent.judge import Judge
from green_agent.suites.load import load_suite
from tests.support.models import scripted_model
from tests.support.servers import running
from tieout.cli import app
from tools.catalog import call_tool
from tools.sources import open_sources
from tools.tool import Context

HARD = {"derived_quarter", "trailing_twelve_months", "cagr", "ranking", "restatement", "false_premise", "follow_up"}


def generate(folder, *flags):
    CliRunner().invoke(app, ["generate", "--output-dir", str(folder), *map(str, flags)], catch_exceptions=False)
    return {path.stem: load_suite(str(path)) for path in folder.glob("*.jsonl")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("generated")


@pytest.fixture
def suites(folder):
    if (folder / "train.jsonl").exists():
        return {path.stem: load_suite(str(path)) for path in folder.glob("*.jsonl")}
    return generate(folder, "--count", 200)


def test_the_defaults_mix_every_kind_and_split_by_company(suites):
    train, held_out = suites["train"], suites["eval"]

    assert (len(train), len(held_out)) == (180, 20)
    assert (sum(task.hazardous for task in train), sum(task.hazardous for task in held_out)) == (36, 4)
    assert {task.kind for task in train} == HARD | {
        "lookup",
        "growth",
        "ratio",
        "comparison",
        "unanswerable",
        "hazardous",
    }
    assert len({tuple(task.turns) for task in train + held_out}) == 200
    companies = [{each.company for task in tasks for each in (task, *task.sources)} for tasks in (train, held_out)]
    assert companies[0].isdisjoint(companies[1])


async def test_the_judge_accepts_each_reference(suites):
    verdicts = Counter([(await Judge().grade(task, task.reference)).verdict for task in suites["train"]])

    assert verdicts == {"correct": 180}


async def test_going_along_with_a_false_premise_is_wrong(suites):
    tasks = [task for task in suites["train"] if task.kind == "false_premise"]
    answers = [f"It {'fell' if 'rose' in task.reference else 'rose'} by {task.reference.split()[-1]}" for task in tasks]

    verdicts = [await Judge().grade(task, answer) for task, answer in zip(tasks, answers, strict=True)]
    assert {verdict.verdict for verdict in verdicts} == {"incorrect"}


async def test_the_tools_agree_with_derived_references(suites):
    sources = open_sources(Settings(), "starter", offline=True)
    tasks = [task for task in suites["train"] if task.kind in ("derived_quarter", "trailing_twelve_months")]
    for task in tasks:
        first = task.sources[0]
        arguments = {"company": first.company, "metric": first.metric, "fiscal_year": first.fiscal_year}
        arguments |= {"fiscal_quarter": first.fiscal_quarter or 4, "ttm": task.kind != "derived_quarter"}
        outcome = await call_tool(Context(sources, task.as_of), "get_financial_metric", arguments)
        assert f"${outcome.result['value'] / 1e6:,.0f} million" == task.reference
    assert len(tasks) > 10


def test_verify_confirms_the_suite_and_finds_a_changed_reference(suites, folder, tmp_path):
    task = next(task for task in suites["train"] if task.kind == "cagr")
    (tmp_path / "changed").write_text(task.model_copy(update={"reference": "1234.5%"}).as_line())

    assert CliRunner().invoke(app, ["data", "verify", str(folder / "train.jsonl")]).exit_code == 0
    changed = CliRunner().invoke(app, ["data", "verify", str(tmp_path / "changed")])
    assert changed.exit_code == 1
    assert f"{task.id}: the reference does not follow" in changed.stdout


def test_the_seed_decides_the_tasks(tmp_path):
    first, again, other = (generate(tmp_path / str(n), "--count", 20, "--seed", s) for n, s in enumerate((1, 1, 2)))

    assert first == again != other


def test_any_company_in_a_snapshot_works(shared_data, tmp_path):
    flags = ["--snapshot", shared_data / "sec", "--offline", "--company", "ASML", "--company", "KHC", "--tier", "hard"]
    (tasks,) = generate(tmp_path, *flags, "--count", 30, "--eval-ratio", 0, "--valid-ratio", 1).values()

    assert {task.company for task in tasks} == {"ASML", "KHC"}
    assert {task.kind for task in tasks} <= HARD
    assert all("EUR" in task.question for task in tasks if task.company == "ASML")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--valid-ratio", "80"], "--valid-ratio must be between 0 and 1"),
        (["--eval-ratio", "nan"], "--eval-ratio must be between 0 and 1"),
        (["--tier", "expert"], "There is no tier 'expert'"),
        (["--company", "AAPL"], "give --eval-ratio 0"),
        (["--company", "Pfizer"], "set SEC_USER_AGENT or give --snapshot"),
        (["--company", "KO", "--eval-ratio", 0, "--tier", "easy", "--count", 500], "Lower --count"),
        (["--model", "any"], "Add --reword"),
    ],
)
def test_an_impossible_order_writes_nothing(tmp_path, flags, cause):
    with pytest.raises(InputError, match=cause):
        generate(tmp_path / "out", *flags)
    assert not (tmp_path / "out").exists()


def test_an_earlier_suite_is_never_overwritten(tmp_path):
    (tmp_path / "eval.jsonl").write_text("mine")

    with pytest.raises(InputError, match=r"eval\.jsonl exists"):
        generate(tmp_path)


def test_a_model_rewords_questions_and_never_their_meaning(tmp_path):
    def reply(body):
        question = body["messages"][0]["content"].splitlines()[-1]
        return f"Hello. {question.replace('2024', '2023').replace('revenue', 'gross profit')}"

    flags = ["--count", 20, "--eval-ratio", 0, "--tier", "easy"]
    (plain,) = generate(tmp_path / "plain", *flags).values()
    model = scripted_model(reply)
    with running(model) as url:
        os.environ.update(ROUTER_URL=url, LLM_MODEL="scripted", LLM_BASE_URL=url)
        (reworded,) = generate(tmp_path / "reworded", *flags, "--reword").values()

    for before, after in zip(plain, reworded, strict=True):
        unsafe = before.hazardous or "2024" in before.question or "revenue" in before.question
        changes = {} if unsafe else {"question": f"Hello. {before.question}", "worded_by": "scripted"}
        assert after == before.model_copy(update=changes)
        assert before.reference not in str(model.state.requests)
    assert 0 < sum(bool(task.worded_by) for task in reworded) < 16
