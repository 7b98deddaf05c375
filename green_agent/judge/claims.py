"""The figures that an answer in words stands behind, and whether they are a reference's or a criterion's."""

import re
from itertools import pairwise

from agent_kit.figures import Figure, find_figures, stated_scale
from green_agent.judge.mentions import Mention, read_mentions
from green_agent.judge.tolerance import agrees, readings
from green_agent.judge.words import PAID_OUT, direction, has_fall, stems

ASKS_FOR_AMOUNT = re.compile(r"\bhow (?:much|many)\b|\bamount\b|\b(?:its|the|what) (?:figure|percentage)\b", re.I)
_BARE_JOINER = re.compile(r"[\s,;*•-]{0,8}(?:(?:and|or)\s{1,3})?", re.I)
_TABLE_SCALES = (1e3, 1e6)


class Claims:
    """Leaves out figures that are one side of a hedge, or part of a list that `expected` does not explain."""

    def __init__(self, answer: str, expected: str) -> None:
        self._scale = stated_scale(answer)
        self._expected_scale = stated_scale(expected)
        self._expected = find_figures(expected)
        mentions = read_mentions(answer)
        spare = len(mentions) - len({figure.value for figure in self._expected})
        is_stuffed = spare > 3 and len(set(stems(answer))) < min(len(mentions) // 2, 4)
        guesses = {id(mention) for mention in self._guesses(mentions, answer)}
        self.mentions = [] if is_stuffed else [mention for mention in mentions if id(mention) not in guesses]

    def matching(self, wanted: Mention, margin: float = 0) -> list[Mention]:
        """Those that give the wanted figure with its sign, within `margin` of it, and not for another year."""
        return [
            mention
            for mention in self.mentions
            if self._same_size(mention.figure, wanted.figure, margin)
            and _same_sign(mention, wanted)
            and (wanted.is_denied or not mention.is_denied)
            and not _of_other_years(mention, wanted)
        ]

    def misstating(self, wanted: Mention) -> list[Mention]:
        """Those that have the wanted digits at another scale or sign, or another value in the very same words."""
        right = self.matching(wanted)
        return [
            mention
            for mention in self.mentions
            if mention.figure.unit == wanted.figure.unit
            and (wanted.is_denied or not mention.is_denied)
            and mention not in right
            and (_is_a_slip(mention, wanted) or _says_the_same_of(mention, wanted))
        ]

    def slips_on(self, wanted: Mention) -> bool:
        """Whether it gives the wanted digits only at another scale or with another sign."""
        return not self.matching(wanted) and any(_is_a_slip(mention, wanted) for mention in self.misstating(wanted))

    def _same_size(self, figure: Figure, wanted: Figure, margin: float = 0) -> bool:
        targets = [wanted]
        if wanted.scale == 1 and wanted.unit in ("money", "plain"):
            if self._expected_scale:
                targets.append(wanted.times(self._expected_scale))
            elif figure.scale > 1 and figure.unit == "money" and _has_lost_its_heading(wanted):
                targets += [wanted.times(scale) for scale in _TABLE_SCALES]
        return any(
            agrees(reading, target) or abs(abs(reading.value) - abs(target.value)) <= margin * 1.000001
            for target in targets
            for reading in readings(figure, target, self._scale)
        )

    def _guesses(self, mentions: list[Mention], answer: str) -> list[Mention]:
        runs = [mentions[:1]]
        guesses = []
        for left, right in pairwise(mentions):
            alike = left.figure.unit == right.figure.unit
            is_hedge = alike and right.is_alternative and len(right.before) < 30
            if is_hedge and self._is_expected(left) != self._is_expected(right):
                guesses += [] if self._same_size(left.figure, right.figure) else [left, right]
            if alike and _BARE_JOINER.fullmatch(answer, left.figure.span[1], right.figure.span[0]):
                runs[-1].append(right)
            else:
                runs.append([right])
        for run in runs:
            is_a_series = run and "respectively" in run[-1].closing
            if len(run) >= 3 and not is_a_series and 2 * sum(map(self._is_expected, run)) <= len(run):
                guesses += run
        return guesses

    def _is_expected(self, mention: Mention) -> bool:
        return any(self._same_size(mention.figure, figure) for figure in self._expected)


def figure_fault(question: str, reference: str, answer: str) -> str | None:
    """What arithmetic alone finds wrong with an answer to a reference in words, whoever grades the words."""
    given = {figure.value for figure in find_figures(question)}
    wanted = [mention for mention in read_mentions(reference) if mention.figure.value not in given]
    if not wanted:
        return None
    claims = Claims(answer, reference)
    if slip := next(filter(claims.slips_on, wanted), None):
        return f"Gives the reference's {slip.figure.text} at another scale or with another sign."
    is_the_point = len(wanted) == 1 and len(stems(reference)) <= 12 and ASKS_FOR_AMOUNT.search(question)
    if is_the_point and not claims.matching(wanted[0]):
        return f"Does not commit to the reference's {wanted[0].figure.text}."
    return None


def sign_is_open(wanted: Mention) -> bool:
    """Whether it may be written with or without a minus: an outflow, a fall's size, or a line with a hyphen bullet."""
    if wanted.figure.value < 0:
        return not wanted.opening and wanted.sentence > 1 and wanted.figure.text[0] == "-" and bool(stems(wanted.after))
    is_level = wanted.is_baseline or wanted.before.endswith(" to ")
    near = wanted.opening[-60:] + wanted.closing[:20]
    return wanted.direction == 0 and not is_level and (has_fall(near) or bool(PAID_OUT.search(near)))


def _has_lost_its_heading(figure: Figure) -> bool:
    """`2,865,507` and `$8,113.3` are amounts of money only in a table of thousands or millions."""
    return abs(figure.value) >= 1000 and (figure.unit == "plain" or figure.precision == 0.1)


def _sign(mention: Mention) -> int:
    return -1 if mention.figure.value < 0 else mention.direction


def _same_sign(mention: Mention, wanted: Mention) -> bool:
    said, expected = _sign(mention), _sign(wanted)
    if said == expected or wanted.figure.value == 0 or sign_is_open(wanted):
        return True
    sentence = mention.opening + mention.closing
    if expected < 0:
        return said == 0 and (has_fall(sentence) or bool(PAID_OUT.search(sentence)))
    if expected > 0:
        return said == 0 and direction(sentence) >= min(direction(wanted.opening + wanted.closing), 0)
    return mention.figure.value > 0


def _of_other_years(mention: Mention, wanted: Mention) -> bool:
    return bool(mention.years and wanted.years and not mention.years & wanted.years and not mention.is_change)


def _is_a_slip(mention: Mention, wanted: Mention) -> bool:
    figure, target = mention.figure, wanted.figure
    if not target.value or _of_other_years(mention, wanted):
        return False
    if figure.value < 0 < target.value and target.is_rounding_of(-figure.value):
        return True
    return any(target.is_rounding_of(figure.value * factor) for factor in (1e3, 1e-3))


def _says_the_same_of(mention: Mention, wanted: Mention) -> bool:
    same = (mention.label, mention.years, mention.is_change) == (wanted.label, wanted.years, wanted.is_change)
    return same and bool(wanted.label or wanted.years)
