"""Grades an answer against a reference that is a figure or a range."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from agent_kit.figures import Figure, stated_scale
from green_agent.judge.commitment import commitment
from green_agent.judge.mentions import Mention, read_mentions
from green_agent.judge.polarity import beat_or_miss
from green_agent.judge.sentences import evasion, split
from green_agent.judge.tolerance import agrees, readings
from green_agent.judge.verdict import Verdict
from green_agent.judge.words import DOWN, PAID_OUT, UP, direction, in_digits, names, stems

_UNIT_WORDS = re.compile(rf"\b(?:{UP}|{DOWN}|per|shares?|days?|times|diluted|range|net)\b", re.I)
_RANGE = re.compile(r" ?(?:[-\u2013]|to|and) ?")
_ASKS_FOR_WORDS = re.compile(r"(?:\A|[.?,:] |and )(?:which|who|why|is|was|did|does|do|has|have|are|were)\b", re.I)
_ASKS_FOR_PERCENT = re.compile(r"%|\bpercent", re.I)
_ASKS_EITHER_WAY = re.compile(r"\b(?:income|profit|earn\w*|chang\w+)\b[ (/]{1,2}(?:or )?(?:net )?loss|\bchange\b", re.I)
_DENIED_MOVE = re.compile(rf"(?:\bnot?|n't|\brather than|\binstead of) (?:\w{{1,10}} ){{0,2}}?(?:{UP}|{DOWN})\b", re.I)
_PLUS_OR_MINUS = re.compile(r",? ?\(?(?:±|\+/-|plus or minus) ?")
_OPENING = 400


@dataclass(frozen=True)
class Target:
    """The reference as figures: one, or the two ends of a range, in whole units and with their signs."""

    figures: tuple[Figure, ...]
    reference: str
    text: str
    """The reference, short enough for a reason."""
    result: str | None
    """`beat` or `miss`, if the reference says which."""
    correction: int
    """1 if the question assumes a fall and the reference says that it was a rise, -1 for the reverse, else 0."""


@lru_cache(maxsize=1024)
def read_target(question: str, reference: str) -> Target | None:
    """None unless the reference says nothing beyond its figure and the question's own words."""
    if reference.replace("-", "").rstrip(".").isalpha():
        reference = in_digits(reference)
    mentions = read_mentions(reference)
    if not 1 <= len(mentions) <= 2 or any(mention.is_denied for mention in mentions):
        return None
    first, last = mentions[0].figure, mentions[-1].figure
    if len(mentions) == 2 and not (
        _RANGE.fullmatch(reference, first.span[1], last.span[0]) and first.unit == last.unit
    ):
        return None
    rest = f"{reference[: first.span[0]]} {reference[last.span[1] :]}"
    if len(mentions) == 2 and mentions[0].is_baseline and not re.search(r"(?i)\brang|\bguid", question + rest):
        return None  # `From $5 to $4` is a change, and no range.
    words = set(stems(_UNIT_WORDS.sub(" ", rest)))
    if (
        words - set(stems(question))
        or (words and _ASKS_FOR_WORDS.search(question))
        or re.match(r"(?i)(yes|no)\b", rest)
    ):
        return None
    figures = tuple(_in_whole_units(mention, question) for mention in mentions)
    shown = reference.strip().rstrip(".") if len(reference) <= 40 else reference[first.span[0] : last.span[1]]
    results, way = beat_or_miss(reference), mentions[0].direction
    is_corrected = way * direction(" ".join(_DENIED_MOVE.findall(reference))) < 0 or way * direction(question) < 0
    correction = way if is_corrected and not results and not _ASKS_EITHER_WAY.search(question) else 0
    return Target(figures, reference, " ".join(shown.split()), results.pop() if len(results) == 1 else None, correction)


def grade_figure(
    question: str, target: Target, answer: str, *, declined: bool, context_scale: float | None
) -> Verdict | None:
    """None if the answer commits to no figure. `context_scale` is what a given table or an earlier turn states."""
    offered = commitment(question, answer, target.figures[0], declined=declined)
    if not offered and not declined and target.figures[0].precision == 1 and abs(target.figures[0].value) < 100:
        answer = in_digits(answer)
        offered = commitment(question, answer, target.figures[0], declined=False)
    if not offered:
        return None
    if len(target.figures) == 2:
        offered = _ends_of_margin(answer, offered) or offered
    said = " and ".join(_show(mention) for mention in offered[:3]) + (" and more" if len(offered) > 3 else "")
    if len(offered) > len(target.figures):
        reason = f"Gave {said} without choosing; the reference is {target.text}."
        return Verdict(verdict="incorrect", reason=reason, step="figure")
    result = _result_of(offered[0], question, answer) if target.result else set()
    if target.result and (result - {target.result} or not (result or _is_signed(offered[0], answer))):
        reason = f"Does not say that it was a {target.result}; the reference is {target.text}."
        return Verdict(verdict="incorrect", reason=reason, step="figure")
    unscaled = any(mention.figure.scale == 1 for mention in offered)
    scale = (stated_scale(answer) or stated_scale(question) or context_scale) if unscaled else None
    right = len(offered) == len(target.figures) and all(
        (
            _corrects(mention, answer, target.correction)
            if target.correction
            else _has_sign(mention, figure, question) or (result and mention.figure.value > 0)
        )
        and any(agrees(reading, figure) for reading in readings(mention.figure, figure, scale))
        for mention, figure in zip(offered, target.figures, strict=True)
    )
    if right and (why := evasion(answer[:_OPENING], target.reference)):
        return Verdict(verdict="incorrect", reason=why, step="figure")
    reason = f"Answered {said}; the reference is {target.text}."
    return Verdict(verdict="correct" if right else "incorrect", reason=reason, step="figure")


@lru_cache(maxsize=1024)
def asks_for_a_fall(question: str) -> bool:
    return direction(question) < 0 and not _ASKS_EITHER_WAY.search(question)


def _ends_of_margin(answer: str, offered: list[Mention]) -> list[Mention]:
    """`$7.1 billion, plus or minus $300 million` as a range, if the answer offers nothing outside it."""
    margins = [m for m in read_mentions(answer) if _PLUS_OR_MINUS.fullmatch(m.before)]
    if len(margins) != 1 or not (middle := margins[0].previous):
        return []
    centre, margin = middle.figure, margins[0].figure
    reach = margin.value * (centre.value / 100 if margin.unit == "percent" != centre.unit else 1)
    ends = [
        replace(centre, value=centre.value + way * reach, text=f"{centre.text} {sign} {margin.text}")
        for way, sign in ((-1, "-"), (1, "+"))
    ]
    if all(any(m.figure.is_rounding_of(known.value) for known in (centre, margin, *ends)) for m in offered):
        return [replace(middle, figure=end) for end in ends]
    return []


def _result_of(mention: Mention, question: str, answer: str) -> set[str]:
    """Beat or miss. If the figure's own sentence says which, sentences about other things do not count."""
    if not (own := beat_or_miss(mention.opening + mention.figure.text + mention.closing)):
        return beat_or_miss(answer)
    known = set(stems(f"{question} beat missed fell short below above exceeded guidance consensus estimates"))
    return own | beat_or_miss("\n".join(sentence for sentence in split(answer) if set(stems(sentence)) <= known))


def _in_whole_units(mention: Mention, question: str) -> Figure:
    """A reference written without a scale or a percent sign takes the question's."""
    figure = mention.figure.times(-1) if mention.direction < 0 < mention.figure.value else mention.figure
    if figure.scale != 1 or figure.unit == "percent":
        return figure
    if scale := stated_scale(question):
        if abs(figure.value) >= scale and figure.value % scale == 0 and (scale > 1e3 or "nearest" in question):
            return replace(figure, precision=scale)  # `$76,000,000`, to the nearest million, is in dollars already.
        # A spreadsheet pads 8.7 to 8.70, so zeros at the end promise nothing.
        if padded := re.search(r"\.\d*?(0+)\b", figure.text):
            figure = replace(figure, precision=min(figure.precision * 10 ** len(padded[1]), _tenth(figure)))
        return replace(figure.times(scale), scale=scale)
    if figure.unit == "plain" and re.search(r"basis points|\bbps\b", question, re.I):
        return replace(figure.times(0.01), unit="percent", scale=0.01)
    if figure.unit == "plain" and _ASKS_FOR_PERCENT.search(question) and abs(figure.value) >= 1:
        return replace(figure, unit="percent")
    return figure


def _tenth(figure: Figure) -> float:
    """The coarsest precision that padding may hide: whole numbers only from 100 up."""
    return 1 if abs(figure.value) >= 100 else max(0.1, figure.precision)


def _has_sign(mention: Mention, reference: Figure, question: str) -> bool:
    value = mention.figure.value
    if value == 0 or reference.value == 0:
        return True
    said = -1 if value < 0 else mention.direction * _order(mention, question)
    if asks_for_a_fall(question):
        # Asked how far something fell, `4%`, `-4%` and `fell 4%` all say the same.
        return said <= 0
    if said == 0 and PAID_OUT.search(mention.opening[-60:] + mention.closing[:20]):
        return True
    return (said < 0) == (reference.value < 0)


def _corrects(mention: Mention, answer: str, way: int) -> bool:
    """A bare figure would go along with the false premise, so the answer must say which way it really moved."""
    if mention.figure.value < 0:
        return way < 0
    if _is_signed(mention, answer):
        return (mention.direction or 1) == way
    denied = direction(" ".join(_DENIED_MOVE.findall(answer)))
    return direction(_DENIED_MOVE.sub(" ", answer)) == way or denied == -way


def _is_signed(mention: Mention, answer: str) -> bool:
    start = mention.figure.span[0]
    return bool(mention.direction) or mention.figure.value < 0 or answer[start - 1 : start] == "+"


def _order(mention: Mention, question: str) -> int:
    """-1 when the answer compares the question's two subjects the other way round: B is lower, for A is higher."""
    subjects = list(dict.fromkeys(names(question)))
    sentence = f"{mention.opening} {mention.closing}"
    sides = re.split(r"\b(?:than|below|above|behind|ahead of|exceed\w{0,3})\b", sentence, maxsplit=1)
    found = [[subjects.index(name) for name in names(side) if name in subjects] for side in sides]
    return -1 if len(found) == 2 and all(found) and min(found[0]) > max(found[1]) else 1


def _show(mention: Mention) -> str:
    text = " ".join(mention.figure.text.split())
    return f"-{text}" if mention.direction < 0 < mention.figure.value else text
