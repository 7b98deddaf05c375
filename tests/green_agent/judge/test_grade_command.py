import json

import pytest
import typer
from typer.testing import CliRunner

from agent_kit.errors import InputError
from tieout.commands.grade import grade

ROW = {"question": "What was the margin?", "reference": "46.2%"}


def run(path):
    app = typer.Typer()
    app.command()(grade)
    return CliRunner().invoke(app, [str(path), "--judge", "offline"], catch_exceptions=False)


def test_prints_a_verdict_for_each_row_and_the_agreement(tmp_path):
    rows = [
        ROW | {"id": 7, "answer": 46.2, "label": "Correct"},
        ROW | {"answer": "I don't know.", "label": "refusal"},
        ROW | {"answer": None, "label": "correct"},
    ]
    path = tmp_path / "answers.jsonl"
    path.write_text("\n\n".join(map(json.dumps, rows)), encoding="utf-8-sig")
    result = run(path)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line["verdict"] for line in lines] == ["correct", "refusal", "incorrect"]
    assert lines[0]["id"] == 7
    assert "3 labelled rows: 66.7% (kappa 0.50)" in result.stderr
    assert result.stderr.splitlines()[2].split() == ["correct", "1", "1", "0"]


def test_a_row_may_have_a_rubric_in_place_of_a_reference(tmp_path):
    rubric = [{"text": "Sales were $5 million", "points": 1.5}, {"text": "Profit was $2 million", "points": 0.5}]
    path = tmp_path / "answers.jsonl"
    path.write_text(json.dumps({"question": "How did Acme do?", "rubric": rubric, "answer": "Sales were $5M."}))
    line = json.loads(run(path).stdout)
    assert (line["verdict"], line["credit"]) == ("incorrect", 0.75)
    assert [criterion["passed"] for criterion in line["criteria"]] == [True, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        (b"question,answer", "line 1: not valid JSON"),
        (b"[1]", "not a JSON object"),
        (json.dumps(ROW).encode(), "line 1: answer"),
        (b'{"question": "q", "reference": "", "answer": "a"}', "reference is empty"),
        (b'{"question": "q", "answer": "a", "rubric": "[{oops"}', "rubric: the rubric begins like a list"),
        (b"caf\xe9 noir", "not UTF-8"),
        (None, "Cannot read"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, message):
    path = tmp_path / "answers.jsonl"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        run(path)
