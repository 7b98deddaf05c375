"""Grades language without a model, and tells a refusal from an attempt with a caveat."""

from green_agent.judge.claims import Claims
from green_agent.judge.comparison import Comparison
from green_agent.judge.polarity import outright
from green_agent.judge.refusals import declines, gives_up
from green_agent.judge.sentences import CONCLUDES, assertions, evasion, split
from green_agent.judge.verdict import REFUSAL, Verdict
from green_agent.judge.words import NEGATION, stems

_ON_TOPIC = 0.4


def grade_offline(question: str, reference: str, answer: str, *, declined: bool) -> Verdict:
    if answer.casefold().strip(" .") == reference.casefold().strip(" ."):
        return Verdict(verdict="correct", reason="The same words as the reference.", step="offline")
    said = split(answer) if declines(reference) else assertions(answer)
    comparison = Comparison(question, reference, said, Claims(answer, reference))
    right, reason = (False, why) if (why := evasion(answer, reference)) else comparison.finding()
    if declined and not declines(reference) and _is_refusal(question, answer, right, comparison):
        return REFUSAL
    return Verdict(verdict="correct" if right else "incorrect", reason=reason, step="offline")


def _is_refusal(question: str, answer: str, right: bool, comparison: Comparison) -> bool:
    """An answer that declines somewhere is still an attempt if it goes on to a conclusion, or only adds a caveat."""
    sentences = split(answer)
    if outright(answer) or (right and comparison.found):
        return False
    asked = set(stems(question.partition("?")[0]))
    on_topic = [s for s in comparison.said if len(asked & set(stems(s))) >= len(asked) * _ON_TOPIC]
    if not on_topic and not right:
        return True
    if any(map(gives_up, sentences)) and declines(sentences[0]):
        return True
    if any(CONCLUDES.search(s) and s in on_topic for s in sentences[-2:]):
        return False
    if any(map(gives_up, sentences[-2:])):
        return True
    has_content = right and not outright(comparison.reference) and not NEGATION.search(comparison.reference)
    opens = any(map(gives_up if has_content else declines, sentences[:2]))
    return opens or (not right and any(map(gives_up, sentences)))
