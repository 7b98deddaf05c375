"""Reads the words around each figure in an answer, to learn what part it plays."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from agent_kit.figures import Figure, find_figures
from green_agent.judge.layout import Layout
from green_agent.judge.words import DOWN, UP, direction, stems, years

_REACH = 200
"""How many characters around a figure can bear on it. The bound keeps time linear."""
_ABOUT = r"(?:(?:about|approximately|around|roughly|nearly|almost|some|just|only|over|an?|the|exactly) |~ ?){0,3}"


def _before(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})[ (]{{0,3}}{_ABOUT}\+?\Z", re.I)


_SENTENCE_END = re.compile(
    r"(?=[.!?])(?<!\bvs)(?<!\bInc)(?<!\bCorp)(?<!\bCo)(?<!U\.S)(?<!approx)[.!?](?=\s)(?! No\b[.,])|\n(?<![:=\n]\n)"
)
_CLAUSE_END = re.compile(
    r"[;(]|,(?! ?(?:19|20)\d\d\b)|\b(?:and|but|while|whereas|versus|vs|compared|against|which|to(?= \Z))\b", re.I
)
_OPERATOR_BEFORE = re.compile(
    r"(?:[/÷*\u00d7^]|[\w%)] (?:[-+x\u2212]|minus|plus)|(?:divid|multipl)\w{1,4} by)[ (]{0,4}\Z"
    r"|\bminus [A-Za-z' ]{1,40}\Z"
)
_OPERATOR_AFTER = re.compile(
    r"[ )]{0,4}(?:[/÷*\u00d7^+]|[-x\u2212] |minus|plus|divided by|multiplied by)[ (]{0,4}-?[$\d]"
    r"| (?:minus|divided by|multiplied by) "
)
_RESULT = _before(r"[=≈]|\bequals|\bgives(?: us)?|\bwe get|\bleav(?:es|ing)")
_NEGATED = _before(
    r"(?:\bnot|n't|\bnever|\bcannot)(?: (?:be|been|have|equal|to|reach|report|total|earn|grow|by|at|of)){0,3}"
    r"|\b(?:rather than|instead of|other than|anything but|neither|nor|nowhere near|far from)"
    r"|(?:\b(?:false|wrong|incorrect|untrue|not true|not the case) (?:to say )?that"
    r"|(?:not|n't) (?:think|believe)|\bi doubt)[^,;]{0,90}"
)
_MAY_NEGATE = re.compile("no[trw]|n't|never|than|instead|but|neither|far from|false|wrong|incorrect|untrue|doubt")
"""Every phrase above holds one of these, which are quicker to look for."""
_DISOWNED = re.compile(
    r"\W{0,3}(?:(?:which|that|this) )?(?:is|was|would be)(?: not\b|n't| (?:wrong|incorrect|false))|\? No"
)
_BOUND = _before(r"\b(?:(?:more|less|greater|higher|lower) than|at (?:least|most))|\A(?:up to|under)|[<>±]|\+/-")
_BASELINE = _before(r"\b(?:from|compared (?:to|with)|versus|vs\.?|against|on (?:\w{1,12} ){1,3}of|out of)")
_HEDGE = _before(
    r"\b(?:or|maybe|perhaps|possibly|alternatively|either|(?:could|might|may) (?:\w{1,8} )?(?:be|have been))"
    r"(?:,? (?:it|is|was|else|even|maybe|perhaps|possibly|by)){0,3},?"
)
_CHANGE_BEFORE = _before(
    rf"\b(?:by|{UP}|{DOWN}|(?:{UP}|{DOWN}|difference|change|gap)(?: rate)?(?: of|:)"
    rf"|(?:difference|change|gap|growth|increase|decrease|decline|drop|left|remain\w{{3}})\b"
    rf"[^,;]{{0,120}}(?:\bis|\bwas|[:=]))"
)
_LEFT_OVER = re.compile(r" (?:(?:is |are )?left|extra|remain\w{1,3}|difference|gap)\b")
_CHANGE_AFTER = re.compile(
    rf" (?:(?:year[ -](?:over|on)[ -]year|yoy|net|operating|revenue|sales) )?({UP}|{DOWN})\b(?! or )", re.I
)
_LOSS_BEFORE = _before(
    r"(?<!or )(?<!/)\b(?:net|operating|pre-?tax|diluted|basic) loss\b(?:(?! by | from |income|profit)[^,;]){0,70}"
    r"(?:\b(?:was|were|is|of|to|at|totall?ed|reached)|:)|\b(?:was|is|of) minus"
)
_LOSS_AFTER = re.compile(r"(?: \(|, )(?:an? )?(?:net )?loss[).,]")
_REMARK = re.compile(
    r"\W{0,4}(?:(?:for|by|in|as a) (?:comparison|context|reference)|(?:sanity |cross-?|quick )?check\b"
    r"|if you (?:meant?|want|prefer|need|are asking))",
    re.I,
)
_YEAR_BEFORE = r"(?:the (?:prior|previous|preceding) (?:fiscal )?year|(?:the|a) year (?:before|earlier|ago))"
_OF_YEAR_BEFORE = re.compile(rf"(?: growth)?(?: in| for)? {_YEAR_BEFORE}", re.I)
_DIRECTION_BEFORE = _before(
    rf"\b({UP}|{DOWN})(?:(?: (?!to\b|from\b)[\w'-]{{1,20}}){{0,8}} by| \w{{1,12}}ly|(?: rate)?(?: of|:| was| is)"
    rf"| (?:in|for) [^,;]{{1,60}}(?: of| was| is))?"
)
_MOVE_OF = _before(rf"\ban? ({UP}|{DOWN}) of")
_BOTH_WAYS = _before(rf"\b(?:{UP} or {DOWN}|{DOWN} or {UP})(?: by| of)?")
_RESTATED = re.compile(r",? or |,? ?\(")
_MOVED = re.compile(rf"\b({UP}|{DOWN}) from\b", re.I)


@dataclass(frozen=True, eq=False)
class Mention:
    """A figure in its sentence. Its properties are read only when asked for, since most figures are soon ruled out."""

    figure: Figure
    sentence: int
    opening: str
    """Its sentence, up to the figure."""
    closing: str
    """Its sentence, after the figure."""
    before: str
    """The part of `opening` after the previous figure."""
    after: str
    """The part of `closing` before the next figure."""
    previous: "Mention | None"
    section_years: frozenset[str]

    @cached_property
    def label(self) -> frozenset[str]:
        """The content words of its clause: what it is a figure of."""
        named = self.opening.partition("=")[0] if self.before != self.opening and self.is_result else ""
        return frozenset(stems(f"{'' if find_figures(named) else named} {self._lead} {self._tail}"))

    @cached_property
    def years(self) -> frozenset[str]:
        listed = years(self.opening + self.closing) if "respectively" in self.closing else []
        if listed:
            return frozenset(listed[len(find_figures(self.opening)) :][:1])
        return (
            frozenset(years(self._tail) or years(self._lead.rpartition(";")[2]) or years(self.before))
            or self.section_years
        )

    @cached_property
    def direction(self) -> int:
        """-1 for `fell 4%` or `a loss of $4`, 1 for `rose 4%`, else 0."""
        if self.previous and _RESTATED.fullmatch(self.before) and self.figure.unit == "percent":
            return self.previous._own_direction or self._own_direction  # fell $4 million, or 4%
        return self._own_direction

    @cached_property
    def is_operand(self) -> bool:
        return bool(_OPERATOR_AFTER.match(self.closing) or _OPERATOR_BEFORE.search(self.opening[-48:]))

    @cached_property
    def is_result(self) -> bool:
        return bool(_RESULT.search(self.before[-40:]))

    @cached_property
    def is_denied(self) -> bool:
        """Negated, or given only as a bound or with both signs."""
        near = self.before[-40:]
        if _DISOWNED.match(self.closing) or _BOUND.search(near) or (" or " in near and _BOTH_WAYS.search(near)):
            return True
        return bool(_MAY_NEGATE.search(self.before.lower()) and _NEGATED.search(self.before))

    @cached_property
    def is_baseline(self) -> bool:
        return bool(_BASELINE.search(self.before[-60:]))

    @cached_property
    def is_remark(self) -> bool:
        """Given for comparison, as a check, for another case than the question's, or of the year before."""
        return bool(
            _REMARK.match(self.opening) or _OF_YEAR_BEFORE.match(self.after) or "would have been" in self.before
        )

    @cached_property
    def is_change(self) -> bool:
        return bool(
            _CHANGE_BEFORE.search(self.before) or _CHANGE_AFTER.match(self.after) or _LEFT_OVER.match(self.after)
        )

    @cached_property
    def is_alternative(self) -> bool:
        return bool(_HEDGE.search(self.before[-60:]))

    @property
    def _lead(self) -> str:
        return self.before if self.before == self.opening else str(_CLAUSE_END.split(self.before)[-1])

    @property
    def _tail(self) -> str:
        tail, *rest = _CLAUSE_END.split(self.after)
        # Words that run straight on to the next figure describe that one.
        return str(tail) if rest or self.after == self.closing else ""

    @cached_property
    def _own_direction(self) -> int:
        match = (
            _CHANGE_AFTER.match(self.after)
            or _MOVE_OF.search(self.before[-40:])
            or _DIRECTION_BEFORE.search(self.before)
        )
        if not match and self.before.endswith((" by ", "change of ", "difference of ", ", or ")):
            match = _MOVED.search(self.opening)
        if match:
            return direction(match[1])
        return -bool(
            self.figure.unit != "percent" and (_LOSS_BEFORE.search(self.before) or _LOSS_AFTER.match(self.after))
        )


def read_mentions(text: str) -> list[Mention]:
    figures = find_figures(text)
    breaks = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    edges = [0, *(edge for figure in figures for edge in figure.span), len(text)]
    layout = Layout(text)
    text = text.replace("\n", " ")
    mentions: list[Mention] = []
    for index, figure in enumerate(figures):
        start, end = figure.span
        sentence = bisect_right(breaks, start)
        first, last = max(breaks[sentence - 1], start - _REACH), min(breaks[sentence], end + _REACH)
        heading = ""
        if cell := layout.cell_at(start):
            first, last, heading = max(first, cell.start), min(last, cell.end), cell.heading
        before, after = text[max(first, edges[2 * index]) : start], text[end : min(last, edges[2 * index + 3])]
        previous = mentions[-1] if mentions else None
        opening, closing = heading + text[first:start], text[end:last]
        before = opening if edges[2 * index] <= first else before
        mentions.append(Mention(figure, sentence, opening, closing, before, after, previous, layout.years_at(start)))
    return mentions
