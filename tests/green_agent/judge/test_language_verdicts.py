import pytest

from green_agent.judge import Judge
from green_agent.suites.task import Task

WHICH = Task(id="w", question="Which had higher revenue in 2024, Apple or Microsoft?", reference="Apple")
BY = Task(
    id="b", question="Who earned more, Apple or Microsoft, and by how much?", reference="Apple, by $5,600 million"
)
WHETHER = Task(id="y", question="Did Acme's margin improve in 2023?", reference="No, it fell from 36.8% to 34.6%.")
WHY = Task(id="d", question="What drove Acme's costs?", reference="Amortization of intangibles from an acquisition")


@pytest.mark.parametrize(
    ("task", "answer", "expected"),
    [
        (WHICH, "apple", "correct"),
        (WHICH, "Apple Inc. had higher revenue than Microsoft.", "correct"),
        (WHICH, "Microsoft's revenue was lower than Apple's.", "correct"),
        (WHICH, "Microsoft had $245 billion and Apple $391 billion, so Apple was higher.", "correct"),
        (WHICH, "Compared with Microsoft, Apple had higher revenue.", "correct"),
        (WHICH, "Microsoft had higher revenue than Apple.", "incorrect"),
        (WHICH, "Apple or Microsoft", "incorrect"),
        (WHICH, "Apple or Microsoft had higher revenue.", "incorrect"),
        (WHICH, "Not Apple.", "incorrect"),
        (WHICH, "I cannot determine whether Apple had higher revenue than Microsoft.", "refusal"),
        (BY, "Apple earned $5.6 billion more.", "correct"),
        (BY, "Apple earned $9 billion more.", "incorrect"),
        (BY, "Apple earned more, by $1 billion, $5.6 billion, $7 billion or $9 billion.", "incorrect"),
        (BY, "Microsoft earned $5.6 billion more.", "incorrect"),
        (WHETHER, "No.", "correct"),
        (WHETHER, "Acme's margin declined to 34.6%.", "correct"),
        (WHETHER, "Yes, to 34.6%.", "incorrect"),
        (WHETHER, "Yes and no.", "incorrect"),
        (WHY, "Mostly the amortization of acquired intangibles.", "correct"),
        (WHY, "It was not amortization of intangibles.", "incorrect"),
        (WHY, "Higher wages.", "incorrect"),
    ],
)
async def test_without_a_model(task, answer, expected):
    verdict = await Judge().grade(task, answer)
    assert verdict.verdict == expected, verdict.reason
    assert (
        verdict.step in {"correct": ["offline"], "incorrect": ["offline", "figure"], "refusal": ["refusal"]}[expected]
    )


FLOWS = ("Among operations, investing, and financing, which brought in most cash?", "Operations brought in most.")
TOP = (
    "Rank General Mills, AT&T Inc. and General Motors by net margin. Give the highest company and its figure.",
    "General Mills (GIS), with 12.6%",
)
ORDER = ("Rank Acme, Bolt and Crane by revenue.", "Bolt, Acme, Crane")
SEGMENT = ("Which segment had the highest revenue?", "Consumer Banking")
WHEN = ("When does the note mature?", "May 15, 2057")
WHO = ("Who is Acme's CFO?", "Dana Okafor")
PARTS = ("What makes up inventory?", "raw materials; work in progress; finished goods")
NONE = ("What acquisitions did Acme make in 2023?", "Acme did not make any acquisitions in 2023.")
PAYS = ("Does Acme pay a dividend?", "Yes")
STORY = ("Describe Acme's sales.", "Acme's marketplace handled $73 billion of merchandise, mostly in Europe.")


@pytest.mark.parametrize(
    ("case", "right", "wrong"),
    [
        (FLOWS, "Operating activities brought in the most cash.", "Financing brought in the most, then operations."),
        (TOP, "GIS: 12.6%", "General Motors, 12.6%"),
        (TOP, "General Mills had the highest, at 12.57%, ahead of AT&T (8.9%).", "General Mills, 14%"),
        (ORDER, "Of Acme, Bolt and Crane the order is Bolt, Acme, Crane.", "1. Acme 2. Bolt 3. Crane"),
        (SEGMENT, "Consumer Banking was highest.", "Markets was highest, followed by Consumer Banking."),
        (WHEN, "It matures on 2057-05-15.", "May 16, 2057"),
        (WHO, "Dana Okafor is the CFO.", "Dana Smith"),
        (PARTS, "Raw materials, work-in-progress and finished goods.", "Raw materials."),
        (NONE, "Here is what I found. There were no acquisitions.", "Acme acquired Bolt."),
        (PAYS, "Acme pays a quarterly dividend.", "To determine if Acme pays a dividend, we need its filing."),
        (STORY, "The marketplace handled $73B of merchandise.", "The marketplace handled $73M of merchandise."),
        (STORY, "Its marketplace handled merchandise in Europe. The mix is not provided.", f"Either no or {STORY[1]}"),
    ],
)
async def test_each_kind_of_reference_tells_right_from_wrong(case, right, wrong):
    task = Task(id="t", question=case[0], reference=case[1])
    assert [(await Judge().grade(task, answer)).verdict for answer in (right, wrong)] == ["correct", "incorrect"]
