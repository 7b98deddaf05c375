"""Finds the figure that an answer commits to.

The choice never looks at the reference's value, so an answer gains nothing by holding the right number somewhere.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from agent_kit.figures import Figure, find_figures
from green_agent.judge.mentions import Mention, read_mentions
from green_agent.judge.refusals import declines
from green_agent.judge.words import DOWN, UP, names, stems, years

_STATES_ANSWER = re.compile(r"\banswer(?: to [\w ]{1,30})?(?: is| would be|:| =)", re.I)
_CORRECTS = re.compile(r"\b(?=[fcir])(?:final answer|correction|i meant?|corrected|revised answer)\b", re.I)
_CONCLUDES = re.compile(
    r"\b(?:therefore|thus|hence|so|finally|in (?:conclusion|summary|short)|round(?:ed|ing|s)|result(?: is|:))(?!\w)",
    re.I,
)
_ASKS_FOR_CHANGE = re.compile(rf"\b(?:{UP}|{DOWN}|chang\w+|differ\w*|gap|by how|subtract|minus)\b", re.I)
_LIST_JOINER = re.compile(r"[\s,;/|&*•\u2013-]{0,8}(?:(?:and|or|to)\s{1,3})?", re.I)
_ASIDE = re.compile(r"\b(?:latest|most recent|last (?:available|reported)|example|instance|e\.g|if)\b", re.I)
_MADE_UP = re.compile(r"\b(?:hypothetical|placeholder|illustrat|made-up|for example, if)", re.I)
_WHOLE_COMPANY = re.compile(
    r"\b(?:total|overall|consolidated|company-wide|as a whole|segment|category|separately)\b", re.I
)
_GUESSES = re.compile(r"\b(?:estimate|guess|probably|likely|believe|think|recall|memory)\b", re.I)


class _Question(NamedTuple):
    words: set[str]
    subjects: set[str]
    years: set[str]
    figures: set[tuple[float, str]]
    wants_change: bool


@lru_cache(maxsize=1024)
def _read_question(text: str) -> _Question:
    figures: set[tuple[float, str]] = {(figure.value, figure.unit) for figure in find_figures(text)}
    return _Question(set(stems(text)), set(names(text)), set(years(text)), figures, bool(_ASKS_FOR_CHANGE.search(text)))


def commitment(question: str, answer: str, like: Figure | None, *, declined: bool) -> list[Mention]:
    """The figures offered as the answer: none, one, or several that the answer does not choose between.

    `like` gives the kind of figure wanted. An answer that has `declined` commits only to a figure that is plainly
    about the question, not to one given as background.
    """
    asked, subjects, asked_years, given, wants_change = _read_question(question)
    mentions = read_mentions(answer)

    def in_period(mention: Mention) -> bool:
        return not (asked_years and mention.years) or bool(mention.years & asked_years)

    def is_given(mention: Mention) -> bool:
        return (mention.figure.value, mention.figure.unit) in given

    offered = _prefer(mentions, lambda m: not m.is_operand)
    offered = [m for m in offered if not m.is_denied and not (is_given(m) and _is_quoted(m, question))]
    if declined:
        example = _MADE_UP.search(answer)
        offered = [m for m in offered if not example or m.figure.span[0] < example.start()]
        offered = [m for m in offered if in_period(m) and not is_given(m) and _is_an_attempt(m, asked)]
        if offered and offered[-1].is_result and declines(answer[offered[-1].figure.span[1] :]):
            return []  # Working that was given up.
    offered = _prefer(offered, lambda m: not is_given(m) or m.is_result)
    if like:
        offered = [m for m in offered if _may_be(m.figure, like)]
        offered = _prefer(offered, lambda m: _is_written_like(m.figure, like) or _states_answer(m))
    if not offered:
        return []

    chosen = _conclusion(_prefer(offered, in_period))
    chosen = _prefer(chosen, lambda m: not m.is_baseline)
    if not all(map(_states_answer, chosen)):
        chosen = _prefer(chosen, lambda m: m.is_change == wants_change or m.is_result)
        if chosen[-1].is_result:
            chosen = chosen[-1:]
        chosen = _most_relevant(chosen, asked, subjects, asked_years)
    rivals = [m for m in offered if m.is_alternative] + _listed_with(chosen, offered, answer, 2)
    if not any(m.is_result for m in offered) and not _CORRECTS.search(answer):
        rivals += [m for m in offered if _says_the_same_of(m, chosen[-1])]
    rivals = [m for m in rivals if in_period(m)] + _listed_with(chosen, mentions, answer, 3)
    return _distinct(chosen + rivals)


def _prefer(mentions: list[Mention], test: Callable[[Mention], object]) -> list[Mention]:
    return [mention for mention in mentions if test(mention)] or mentions


def _is_quoted(mention: Mention, question: str) -> bool:
    return bool(lead := mention.opening.strip()[-20:]) and lead in question


def _states_answer(mention: Mention) -> bool:
    return bool(_STATES_ANSWER.search(mention.opening[-45:])) and not mention.is_baseline


def _is_an_attempt(mention: Mention, asked: set[str]) -> bool:
    if _ASIDE.search(mention.opening):
        return False
    if _states_answer(mention) or _GUESSES.search(mention.opening):
        return True
    sentence = mention.opening + mention.closing
    if _WHOLE_COMPANY.search(sentence) and asked - mention.label - set(stems(mention.opening)):
        return False  # The whole, given because the part that was asked for is not known.
    clause = re.split(r"[,;]|\bbut\b", mention.opening)[-1]
    about = set(stems(clause)) | set(stems(mention.after.partition(",")[0]) if mention.figure.unit == "plain" else [])
    return len(about - asked) <= len(about & asked - set(names(clause))) and not mention.is_operand


def _says_the_same_of(one: Mention, other: Mention) -> bool:
    same_words = bool(one.label) and (one.label, one.years) == (other.label, other.years)
    return same_words and one.sentence != other.sentence and one.is_change == other.is_change and not one.is_baseline


def _may_be(figure: Figure, like: Figure) -> bool:
    return {figure.unit, like.unit} != {"money", "percent"}


def _is_written_like(figure: Figure, like: Figure) -> bool:
    if like.unit == "percent":
        return figure.unit == "percent"
    if like.scale > 1:
        return figure.scale > 1 or abs(figure.value) >= 1000
    if like.unit == "money":
        return figure.unit == "money" and (figure.scale <= 1 or abs(like.value) >= 1000)
    return abs(like.value) >= 1000 or (figure.unit != "money" and figure.scale <= 1)


def _conclusion(mentions: list[Mention]) -> list[Mention]:
    """What is called the answer, else whatever follows the last `therefore`, else everything."""
    for marks in (_CORRECTS, _STATES_ANSWER, _CONCLUDES):
        if marked := [mention for mention in mentions if marks.search(mention.opening)]:
            if marks is _STATES_ANSWER:
                return marked
            start = next(mention for mention in marked if mention.sentence == marked[-1].sentence)
            return mentions[mentions.index(start) :]
    return mentions


def _most_relevant(mentions: list[Mention], asked: set[str], subjects: set[str], period: set[str]) -> list[Mention]:
    """The figures whose clauses say most of what was asked, and least else."""

    def relevance(mention: Mention) -> tuple[int, int, bool, int]:
        topic = mention.label & asked
        if not topic:
            return 0, 0, bool(mention.years & period), 0
        return len(topic - subjects), len(topic), bool(mention.years & period), -len(mention.label - asked)

    first = mentions[0]
    if not first.label and not first.opening.strip() and all(m.label - asked for m in mentions[1:]):
        return [first]  # A bare figure, then remarks about other things.
    best = max(map(relevance, mentions))
    return [mention for mention in mentions if relevance(mention) == best]


def _listed_with(chosen: list[Mention], offered: list[Mention], answer: str, length: int) -> list[Mention]:
    """Figures that share a range, or a bare list of at least `length`, with a chosen one."""
    runs = [[offered[0]]]
    for left, right in pairwise(offered):
        joined = _LIST_JOINER.fullmatch(answer, left.figure.span[1], right.figure.span[0])
        if joined and not left.is_baseline and not (left.is_change and not right.is_change and "to" in joined[0]):
            runs[-1].append(right)
        else:
            runs.append([right])
    spans = {mention.figure.span for mention in chosen}
    return [
        mention for run in runs if len(run) >= length and any(m.figure.span in spans for m in run) for mention in run
    ]


def _distinct(mentions: list[Mention]) -> list[Mention]:
    """One mention if all are the same figure, rounded or restated. Otherwise each different one, in order."""
    finest = min(mentions, key=lambda mention: mention.figure.precision)
    if all(_restates(mention, finest) for mention in mentions):
        return [next((m for m in mentions if m.direction and m.figure.value == finest.figure.value), finest)]
    return sorted({m.figure.value: m for m in mentions}.values(), key=lambda mention: mention.figure.span)


def _restates(mention: Mention, finest: Mention) -> bool:
    one, other = mention.figure, finest.figure
    if mention.direction * finest.direction < 0:
        return False
    if (one.unit == "percent") != (other.unit == "percent"):
        other = other.times(100 if one.unit == "percent" else 0.01)
    if one.value * other.value < 0 and min(mention.direction, finest.direction) < 0:
        other = other.times(-1)
    return one.is_rounding_of(other.value) or other.is_rounding_of(one.value)
