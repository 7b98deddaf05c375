"""Reads the words around each figure in an answer, to learn what part it plays."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from agent_kit.figures import Figure, find_figures
from green_agent.judge.words import DOWN, UP, direction, stems, years

_REACH = 200
"""How many characters around a figure can bear on it. The bound keeps time linear."""
_ABOUT = r"(?:(?:about|approximately|around|roughly|nearly|almost|some|just|only|over|an?|the|exactly) |~ ?){0,3}"


def _before(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})[ (]{{0,3}}{_ABOUT}\+?\Z", re.I)


_SENTENCE_END = re.compile(r"(?<!\bvs)(?<!\bInc)(?<!\bCorp)(?<!\bCo)(?<!U\.S)(?<!approx)[.!?](?=\s)|(?<![:=\n])\n")
_CLAUSE_END = re.compile(
    r"[;(]|,(?! ?(?:19|20)\d\d\b)|\b(?:and|but|while|whereas|versus|vs|compared|against|which|to(?= \Z))\b", re.I
)
_OPERATOR_BEFORE = re.compile(
    r"(?:[/÷*\u00d7^]|[\w%)] (?:[-+x\u2212]|minus|plus)|(?:divided|multiplied) by)[ (]{0,4}\Z"
)
_OPERATOR_AFTER = re.compile(
    r"[ )]{0,4}(?:[/÷*\u00d7^+]|[-x\u2212] |minus|plus|divided by|multiplied by)[ (]{0,4}-?[$\d]"
)
_RESULT = _before(r"[=≈]|\bequals|\bgives(?: us)?|\bwe get")
_NEGATED = _before(
    r"(?:\bnot|n't|\bnever|\bcannot)(?: (?:be|been|have|equal|to|reach|report|total|earn|grow|by|at|of)){0,3}"
    r"|\b(?:rather than|instead of|other than|anything but|neither|nor|nowhere near|far from)"
    r"|(?:\b(?:false|wrong|incorrect|untrue|not true|not the case) (?:to say )?that|(?:not|n't) (?:think|believe))[^,;]{0,90}"
)
_DISOWNED = re.compile(
    r"\W{0,3}(?:(?:which|that|this) )?(?:is|was|would be)(?: not\b|n't| (?:wrong|incorrect|false))|\? No"
)
_BOUND = _before(r"\b(?:(?:more|less|greater|higher|lower) than|at (?:least|most))|[<>]")
_BASELINE = _before(r"\b(?:from|compared (?:to|with)|versus|vs\.?|against|on (?:\w{1,12} ){1,3}of|out of)")
_HEDGE = _before(
    r"\b(?:or|maybe|perhaps|possibly|alternatively|either|(?:could|might|may) (?:\w{1,8} )?(?:be|have been))"
    r"(?:,? (?:it|is|was|else|even|maybe|perhaps|possibly|by)){0,3},?"
)
_CHANGE_BEFORE = _before(
    rf"\b(?:by|{UP}|{DOWN}|(?:{UP}|{DOWN}|difference|change|gap)(?: rate)?(?: of|:)"
    rf"|(?:difference|change|gap|growth|increase|decrease|decline|drop)\b[^,;]{{0,120}}(?:\bis|\bwas|[:=]))"
)
_CHANGE_AFTER = re.compile(rf" (?:(?:year[ -]over[ -]year|yoy|net|operating|revenue|sales) )?({UP}|{DOWN})\b", re.I)
_DIRECTION_BEFORE = _before(
    rf"\b({UP}|{DOWN})(?:(?: (?!to\b|from\b)[\w'-]{{1,20}}){{0,8}} by| \w{{1,12}}ly|(?: rate)?(?: of|:| was| is)"
    rf"| (?:in|for) [^,;]{{1,60}}(?: of| was| is))?"
)
_MOVED = re.compile(rf"\b({UP}|{DOWN}) from\b", re.I)


@dataclass(frozen=True, slots=True)
class Mention:
    figure: Figure
    sentence: int
    opening: str
    """Its sentence, up to the figure."""
    closing: str
    """Its sentence, after the figure."""
    label: frozenset[str]
    """The content words of its clause: what it is a figure of."""
    years: frozenset[str]
    direction: int
    """-1 for `fell 4%` or `a loss of $4`, 1 for `rose 4%`, else 0."""
    is_operand: bool
    is_result: bool
    is_denied: bool
    """Negated, or given only as a bound."""
    is_baseline: bool
    is_change: bool
    is_alternative: bool


def read_mentions(text: str) -> list[Mention]:
    figures = find_figures(text)
    breaks = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    edges = [0, *(edge for figure in figures for edge in figure.span), len(text)]
    mentions: list[Mention] = []
    for index, figure in enumerate(figures):
        start, end = figure.span
        sentence = bisect_right(breaks, start)
        first, last = max(breaks[sentence - 1], start - _REACH), min(breaks[sentence], end + _REACH)
        opening, closing = text[first:start].replace("\n", " "), text[end:last]
        before = text[max(first, edges[2 * index]) : start].replace("\n", " ")
        after = text[end : min(last, edges[2 * index + 3])]
        tail, *rest = _CLAUSE_END.split(after)
        if not rest and edges[2 * index + 3] < last:
            tail = ""  # The words run straight on to the next figure, and describe that one.
        lead = before if edges[2 * index] <= first else _CLAUSE_END.split(before)[-1]
        moved = _direction(before, after, opening)
        mentions.append(
            Mention(
                figure=figure,
                sentence=sentence,
                opening=opening,
                closing=closing,
                label=frozenset(stems(f"{lead} {tail}")),
                years=frozenset(years(tail) or years(lead) or years(before)),
                direction=moved,
                is_operand=bool(_OPERATOR_BEFORE.search(opening[-20:]) or _OPERATOR_AFTER.match(closing)),
                is_result=bool(_RESULT.search(before[-40:])),
                is_denied=bool(_NEGATED.search(before) or _DISOWNED.match(text, end) or _BOUND.search(before[-40:])),
                is_baseline=bool(_BASELINE.search(before[-60:])),
                is_change=bool(_CHANGE_BEFORE.search(before) or _CHANGE_AFTER.match(after)),
                is_alternative=bool(_HEDGE.search(before[-60:])),
            )
        )
    return mentions


def _direction(before: str, after: str, opening: str) -> int:
    if match := _CHANGE_AFTER.match(after) or _DIRECTION_BEFORE.search(before):
        return direction(match[1])
    if re.search(r"(?:\bby|(?:change|difference) of|, or) \Z", before) and (match := _MOVED.search(opening)):
        return direction(match[1])
    return 0
