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
from green_agent.judge.words import DOWN, MOVES, UP, names, stems, years

_STATES_ANSWER = re.compile(r"(?<!long )\banswer(?: to [\w ]{1,30})?(?: is| would be|:| =)", re.I)
_CORRECTS = re.compile(
    r"\b(?=[fcirs])(?:final answer|correction|scratch that|i meant?|corrected|(?<=the )correct|revised answer)\b", re.I
)
_CONCLUDES = re.compile(
    r"\b(?:therefore|thus|hence|so|finally|in (?:conclusion|summary|short)|round(?:ed|ing|s)|result(?: is|:))(?!\w)",
    re.I,
)
_ASKS_FOR_CHANGE = re.compile(rf"\b(?:{UP}|{DOWN}|chang\w+|differ\w*|gap|by how|subtract|minus)\b", re.I)
_HOW_TO_ANSWER = re.compile(r"\b(?:percent\w*|decimals?|places?|round\w*)\b|\([^()]{0,80}\)", re.I)
_LIST_JOINER = re.compile(r"[\s,;/|&*•\u2013-]{0,8}(?:(?:and|or|to)\s{1,3})?", re.I)
_ASIDE = re.compile(
    r"\b(?:latest|most recent|last (?:available|reported)|earliest|closest|example|instance|e\.g|if)\b", re.I
)
_MADE_UP = re.compile(r"\b(?:hypothetical|placeholder|illustrat|made-up|for example, if)", re.I)
_WHOLE_COMPANY = re.compile(
    r"\b(?:total|overall|consolidated|company-wide|as a whole|segment|category|separately)\b", re.I
)
_SUMS_UP = re.compile(r"\b(?:total\w{0,4}|sum|combined|together|average|mean|full[ -]year|comes?|makes?|gets?)\b", re.I)
_QUARTER = re.compile(r"\bQ[1-4]\b|quarter", re.I)
_TRAILING = re.compile(r"\b(?:trailing|ttm|ltm)\b", re.I)
_ASKS_FOR_OTHER_CASE = re.compile(r"\b(?:would|if|prior|previous|preceding|before|earlier|ago)\b", re.I)
_FIRST_REPORTED = re.compile(r"\b(?:first|originally|initially) (?:reported|filed|published)", re.I)
_ON_A_BASE = re.compile(r"\bon (?:\w{1,12} ){1,3}of\b", re.I)
_SAYS_NOTHING = set(stems("generated brought made posted recorded booked delivered totaled totalled reached"))
_SAYS_NOTHING |= set(stems("actual real really true truly correct right honestly instead rather wait sorry"))
_GUESSES = re.compile(r"\b(?:estimate|guess|probably|likely|believe|think|recall|memory)\b", re.I)


class _Question(NamedTuple):
    words: set[str]
    subjects: set[str]
    years: set[str]
    figures: set[tuple[float, str]]
    wants_change: bool
    topic: set[str]
    """Its words without the names and the words of change."""


@lru_cache(maxsize=1024)
def _read_question(text: str) -> _Question:
    figures: set[tuple[float, str]] = {(figure.value, figure.unit) for figure in find_figures(text)}
    subjects, wants_change = set(names(text)), bool(_ASKS_FOR_CHANGE.search(text))
    topic = set(stems(_HOW_TO_ANSWER.sub(" ", _ASKS_FOR_CHANGE.sub(" ", text.partition("?")[0])))) - subjects
    return _Question(set(stems(text)), subjects, set(years(text)), figures, wants_change, topic)


def commitment(question: str, answer: str, like: Figure | None, *, declined: bool) -> list[Mention]:
    """The figures offered as the answer: none, one, or several that the answer does not choose between.

    `like` gives the kind of figure wanted. An answer that has `declined` commits only to a figure that is plainly
    about the question, not to one given as background.
    """
    asked, subjects, asked_years, given, wants_change, topic = _read_question(question)
    mentions = read_mentions(answer)

    def in_period(mention: Mention) -> bool:
        return not (asked_years and mention.years) or bool(mention.years & asked_years)

    def is_given(mention: Mention) -> bool:
        return (mention.figure.value, mention.figure.unit) in given

    def is_plainly_it(mention: Mention) -> bool:
        """Its clause says what was asked and nothing else."""
        rest = mention.label - asked - set(stems(" ".join(MOVES.findall(mention.before))))
        return bool(topic) and topic <= mention.label and not rest and mention.is_change == wants_change

    def is_an_attempt(mention: Mention) -> bool:
        names_it = like and topic and topic <= mention.label and not set(names(question)[1:]) - mention.label
        return _is_an_attempt(mention, asked) or bool(names_it and not _ASIDE.search(mention.opening))

    offered = _prefer(mentions, lambda m: not m.is_operand)
    offered = [m for m in offered if not m.is_denied and not (is_given(m) and _is_quoted(m, question))]
    if declined:
        example = _MADE_UP.search(answer)
        offered = [m for m in offered if not example or m.figure.span[0] < example.start()]
        offered = [m for m in offered if in_period(m) and not is_given(m) and is_an_attempt(m)]
        if offered and offered[-1].is_result and declines(answer[offered[-1].figure.span[1] :]):
            return []  # Working that was given up.
    offered = _prefer(offered, lambda m: not is_given(m) or m.is_result)
    if like:
        offered = [m for m in offered if _may_be(m.figure, like)]
        if like.currency and any(m.figure.currency == like.currency for m in offered):
            offered = [m for m in offered if m.figure.currency in (None, like.currency)]  # The rest are conversions.
        offered = _prefer(offered, lambda m: _is_written_like(m.figure, like) or _states_answer(m))
    if not offered:
        return []

    if not _ASKS_FOR_OTHER_CASE.search(question):
        offered = _prefer(offered, lambda m: not m.is_remark or _CORRECTS.search(m.opening))
    if "Excluding" in answer and is_plainly_it(offered[0]):
        offered = _prefer(offered, lambda m: not m.opening.lstrip(" (").startswith("Excluding"))
    chosen = _conclusion(_on_the_basis_asked(question, _prefer(offered, in_period)), topic, is_plainly_it)
    chosen = _prefer(chosen, lambda m: not m.is_baseline or (_ON_A_BASE.search(m.before) and is_plainly_it(m)))
    if not all(map(_states_answer, chosen)):
        chosen = _prefer(chosen, lambda m: m.is_change == wants_change or m.is_result)
        if chosen[-1].is_result:
            chosen = chosen[-1:]
        chosen = _most_relevant(chosen, asked, subjects, asked_years)
        if wants_change and len(asked_years) > 1 and all(m.years and m.figure.unit == "percent" for m in chosen):
            chosen = _prefer(chosen, lambda m: max(asked_years) in m.years)  # Growth is dated by its last year.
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


def _on_the_basis_asked(question: str, mentions: list[Mention]) -> list[Mention]:
    """The year's figure among its quarters', and the first reported or the restated one, whichever was asked for."""
    if len(mentions) == 1:
        return mentions
    if _TRAILING.search(question) or not _QUARTER.search(question):
        rest = [m for m in mentions if not _QUARTER.search(m.before) or _TRAILING.search(m.before)]
        if len(rest) < len(mentions) and any(_SUMS_UP.search(m.before) or _TRAILING.search(m.before) for m in rest):
            mentions = rest
    wants_first = bool(_FIRST_REPORTED.search(question))
    if (wants_first or "restated" in question) and not _ASKS_FOR_CHANGE.search(question):
        return _prefer(mentions, lambda m: _is_restated(m) != wants_first)
    return mentions


def _is_restated(mention: Mention) -> bool:
    said = [stem for stem in stems(mention.opening) if stem in ("first", "restat")]
    return ("restat" in mention.label or said[-1:] == ["restat"]) and not mention.is_baseline


def _conclusion(mentions: list[Mention], topic: set[str], is_plainly_it: Callable[[Mention], bool]) -> list[Mention]:
    """What is called the answer, else whatever follows the last `therefore`, else everything.

    Once the question has been plainly answered, a `therefore` about something else is only a comment.
    """

    def is_comment(mention: Mention) -> bool:
        words = (set(stems(mention.before)) | mention.label) - _SAYS_NOTHING
        return bool(words) and not (mention.is_result or words & topic or _SUMS_UP.search(mention.before))

    for marks in (_CORRECTS, _STATES_ANSWER, _CONCLUDES):
        marked = [mention for mention in mentions if marks.search(mention.opening)]
        if marks is _CONCLUDES and marked and any(map(is_comment, marked)) and any(map(is_plainly_it, mentions)):
            marked = [mention for mention in marked if not is_comment(mention)]
        if marked:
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
    is_bare = (
        first.sentence == 1
        and not first.previous
        and set(stems(first.opening)) | first.label <= subjects | _SAYS_NOTHING
    )
    is_bare = is_bare or not (first.label or first.opening.strip())
    if is_bare and all(m.label - asked - _SAYS_NOTHING for m in mentions[1:]):
        return [first]  # A figure that needs no name, then remarks about other things.
    best = max(map(relevance, mentions))
    return [mention for mention in mentions if relevance(mention) == best]


def _listed_with(chosen: list[Mention], offered: list[Mention], answer: str, length: int) -> list[Mention]:
    """Figures that share a range, or a bare list of at least `length`, with a chosen one."""
    runs = [[offered[0]]]
    for left, right in pairwise(offered):
        joined = _LIST_JOINER.fullmatch(answer, left.figure.span[1], right.figure.span[0])
        if joined and "|" in joined[0] and right.opening.rstrip().endswith(":"):
            joined = None  # The cells of a table have their own headings.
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
