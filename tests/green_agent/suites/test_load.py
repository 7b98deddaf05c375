"""Reading and sampling suites."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_kit.errors import InputError
from green_agent.suites.load import load_suite
from green_agent.suites.sample import sample
from green_agent.suites.save import save_suite

STARTER = load_suite("starter")
KINDS = {task.kind for task in STARTER}
CELLS = st.text("ab é€,;|\t\n\"'", max_size=20).map(lambda text: f"x{text}y")


@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), separator=st.sampled_from(",;\t|"))
def test_any_csv_reads_back_as_written(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "suite.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("Question", "Answer"), *rows])

    assert [(task.question, task.reference) for task in load_suite(str(path))] == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("question,answer\n", "holds no tasks"),
        ("question,answer\nHow much?,$391,035\n", "line 2: too many cells"),
        ("question,answer\nHow much?,\n", "line 2: the answer is empty"),
        ("foo,bar\n1,2\n", "question"),
        ('{"id": 1, "question": "a", "answer": 0}\n{"id": 1, "question": "b", "answer": 2}', "line 2: the id '1'"),
        ('{"question": "a", "answer": "b"}\n{"question"', "line 2: this is not a JSON object"),
        ('{"format": 99, "question": "a", "answer": "b"}', "needs a newer Tieout"),
        ("", "it is empty"),
        ("question,answer,kind\nHow much?,$391,035,\n", "line 2: too many cells"),
        ('question,answer\n"a\nb",1\n"How much?,2\nAnd?,3\n', "line 4: a quote is out of place"),
        ("question,answer,reference\na,b,c\n", "could each be the reference"),
        ("question,answer,Answer\na,b,c\n", "two columns are named"),
        ("question,notes\na,b\n", "--column answer=HEADER"),
        ("question;answer\nHow much?;1.234\n", "line 2: reference: '1.234' may be a decimal or thousands"),
        ("question,answer,as of\na,b,01/02/2024\n", "line 2: as_of: the order of day and month"),
        ('question,answer\na,"1,2"\nb,"1,234"\n', "line 3: reference: '1,234' may be a decimal or thousands"),
        ("question,answer,as of\na,b,45000\n", "line 2: as_of: '45000' is not a date"),
        ("question,rubric\na,[{oops\n", "line 2: rubric"),
        ('{"question": "a", "answer": "b", "answer": "c"}', "'answer' is given twice"),
        ('{"question": "a", "answer": {"value": 1}}', "line 1: reference: this must be text"),
        pytest.param('{"question": ' + "[" * 100_000, "nested too deeply", id="deep"),
        ("PK\x03\x04 and no more", "not a readable XLSX"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(tmp_path, content, cause):
    (tmp_path / "suite").write_text(content)

    with pytest.raises(InputError, match=cause):
        load_suite(str(tmp_path / "suite"))


def test_incomplete_rows_are_reported_and_the_rest_keep_their_ids(tmp_path, capsys):
    (tmp_path / "suite").write_text("question,answer\na,1\nb,\n,3\nd,#REF!\ne,5\n")

    assert [task.id for task in load_suite(str(tmp_path / "suite"))] == ["1", "5"]
    warnings = capsys.readouterr().err
    for cause in ("line 3: the answer is empty", "line 4: the question is empty", "line 5: the answer is #REF!"):
        assert cause in warnings


@given(content=st.binary(max_size=60), start=st.sampled_from([b"", b"question,answer\n", b'{"question":', b"\xff\xfe"]))
def test_any_bytes_give_tasks_or_one_clear_line(tmp_path_factory, start, content):
    path = tmp_path_factory.getbasetemp() / "noise"
    path.write_bytes(start + content)
    try:
        assert all(task.question for task in load_suite(str(path)))
    except InputError as error:
        assert "\n" not in str(error)


@given(count=st.integers(1, len(STARTER) - 2), seed=st.integers())
def test_a_sample_of_any_size_mixes_the_kinds(count, seed):
    tasks = sample(STARTER, count, seed)

    assert len({task.id for task in tasks}) == count
    assert len({task.kind for task in tasks}) == min(count, len(KINDS))
    assert sample(STARTER, count + 1, seed)[:count] == tasks


def test_the_seed_chooses_the_sample():
    assert sample(STARTER, 5, 1) != sample(STARTER, 5, 2)


def test_a_users_context_survives_saving_and_a_csv_cell(tmp_path):
    context = {"portfolio": [{"symbol": "AAPL", "value": 1500.5}]}
    task = STARTER[0].model_copy(update={"user_context": context})
    save_suite([task], tmp_path / "saved.jsonl")
    (tmp_path / "typed.csv").write_text('question,answer,User context\nMine?,5,"{""age"": 40}"\n')

    assert load_suite(str(tmp_path / "saved.jsonl")) == [task]
    assert load_suite(str(tmp_path / "typed.csv"))[0].user_context == {"age": 40}


@pytest.mark.parametrize("context", ['"rich"', "[1]", '{"a": 1e999}', '{"a":' * 30 + "1" + "}" * 30])
def test_a_users_context_that_cannot_be_sent_is_refused(tmp_path, context):
    (tmp_path / "suite.jsonl").write_text(f'{{"question": "Mine?", "answer": "5", "user_context": {context}}}')

    with pytest.raises(InputError, match="line 1: user_context"):
        load_suite(str(tmp_path / "suite.jsonl"))
