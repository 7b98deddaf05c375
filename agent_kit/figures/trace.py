"""Checks an answer's figures against the evidence that its author had."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from agent_kit.figures.figure import Figure
from agent_kit.figures.parse import find_figures, stated_scale

_JSON_ESCAPE = re.compile(r"\\(?:[nrt]|u[0-9a-f]{4})")
_JSON_NUMBER = re.compile(r'(?:":|[\[,]|\A)\s?(-?\d{1,24}(?:\.\d{1,24})?)(?=[\]}]|,(?!\d{3}\b)|\n|\Z)')


def unsupported(answer: str, evidence: Sequence[str]) -> list[Figure]:
    """The figures in `answer` that no evidence text holds, at the answer's own rounding.

    Signs are ignored, since words often carry them. A percentage may be a fraction in the evidence. A scale that a
    text states (`in millions`) may apply to its figures, and evidence with no unit at all may be in the answer's.
    """
    values: list[float] = []
    unitless: list[float] = []
    as_written: list[float] = []
    for text in evidence:
        figures = find_figures(_JSON_ESCAPE.sub(" ", text))
        scale = stated_scale(text) or 1
        values += [abs(figure.value) for figure in figures]
        values += [abs(figure.value) * scale for figure in figures if figure.scale == 1]
        values += [abs(figure.value) / 100 for figure in figures if figure.unit == "percent"]
        unitless += [abs(figure.value) for figure in figures if figure.scale == 1 and figure.unit != "percent"]
        as_written += [abs(figure.value) / figure.scale for figure in figures if figure.scale > 1]
        unitless += [abs(float(number)) for number in _JSON_NUMBER.findall(text)]
    values = sorted(values + unitless)
    unitless.sort()
    as_written.sort()
    answer_scale = stated_scale(answer) or 1

    def is_supported(figure: Figure) -> bool:
        if _holds(values, figure) or _holds(values, figure.times(answer_scale if figure.scale == 1 else 1)):
            return True
        if figure.unit == "percent":
            return _holds(unitless, figure.times(0.01)) or _holds(unitless, figure.times(1 / figure.scale))
        if figure.unit == "plain" and figure.scale == 1 and _holds(as_written, figure):
            return True  # working leaves out the scale: 933 - 810, for $933 million less $810 million
        # Statements are kept in thousands, millions or billions. Two digits would match one of them by chance,
        # and a number of eight digits is already in whole units.
        specific = abs(figure.value) >= 99 * figure.precision
        scales = [scale for scale in (1e3, 1e6, 1e9) if abs(figure.value) / 1e7 < scale <= figure.scale]
        return specific and any(_holds(unitless, figure.times(1 / scale)) for scale in scales)

    return [figure for figure in find_figures(answer) if not is_supported(figure)]


def _holds(ordered: list[float], figure: Figure) -> bool:
    size = figure.times(-1) if figure.value < 0 else figure
    at = bisect_left(ordered, size.value)
    return any(size.is_rounding_of(value) for value in ordered[max(0, at - 1) : at + 1])
