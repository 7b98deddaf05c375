"""Grades an answer against a rubric, one criterion at a time."""

from collections.abc import Sequence

from agent_kit.figures import find_figures
from green_agent.judge.criteria import Checker
from green_agent.judge.juror import Case, Juror
from green_agent.judge.jury import decide
from green_agent.judge.verdict import CriterionVerdict, Step, Verdict
from green_agent.judge.words import plain
from green_agent.suites.rubric import Criterion
from green_agent.suites.task import Task
from green_agent.together import every


async def grade_rubric(
    task: Task, answer: str, jurors: Sequence[Juror], figure: Verdict | None, *, declined: bool
) -> Verdict:
    """`figure` is the verdict on the figure that the answer commits to, where the reference is a figure."""
    question = plain("\n".join([*task.earlier_turns, task.question]))
    statements = [plain(criterion.text) for criterion in task.rubric if criterion.kind == "correctness"]
    checker = Checker(question, plain(task.reference), statements, answer)
    steps: set[Step] = set()

    async def check(criterion: Criterion) -> CriterionVerdict:
        text, is_statement = plain(criterion.text), criterion.kind == "correctness"
        finding = checker.by_figures(text) if is_statement else None
        if figure and criterion.kind == "contradiction" and text == plain(task.reference):
            finding = (
                (figure.verdict == "correct", figure.reason) if not jurors or figure.verdict != "correct" else None
            )
        if finding is None and jurors:
            steps.add("model")
            vote = await decide(jurors, Case(kind=criterion.kind, question=question, standard=text, answer=answer))
            finding = vote.verdict == "correct", vote.reason
        elif finding is None:
            steps.add("offline")
            finding = checker.meets(text) if is_statement else checker.does_not_contradict(text)
        return CriterionVerdict(criterion=criterion.text, passed=finding[0], reason=" ".join(finding[1].split()))

    checks = tuple(await every(map(check, task.rubric)))
    credit, failed = _credit(task.rubric, checks), [result for result in checks if not result.passed]
    earned = any(r.passed for c, r in zip(task.rubric, checks, strict=True) if c.kind == "correctness")
    if declined and not earned and (failed or not figure):
        return Verdict(verdict="refusal", reason="Declined to answer.", step="refusal", credit=0, criteria=checks)
    step, reason = steps.pop() if steps else "figure", f"Meets {len(checks) - len(failed)} of {len(checks)} criteria."
    if failed:
        reason += f' The first that fails is "{" ".join(failed[0].criterion.split())[:100]}": {failed[0].reason}'
    elif figure and figure.verdict != "correct":
        return figure.model_copy(update={"credit": credit, "criteria": checks})
    return Verdict(
        verdict="incorrect" if failed else "correct", reason=reason, step=step, credit=credit, criteria=checks
    )


def scores_the_working(task: Task) -> bool:
    """Whether the rubric gives points for the steps towards a reference in figures, which then decides the verdict."""
    only_points = all(criterion.kind == "correctness" and not criterion.must_pass for criterion in task.rubric)
    return (
        only_points and len({criterion.weight for criterion in task.rubric}) > 1 and bool(find_figures(task.reference))
    )


def _credit(rubric: Sequence[Criterion], checks: Sequence[CriterionVerdict]) -> float:
    """The weighted share of statements met, or zero if one that must pass fails. Not contradicting earns nothing."""
    pairs = list(zip(rubric, checks, strict=True))
    if any(criterion.must_pass and not result.passed for criterion, result in pairs):
        return 0
    weights = [(criterion.weight, result.passed) for criterion, result in pairs if criterion.kind == "correctness"]
    total = sum(weight for weight, _ in weights)
    return sum(weight for weight, passed in weights if passed) / total if total else all(r.passed for r in checks)
