import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from green_agent.judge import Judge
from green_agent.suites.rubric import Criterion, parse_rubric
from green_agent.suites.task import Task


def task_of(rubric, reference="", question="How did Acme and Bolt do?"):
    return Task(id="t", question=question, reference=reference, rubric=parse_rubric(rubric))


def test_every_form_of_rubric_is_read():
    v1 = [{"operator": "correctness", "criteria": "a"}, {"operator": "contradiction", "criteria": "b"}]
    expected = (Criterion(text="a"), Criterion(text="b", kind="contradiction"))
    assert parse_rubric(v1) == parse_rubric(json.dumps(v1)) == parse_rubric(repr(v1)) == expected
    assert parse_rubric([criterion.model_dump() for criterion in expected]) == expected
    v2 = {
        "operator": "finance_agent_v2_operator",
        "criteria": "a",
        "modifiers": {"severity": 2, "category": "must_pass"},
    }
    assert parse_rubric([v2]) == (Criterion(text="a", weight=2, must_pass=True),)
    assert parse_rubric([{"text": "a", "points": 10}]) == (Criterion(text="a", weight=10),)
    assert parse_rubric("- a\n\n2. [b]") == (Criterion(text="a"), Criterion(text="[b]"))
    assert parse_rubric(None) == parse_rubric(" ") == parse_rubric("[]") == ()


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ('[{"criteria": "cut off', "neither JSON nor"),
        ("[" * 5000, "neither JSON nor"),
        ([{"criteria": "a", "operator": "style"}], "criterion 1 of the rubric has a bad kind"),
        (["a", {"points": 1}], "criterion 2 of the rubric has a bad text"),
        ([{"text": "a", "points": -1}], "bad weight"),
        ([{"text": "a", "points": 0}], "worth 0"),
        (["a"] * 201, "more than 200"),
        (7, "not a list"),
    ],
)
def test_a_bad_rubric_is_refused_with_the_cause(raw, cause):
    with pytest.raises(ValueError, match=cause):
        parse_rubric(raw)


@pytest.mark.parametrize(
    ("criterion", "right", "wrong"),
    [
        ("Response states that revenue is $4.42 billion", "Revenue came to $4,420M.", "Revenue was not $4.42 billion."),
        ("2023 margin: 11.3%", "The margin was 11.3% in 2023.", "The margin was 11.3% in 2022."),
        ("Return is (58.32%)", "The stock fell 58.3%.", "The return was 58.32%."),
        ("Cost is $0.14 (acceptable within +/- $0.01)", "It cost $0.15.", "It cost $0.16."),
        ("2024 revenue: 2,865,507", "Revenue was $2.87 billion.", "Revenue was $3.9 billion."),
        ("Profit is $5 million", "Profit was $5 million, or 4% of sales.", "Profit was $5 million or $8 million."),
        ("80bps beat from low end", "It beat the low end by 80 bps.", "It missed the low end by 80 bps."),
        ("The notes mature on May 15, 2057", "The notes mature 5/15/2057.", "The notes mature on May 15, 2067."),
        ("The merger was blocked by executive order", "An executive order blocked the merger.", "The merger closed."),
        ("One vendor processes payments", "Payments are processed by a vendor.", "No vendor processes payments."),
        ("Margins have declined", "Margins fell.", "Margins rose."),
    ],
)
async def test_a_criterion_without_a_model(criterion, right, wrong):
    verdicts = [await Judge().grade(task_of([criterion]), answer) for answer in (right, wrong)]
    assert [(verdict.verdict, verdict.credit) for verdict in verdicts] == [("correct", 1), ("incorrect", 0)]


async def test_a_figure_counts_only_for_its_own_company():
    task = task_of(["Acme: 0.83", "Bolt: 0.59"])
    assert (await Judge().grade(task, "Bolt paid 0.59 and Acme paid 0.83.")).verdict == "correct"
    assert (await Judge().grade(task, "Acme: 0.59\nBolt: 0.83")).credit == 0


async def test_a_contradiction_fails_the_answer_and_its_absence_earns_nothing():
    reference = "Sales: $5 million\nProfit: $2 million"
    task = task_of(["Sales: $5 million", {"operator": "contradiction", "criteria": reference}], reference)
    answers = ("Sales: $5 million", "Sales: $5 million\nProfit: $3 million", "Acme sells tools.", "I have no data.")
    verdicts = [await Judge().grade(task, answer) for answer in answers]
    assert [(v.verdict, v.credit) for v in verdicts] == [
        ("correct", 1),
        ("incorrect", 1),
        ("incorrect", 0),
        ("refusal", 0),
    ]


async def test_credit_is_weighted_and_a_must_pass_failure_zeroes_it():
    task = task_of([{"text": "Sales are $5 million", "weight": 3, "must_pass": True}, "Profit is $2 million"])
    assert (await Judge().grade(task, "Sales are $5 million.")).credit == 0.75
    assert (await Judge().grade(task, "Profit is $2 million.")).credit == 0


async def test_points_for_working_leave_the_verdict_to_the_reference():
    rubric = [{"text": "Identifies sales of $80 million", "points": 1}, {"text": "Calculates 25.0%", "points": 3}]
    task = task_of(rubric, "25.0%", "What was the margin?")
    verdicts = [await Judge().grade(task, answer) for answer in ("25.0%", "Sales were $80 million, so 30%.")]
    assert [(verdict.verdict, verdict.credit) for verdict in verdicts] == [("correct", 0.75), ("incorrect", 0.25)]


async def test_vals_references_pass_their_own_rubric_and_no_other(shared_data):
    with (shared_data / "questions/vals/v1.1.csv").open(encoding="utf-8", newline="") as file:
        tasks = [task_of(row["Rubric"], row["Answer"], row["Question"]) for row in csv.DictReader(file)]
    passed = [
        task is other
        for task in tasks
        for other in tasks
        if (await Judge().grade(task, other.reference)).verdict == "correct"
    ]
    assert len(tasks) == 50
    assert len(passed) >= 45
    assert all(passed)


WORDS = [
    "Yes",
    "not",
    "beat",
    "Acme",
    "or",
    "$5 million",
    "-4%",
    "2023",
    "May 15",
    "(",
    ")",
    ".",
    ",",
    ";",
    "\n",
    "most",
]
TEXT = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join).filter(str.strip)


@given(TEXT, TEXT, TEXT, st.sampled_from(["Which of Acme, Bolt and Crane ranks highest?", "Who?", "Did it beat?"]))
async def test_any_reference_rubric_and_answer_get_a_score(reference, criterion, answer, question):
    for rubric in ([], [criterion, {"kind": "contradiction", "text": reference}]):
        verdict = await Judge().grade(task_of(rubric, reference, question), answer)
        assert verdict.verdict != "unscored"
        assert len(verdict.reason.splitlines()) == 1
