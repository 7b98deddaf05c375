"""Reading and sampling suites."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_kit.errors import InputError
from green_agent.suites.load import load_suite
from green_agent.suites.sample import sample

STARTER = load_suite("starter")
KINDS = {task.kind for task in STARTER}
CELLS = st.text(st.characters(codec="utf-8", exclude_characters="\r\0"), min_size=1).filter(lambda s: s == s.strip())


@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5))
def test_any_csv_reads_back_as_written(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "suite.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("Question", "Answer"), *rows])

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
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(tmp_path, content, cause):
    (tmp_path / "suite").write_text(content)

    with pytest.raises(InputError, match=cause):
        load_suite(str(tmp_path / "suite"))


@given(count=st.integers(1, len(STARTER) - 2), seed=st.integers())
def test_a_sample_of_any_size_mixes_the_kinds(count, seed):
    tasks = sample(STARTER, count, seed)

    assert len({task.id for task in tasks}) == count
    assert len({task.kind for task in tasks}) == min(count, len(KINDS))
    assert sample(STARTER, count + 1, seed)[:count] == tasks


def test_the_seed_chooses_the_sample():
    assert sample(STARTER, 5, 1) != sample(STARTER, 5, 2)
